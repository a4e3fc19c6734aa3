#include "cli/io/snapshot_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <system_error>

#include "cli/io/output.hpp"
#include "posix/files.hpp"
#include "run/processes.hpp"
#include "snapshot/file.hpp"

namespace bt::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view snapshot_extension = ".snapshot";

std::vector<fs::path> snapshot_files_at(const fs::path& path) {
  std::error_code failure;
  if (path == "-" || !fs::is_directory(path, failure)) return {path};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(path, failure); !failure && entry != end(entry);
       entry.increment(failure)) {
    if (entry->path().extension() == snapshot_extension && !entry->is_directory()) files.push_back(entry->path());
  }
  if (failure) throw std::system_error(failure, "cannot read " + path.string());
  std::ranges::sort(files, {}, &fs::path::filename);
  return files;
}

std::vector<snapshot::Snapshot> read_standard_input() {
  std::string bytes;
  if (!posix::read_all(STDIN_FILENO, bytes)) posix::throw_errno("cannot read standard input");
  try {
    return snapshot::decode(bytes);
  } catch (const snapshot::FormatError& error) {
    throw snapshot::FormatError(fmt::format("standard input: {}", error.what()));
  }
}

}  // namespace

std::vector<snapshot::Snapshot> read_snapshots(const std::vector<std::string>& paths) {
  std::vector<snapshot::Snapshot> snapshots;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    for (const fs::path& file : snapshot_files_at(path)) {
      std::error_code unresolved;
      if (!seen.insert(fs::canonical(file, unresolved)).second && !unresolved) continue;
      std::ranges::move(file == "-" ? read_standard_input() : snapshot::read_file(file), std::back_inserter(snapshots));
    }
  }
  return snapshots;
}

SnapshotKeeper::SnapshotKeeper(const Settings& settings) : pattern_(settings.text(options::Id::snapshot_dir)) {
  if (!pattern_) return;
  fs::path without_pid = *pattern_;
  while (names_pid(without_pid.native())) without_pid = without_pid.parent_path();
  posix::make_directory(without_pid);
  const Output trial(without_pid / fmt::format("*{}", snapshot_extension));
}

void SnapshotKeeper::keep(std::span<const snapshot::Snapshot> snapshots) const {
  if (!pattern_) return;
  const std::uint32_t pid = snapshots.front().process.pid;
  const fs::path directory = with_pid(*pattern_, pid);
  posix::make_directory(directory);
  // Runs in different containers may share the directory, a pid and the millisecond.
  const std::string name =
      fmt::format("{}-{}-{:.8}{}", run::current_time() / 1'000'000, pid, posix::unguessable_name(), snapshot_extension);
  std::string bytes;
  for (const snapshot::Snapshot& snapshot : snapshots) bytes += snapshot::encode(snapshot);
  Output(directory / name).write(bytes, pid);
}

}  // namespace bt::cli
