#include "run/executable.hpp"

#include <elf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

namespace bt::run {
namespace {

namespace fs = std::filesystem;

bool is_runnable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<fs::path> interpreter_of(const fs::path& script) {
  std::array<char, 256> start{};  // As much as the kernel reads.
  std::ifstream(script).get(start.data(), start.size());
  std::string interpreter;
  if (start[0] == '#' && start[1] == '!' && std::istringstream(&start[2]) >> interpreter) return interpreter;
  return std::nullopt;
}

/// The loader ignores LD_PRELOAD in a program that gains privileges.
bool is_privileged(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return false;
  return (status.st_mode & (S_ISUID | S_ISGID)) != 0 || ::getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
}

template <class Record>
bool read_at(std::ifstream& file, std::uint64_t offset, Record& record) {
  return file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&record), sizeof record).good();
}

/// Static and static-pie programs name no loader.
bool is_static(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  if (!read_at(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return false;
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    if (!read_at(file, header.e_phoff + i * sizeof segment, segment) || segment.p_type == PT_INTERP) return false;
  }
  return true;
}

}  // namespace

fs::path find_program(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos) return fs::absolute(name, ignored);

  const char* search_path = std::getenv("PATH");
  std::istringstream directories(std::string(search_path != nullptr ? search_path : "/bin:/usr/bin") + ':');
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (const fs::path path = fs::path(directory) / name; is_runnable(path)) return fs::absolute(path, ignored);
  }
  return name;
}

snapshot::Unchecked why_not_loaded(fs::path executable) {
  constexpr int most_interpreters = 5;  // The kernel's limit.
  std::error_code ignored;
  // Opening anything but a regular file could block.
  for (int depth = 0; depth <= most_interpreters && fs::is_regular_file(executable, ignored); ++depth) {
    if (std::optional<fs::path> interpreter = interpreter_of(executable)) {
      executable = std::move(*interpreter);
      continue;
    }
    if (is_static(executable)) return snapshot::Unchecked::static_program;
    if (is_privileged(executable)) return snapshot::Unchecked::setuid;
    break;
  }
  return snapshot::Unchecked::not_loaded;
}

}  // namespace bt::run
