#include "posix/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "posix/random_name.hpp"

namespace bt::posix {

void make_directory(const std::filesystem::path& path) {
  std::error_code failure;
  if (!path.empty()) std::filesystem::create_directories(path, failure);
  if (failure) throw std::system_error(failure, "cannot make the directory " + path.native());
}

TemporaryFile::TemporaryFile(const std::filesystem::path& directory, std::string_view prefix,
                             const std::string& failure)
    : path_(directory / (std::string(prefix) + unguessable_name())),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_) throw_errno(failure);
}

TemporaryFile::~TemporaryFile() { ::unlink(path_.c_str()); }

}  // namespace bt::posix
