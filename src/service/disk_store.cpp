#include "service/disk_store.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "net/http_server.hpp"
#include "store/bucket_format.hpp"
#include "symbols/index/indexer.hpp"
#include "symbols/mapping.hpp"

namespace bt::service {
namespace {

namespace fs = std::filesystem;
using symbols::index::Damaged;
using symbols::index::Index;

posix::Descriptor open_directory(const fs::path& path) {
  posix::Descriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) posix::throw_errno("cannot open " + path.native());
  return directory;
}

bool is_index_file(const fs::path& path) {
  return symbols::MappedFile(path).bytes().starts_with({symbols::index::magic.data(), symbols::index::magic.size()});
}

/// A checksum shows only that the index is as it was sent, so every record is read too.
SharedIndex checked_index(const fs::path& path) {
  SharedIndex index = Index::open(path);
  index->check();
  store::require_build_id(index->build().module());
  for (const std::uint64_t bucket : index->buckets(store::bucket_size)) store::encode_bucket(*index, bucket);
  return index;
}

}  // namespace

void DiskStore::prepare_for_uploads() const {
  for (const fs::path& directory : {files_, indexes_.directory()}) {
    posix::make_directory(directory);
    ::fsync(open_directory(directory / "..").get());
  }
  begin_upload();
}

Upload DiskStore::begin_upload() const {
  Upload::remove_abandoned(files_);
  return Upload(files_);
}

SharedIndex DiskStore::index_alone(const symbols::Build& build, const std::string& name) {
  const posix::Semaphore::Permit permit(indexing_);
  SharedIndex index = Index::of_bytes(symbols::index::make_index_alone(build, name), name);
  ::malloc_trim(0);
  return index;
}

std::vector<SharedIndex> DiskStore::indexes_of(const Upload& upload, const std::string& name) try {
  if (is_index_file(upload.path())) return {checked_index(upload.path())};
  std::vector<SharedIndex> indexes;
  for (const symbols::Build& build : symbols::builds_in(upload.path())) {
    store::require_build_id(build.module());
    indexes.push_back(index_alone(build, name));
    indexes.back()->buckets(store::bucket_size);  // Throws if Redis could not hold it.
  }
  return indexes;
} catch (const symbols::Error& error) {
  throw net::Refusal(400, symbols::index::with_name(error.what(), upload.path(), name));
}

std::vector<store::Added> DiskStore::keep(const Upload& upload, const std::string& name) {
  if (fs::is_empty(upload.path())) throw net::Refusal(400, "the body is empty, and should be a debug file");
  const std::vector<SharedIndex> indexes = indexes_of(upload, name);
  // The file goes first: an index can be made from it, if this server dies in between.
  if (!is_index_file(upload.path())) {
    upload.flush();
    for (const symbols::Build& build : symbols::builds_in(upload.path())) publish_file(upload, build);
  }
  std::vector<store::Added> added;
  added.reserve(indexes.size());
  for (const SharedIndex& index : indexes) added.push_back(put(*index));
  return added;
}

/// Replaces a file that is as detailed too, which repairs one that was corrupted.
void DiskStore::publish_file(const Upload& upload, const symbols::Build& build) const {
  const posix::Descriptor directory = open_directory(files_);
  if (::flock(directory.get(), LOCK_EX) != 0) posix::throw_errno("cannot lock " + files_.native());
  if (const auto old = build_in_file(build.id); !old || old->detail <= build.detail) upload.publish(file_of(build.id));
  if (::fsync(directory.get()) != 0) posix::throw_errno("cannot write to " + files_.native());
}

store::Added DiskStore::put(const Index& index) {
  const std::optional<store::Entry> old = indexes_.inspect(index.build().id);
  if (old && !old->damaged && old->build.detail >= index.build().detail) return {*old};
  return indexes_.put({index.build(), index.bytes().size(), index.warning()}, index.bytes());
}

