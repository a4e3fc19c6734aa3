#pragma once

#include <filesystem>
#include <string_view>

#include "posix/descriptor.hpp"

namespace bt::service {

/// A file on its way into a directory, under a hidden name that is removed when this ends. Throws std::system_error.
class Upload {
 public:
  explicit Upload(const std::filesystem::path& directory);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  const std::filesystem::path& path() const { return path_; }
  void append(std::string_view bytes);
  void flush() const;
  /// Gives the file a name in the same directory, replacing what had it. It can be given several.
  void publish(const std::filesystem::path& target) const;

  /// Removes what servers that were killed have left there.
  static void remove_abandoned(const std::filesystem::path& directory);

 private:
  std::filesystem::path path_;
  posix::Descriptor file_;
};

}  // namespace bt::service
