#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bt::test {

/// The built `bin/backtrack`, or the one that BACKTRACK_UNDER_TEST names. A test that runs it names
/// `NEEDS backtrack_cli` in `backtrack_test`.
std::filesystem::path backtrack_path();
/// The built `lib/libbacktrack_preload.so`.
std::filesystem::path preload_path();
/// A file of the source tree, given from its root.
std::filesystem::path source_path(std::string_view relative);

/// Throws if the file cannot be read.
std::string read_file(const std::filesystem::path& path);
/// Makes the directories that lead to it. Throws if the file cannot be written.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new, empty directory, which is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace bt::test
