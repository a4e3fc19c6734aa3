#include "posix/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace bt::posix {

std::string unguessable_name() {
  std::array<unsigned char, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("cannot get random bytes");
  constexpr std::string_view digits = "0123456789abcdef";
  std::string name;
  for (const unsigned byte : bytes) name += {digits[byte / 16], digits[byte % 16]};
  return name;
}

void read_pieces(const std::string& path, const std::function<void(std::string_view piece)>& take) {
  const Descriptor file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  const std::string failure = "cannot read " + (path == "-" ? "standard input" : path);
  if (!file) throw_errno(failure);
  std::string piece(32 << 10, '\0');
  while (const ssize_t size = ::read(file.get(), piece.data(), piece.size())) {
    if (size > 0) {
      take({piece.data(), static_cast<std::size_t>(size)});
    } else if (errno == EAGAIN) {
      pollfd readable{.fd = file.get(), .events = POLLIN};
      ::poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      throw_errno(failure);
    }
  }
}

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