bool DiskStore::remove(const std::string& build_id) {
  if (!symbols::is_build_id(build_id)) return false;
  const std::scoped_lock lock(remaking_);
  const bool had_file = fs::remove(file_of(build_id));
  open_.erase(build_id);
  return indexes_.remove(build_id) || had_file;
}

std::optional<DiskStore::FileVersion> DiskStore::version_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileVersion{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

std::optional<symbols::Build> DiskStore::build_in_file(const std::string& build_id) const try {
  if (!symbols::is_build_id(build_id)) return std::nullopt;
  for (symbols::Build& build : symbols::builds_in(file_of(build_id))) {
    if (build.id == build_id) return std::move(build);
  }
  return std::nullopt;
} catch (const symbols::Error&) {
  return std::nullopt;
}

SharedIndex DiskStore::index_of(const std::string& build_id) {
  if (!symbols::is_build_id(build_id)) return nullptr;
  const std::optional<FileVersion> version = version_of(indexes_.path_of(build_id));
  if (!version) return version_of(file_of(build_id)) ? remake_index(build_id) : nullptr;
  if (const auto open = open_.find(build_id); open && open->version == *version) return open->index;
  try {
    SharedIndex index = indexes_.find(build_id);
    open_.put(build_id, std::make_shared<OpenIndex>(OpenIndex{*version, index}), 1);
    return index;
  } catch (const Damaged&) {
    return remake_index(build_id);
  }
}

SharedIndex DiskStore::remake_index(const std::string& build_id) {
  const std::scoped_lock lock(remaking_);
  open_.erase(build_id);
  if (const auto entry = indexes_.inspect(build_id); entry && !entry->damaged) return indexes_.find(build_id);

  const FileVersion version = version_of(file_of(build_id)).value_or(FileVersion{});
  if (const auto known = unreadable_.find(build_id); known != unreadable_.end() && known->second.first == version) {
    throw symbols::Error(known->second.second);
  }
  SharedIndex index;
  try {
    const std::optional<symbols::Build> build = build_in_file(build_id);
    if (!build) throw symbols::Error("its debug file is absent or corrupt");
    index = index_alone(*build, file_of(build_id).filename());
  } catch (const symbols::Error& error) {
    unreadable_[build_id] = {version,
                             "build " + build_id + " has no sound index, and must be uploaded again: " + error.what()};
    throw symbols::Error(unreadable_[build_id].second);
  }
  try {
    put(*index);
  } catch (const std::system_error& error) {
    throw symbols::Error("the index of build " + build_id + " cannot be written: " + error.code().message());
  }
  return index;
}

std::shared_ptr<const std::string_view> DiskStore::debug_file(const std::string& build_id) const {
  const std::optional<symbols::Build> build = build_in_file(build_id);
  if (!build || build->detail == symbols::Detail::exports) return nullptr;
  struct Open {
    explicit Open(const std::string& path) : file(path) { file.close_descriptor(); }
    symbols::MappedFile file;
    std::string_view bytes = file.bytes();
  };
  const auto open = std::make_shared<Open>(build->path);
  return {open, &open->bytes};
}

std::set<std::string> DiskStore::ids() const {
  std::set<std::string> found;
  for (const fs::path& directory : {files_, indexes_.directory()}) {
    std::error_code absent;
    for (const fs::path& path : fs::directory_iterator(directory, absent)) {
      const std::string name = path.filename();
      if (std::string id = name.substr(0, name.find('.')); symbols::is_build_id(id)) found.insert(std::move(id));
    }
  }
  return found;
}

std::optional<store::Entry> DiskStore::describe(const std::string& build_id) const try {
  if (const SharedIndex index = indexes_.find(build_id)) {
    return store::Entry{index->build(), index->bytes().size(), index->warning()};
  }
  std::optional<symbols::Build> build = build_in_file(build_id);
  if (!build) return std::nullopt;
  build->path = file_of(build_id).filename();
  return store::Entry{*build};
} catch (const Damaged&) {
  return store::Entry{.build = {.id = build_id}, .warning = "its index is damaged", .damaged = true};
}

}  // namespace bt::service
