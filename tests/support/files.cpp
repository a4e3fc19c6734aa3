#include "support/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace bt::test {

namespace fs = std::filesystem;

fs::path backtrack_path() {
  const char* other = std::getenv("BACKTRACK_UNDER_TEST");
  return other != nullptr ? other : BACKTRACK_BUILD_DIR "/bin/backtrack";
}

fs::path preload_path() { return backtrack_path().parent_path().parent_path() / "lib/libbacktrack_preload.so"; }
fs::path source_path(std::string_view relative) { return fs::path(BACKTRACK_SOURCE_DIR) / relative; }

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  file << bytes << std::flush;
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "backtrack-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  path_ = fs::canonical(name);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace bt::test
