#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "posix/files.hpp"

namespace bt::service {

/// A file on its way into a directory, under a hidden name that is removed when this ends. Throws std::system_error.
class Upload {
 public:
  explicit Upload(const std::filesystem::path& directory);

  const std::filesystem::path& path() const { return file_->path(); }
  void append(std::string_view bytes);
  void flush() const;
  /// Gives the file a name in the same directory, replacing what had it. It can be given several.
  void publish(const std::filesystem::path& target) const;

  /// Removes what servers that were killed have left there.
  static void remove_abandoned(const std::filesystem::path& directory);

 private:
  std::optional<posix::TemporaryFile> file_;
};

}  // namespace bt::service
