#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace bt::report {

/// Quotes source files, each of which is read once.
class SourceLines {
 public:
  /// The line, counted from 1, with its white space tidied. It may hold any bytes. Empty unless the path names a
  /// regular file of at most 32 MiB: debug information may name a pipe or a device just as well.
  std::string at(const std::string& path, std::uint32_t line);

 private:
  struct File {
    std::string text;
    std::vector<std::size_t> line_starts;
  };

  static File read(const std::string& path);

  std::unordered_map<std::string, File> files_;
};

}  // namespace bt::report
