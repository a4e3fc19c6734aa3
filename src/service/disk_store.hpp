#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "posix/semaphore.hpp"
#include "service/upload.hpp"
#include "store/directory_store.hpp"
#include "store/recent_cache.hpp"

namespace bt::service {

using SharedIndex = std::shared_ptr<const symbols::index::Index>;

/// What the service keeps on disk: each uploaded file as `ID.debug`, and its index. Servers may share it. Whatever is
/// given as an id, only a well-formed one becomes part of a path. Safe across threads.
class DiskStore {
 public:
  struct Directories {
    std::filesystem::path files;
    std::filesystem::path indexes;
  };

  explicit DiskStore(const Directories& directories) : files_(directories.files), indexes_(directories.indexes) {}

  /// Makes the directories. Throws if they cannot be written.
  void prepare_for_uploads() const;
  Upload begin_upload() const;
  /// Keeps a debug file, or an index, for good. Throws a net::Refusal, and keeps nothing, if any of it is corrupt.
  /// `name` is only ever shown.
  std::vector<store::Added> keep(const Upload& upload, const std::string& name);
  bool remove(const std::string& build_id);

  /// Null if there is none. One that is absent or damaged is made from the file. Throws symbols::Error.
  SharedIndex index_of(const std::string& build_id);
  /// For when a lookup has met damage.
  SharedIndex remake_index(const std::string& build_id);
  /// Null if there is none, or if it would give a debugger nothing.
  std::shared_ptr<const std::string_view> debug_file(const std::string& build_id) const;

  std::set<std::string> ids() const;
  /// Reads little, and makes no index.
  std::optional<store::Entry> describe(const std::string& build_id) const;

 private:
  /// Tells a file from the one that replaces it.
  using FileVersion = std::tuple<ino_t, off_t, time_t, long>;
  struct OpenIndex {
    FileVersion version;
    SharedIndex index;
  };

  static std::optional<FileVersion> version_of(const std::filesystem::path& path);
  std::filesystem::path file_of(const std::string& build_id) const { return files_ / (build_id + ".debug"); }
  std::optional<symbols::Build> build_in_file(const std::string& build_id) const;
  std::vector<SharedIndex> indexes_of(const Upload& upload, const std::string& name);
  SharedIndex index_alone(const symbols::Build& build, const std::string& name);
  void publish_file(const Upload& upload, const symbols::Build& build) const;
  store::Added put(const symbols::index::Index& index);

  std::filesystem::path files_;
  store::DirectoryStore indexes_;
  store::RecentCache<OpenIndex> open_{1024};
  posix::Semaphore indexing_{2};  ///< Indexing takes memory of twice the DWARF's size.
  std::mutex remaking_;
  std::map<std::string, std::pair<FileVersion, std::string>> unreadable_;  ///< Files not worth another try, and why.
};

}  // namespace bt::service
