#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "posix/descriptor.hpp"

namespace bt::posix {

/// Hands over a file, or standard input for `-`, in pieces as they arrive. Throws std::system_error.
void read_pieces(const std::string& path, const std::function<void(std::string_view piece)>& take);

/// Makes the directory and its parents, unless they exist. Throws std::system_error.
void make_directory(const std::filesystem::path& path);

/// Sixteen random bytes, in hex.
std::string unguessable_name();

/// A new file with a random name, which is removed when this ends. Renaming it replaces another file atomically.
class TemporaryFile {
 public:
  /// Throws std::system_error, whose message starts with `failure`.
  TemporaryFile(const std::filesystem::path& directory, std::string_view prefix, const std::string& failure);
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return file_.get(); }

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace bt::posix
