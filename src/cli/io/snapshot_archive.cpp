#include "cli/io/snapshot_archive.hpp"

#include <fmt/chrono.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "cli/io/output.hpp"
#include "posix/files.hpp"
#include "snapshot/file.hpp"

namespace bt::cli {
namespace {

constexpr std::string_view over_limit_mark = "-over";
constexpr const char* name_pattern = "watch-????????T??????.???Z-[0-9]*.snapshot";
constexpr std::size_t pid_position = std::string_view("watch-20260101T000000.000Z-").size();

/// In the order in which they are given up.
enum class Worth : std::uint8_t { ordinary, over_limit, first_or_last, newest };

/// A process's first snapshot is what `diff` starts from, and its last may be from just before it was killed.
std::vector<std::pair<Worth, std::string>> by_worth(const std::vector<std::string>& names) {
  std::vector<std::pair<Worth, std::string>> files;
  std::map<std::uint64_t, std::pair<std::size_t, std::size_t>> ends;
  for (const std::string& name : names) {
    const std::uint64_t pid = std::strtoull(name.c_str() + pid_position, nullptr, 10);
    ends.try_emplace(pid, files.size(), 0).first->second.second = files.size();
    files.emplace_back(name.find(over_limit_mark) != std::string::npos ? Worth::over_limit : Worth::ordinary, name);
  }
  for (const auto& [pid, places] : ends) files[places.first].first = files[places.second].first = Worth::first_or_last;
  if (!files.empty()) files.back().first = Worth::newest;
  std::ranges::sort(files);
  return files;
}

}  // namespace

SnapshotArchive::SnapshotArchive(std::filesystem::path folder, std::size_t most)
    : folder_(std::move(folder)), most_(most) {
  posix::make_directory(folder_);
  const Output trial(folder_ / "*.snapshot");
}

void SnapshotArchive::add(const snapshot::Snapshot& snapshot, pid_t pid, Occasion occasion) const {
  const std::uint64_t milliseconds = snapshot.process.time / 1'000'000;
  const std::string name = fmt::format("watch-{:%Y%m%dT%H%M%S}.{:03}Z-{}{}.snapshot",
                                       fmt::gmtime(static_cast<std::time_t>(milliseconds / 1000)), milliseconds % 1000,
                                       pid, occasion == Occasion::over_limit ? over_limit_mark : "");
  Output(folder_ / name).write(snapshot::encode(snapshot));
  prune();
}

void SnapshotArchive::prune() const {
  std::vector<std::string> names;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder_)) {
    if (::fnmatch(name_pattern, path.filename().c_str(), 0) == 0) names.push_back(path.filename());
  }
  if (names.size() <= most_) return;
  std::ranges::sort(names);
  const auto files = by_worth(names);
  for (const auto& [worth, name] : std::span(files).first(files.size() - most_))
    std::filesystem::remove(folder_ / name);
}

}  // namespace bt::cli
