#include "store/directory_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <tuple>
#include <utility>

#include "posix/files.hpp"
#include "symbols/index/indexer.hpp"

namespace bt::store {
namespace {

namespace fs = std::filesystem;
using symbols::index::Damaged;
using symbols::index::Index;

constexpr std::string_view draft_prefix = ".draft-";

/// Nothing, if the directory has yet to be made.
std::vector<fs::path> files_in(const fs::path& directory) {
  std::error_code error;
  const fs::directory_iterator files(directory, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::system_error(error, "cannot read " + directory.native());
  }
  return {fs::begin(files), fs::end(files)};
}

}  // namespace

DirectoryStore::DirectoryStore(fs::path directory, std::optional<std::uint64_t> capacity)
    : directory_(std::move(directory)), capacity_(capacity) {}

fs::path DirectoryStore::path_of(const std::string& build_id) const {
  return directory_ / fmt::format("{}.v{}.index", build_id, symbols::index::version);
}

std::shared_ptr<const Index> DirectoryStore::find(const std::string& build_id) const {
  const fs::path path = path_of(build_id);
  if (!symbols::is_build_id(build_id) || ::access(path.c_str(), F_OK) != 0) return nullptr;
  std::shared_ptr<const Index> index = Index::open(path);
  if (index->build().id != build_id) {
    throw Damaged(fmt::format("{} is damaged: it is for build {}", path.native(), index->build().id), {});
  }
  return index;
}

std::unique_ptr<symbols::ModuleSymbols> DirectoryStore::open(const symbols::Module& module,
                                                             symbols::Problems& /*problems*/) {
  std::shared_ptr<const Index> index = find(module.build_id);
  if (!index) return nullptr;
  if (capacity_) ::utimensat(AT_FDCWD, path_of(module.build_id).c_str(), nullptr, 0);  // Marks it as used.
  return symbols::index::symbols_of(std::move(index), module.line_rule);
}

std::optional<Entry> DirectoryStore::inspect(const std::string& build_id) const {
  std::error_code error;
  const std::uint64_t bytes = fs::file_size(path_of(build_id), error);
  try {
    const std::shared_ptr<const Index> index = find(build_id);
    if (!index) return std::nullopt;
    index->check();
    return Entry{index->build(), bytes, index->warning()};
  } catch (const Damaged& damage) {
    return Entry{.build = {.id = build_id}, .bytes = error ? 0 : bytes, .warning = damage.what(), .damaged = true};
  }
}

Added DirectoryStore::add(const symbols::Module& module, const symbols::Places& places) {
  require_build_id(module);
  if (auto old = inspect(module.build_id); old && old->build.detail == symbols::Detail::lines) return {std::move(*old)};

  using symbols::index::IfBroken;
  const std::string bytes =
      symbols::index::make_index(module, places, capacity_ ? IfBroken::keep_the_rest : IfBroken::refuse);
  const Index made(nullptr, bytes, module.path);
  return put({made.build(), bytes.size(), made.warning()}, bytes);
}

Added DirectoryStore::put(const Entry& entry, std::string_view bytes) {
  if (!capacity_) posix::make_directory(directory_);
  const std::string failure = "cannot write to " + directory_.native();
  const posix::TemporaryFile draft(directory_, draft_prefix, failure);
  if (!posix::write_all(draft.descriptor(), bytes) || ::fdatasync(draft.descriptor()) != 0) posix::throw_errno(failure);

  // Readers need no lock. It keeps one writer from replacing another's more detailed index.
  const posix::Descriptor lock(::open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX) != 0) posix::throw_errno("cannot lock " + directory_.native());
  if (auto old = inspect(entry.build.id); old && old->build.detail > entry.build.detail) return {std::move(*old)};
  const fs::path target = path_of(entry.build.id);
  if (::rename(draft.path().c_str(), target.c_str()) != 0) posix::throw_errno("cannot write " + target.native());
  ::fsync(lock.get());

  std::call_once(swept_, [&] { remove_abandoned_drafts(); });
  if (capacity_) evict_all_but(target);
  return {entry, true};
}

/// What writers that were killed have left.
void DirectoryStore::remove_abandoned_drafts() const {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code ignored;
  for (const fs::path& file : files_in(directory_)) {
    if (file.filename().native().starts_with(draft_prefix) && fs::last_write_time(file, ignored) < long_ago) {
      fs::remove(file, ignored);
    }
  }
}

/// Indexes of other versions count too, and so go in time.
void DirectoryStore::evict_all_but(const fs::path& newest) const {
  std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> indexes;
  std::error_code error;
  for (fs::path& file : files_in(directory_)) {
    const std::uint64_t bytes = fs::file_size(file, error);
    if (error || file.extension() != ".index") continue;
    const auto used = file == newest ? fs::file_time_type::max() : fs::last_write_time(file, error);
    indexes.emplace_back(used, bytes, std::move(file));
  }
  std::ranges::sort(indexes, std::greater<>());
  std::uint64_t total = 0;
  for (const auto& [used, bytes, file] : indexes) {
    total += bytes;
    if (total > *capacity_ && file != newest) fs::remove(file, error);
  }
}

std::vector<Entry> DirectoryStore::list() {
  std::vector<fs::path> files = files_in(directory_);
  std::ranges::sort(files);
  std::vector<Entry> entries;
  for (const fs::path& file : files) {
    const std::string id = file.stem().stem();
    if (file != path_of(id)) continue;
    if (std::optional<Entry> entry = inspect(id)) entries.push_back(std::move(*entry));
  }
  return entries;
}

bool DirectoryStore::remove(const std::string& build_id) {
  std::error_code error;
  const bool removed = symbols::is_build_id(build_id) && fs::remove(path_of(build_id), error);
  if (error) throw std::system_error(error, "cannot remove " + path_of(build_id).native());
  return removed;
}

}  // namespace bt::store
