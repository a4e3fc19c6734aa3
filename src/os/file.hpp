#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <optional>
#include <string_view>
#include <utility>

#include "os/text.hpp"

namespace bt::os {

/// An open descriptor, or the error that kept it from opening.
class File {
 public:
  /// Takes what a system call returned: a descriptor, or minus an error number.
  explicit File(long result) : descriptor_(static_cast<int>(result)) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -EBADF)) {}
  ~File();

  static File open(const char* path, int flags = O_RDONLY, int directory = AT_FDCWD);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  /// What can be read, to the end.
  Text read_all() const;

 private:
  int descriptor_;
};

/// Writes all of `bytes`, in one call if the kernel takes them. The calling thread has SIGPIPE and SIGXFSZ blocked, and
/// those that the write raises are taken back.
bool write_all(int descriptor, std::string_view bytes);

/// Empty if it is no link.
Text read_link(const char* path, int directory = AT_FDCWD);
Text working_directory();
/// `path`, from the working directory if it is relative.
Text absolute(std::string_view path);

struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;
  friend bool operator==(const FileIdentity&, const FileIdentity&) = default;
};

/// Nothing if the descriptor is not open.
std::optional<FileIdentity> identity_of(int descriptor);

/// A descriptor held for later, on a high number where it is out of the program's way. The program may still close it
/// and reuse the number, so it is recognised before each use.
class KeptFile {
 public:
  /// Keeps a duplicate, unless one is kept already.
  void keep(int descriptor);
  /// Negative if there is none any more.
  int descriptor() const;
  void close();
  /// Whether any of them holds `descriptor`.
  static bool any_holds(int descriptor);

 private:
  int descriptor_ = 0;  // Never 0 once kept.
  FileIdentity file_;
  const KeptFile* next_ = nullptr;  // All are static, and join a list when they are first used.
  bool is_listed_ = false;
};

}  // namespace bt::os
