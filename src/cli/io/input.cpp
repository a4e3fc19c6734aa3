#include "cli/io/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <vector>

#include "posix/descriptor.hpp"
#include "symbolize/scanner.hpp"

namespace bt::cli {

void read_pieces(const std::string& path, const std::function<void(std::string_view piece)>& take) {
  const posix::Descriptor file(path == "-" ? ::dup(STDIN_FILENO)
                                           : ::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  const std::string failure = "cannot read " + (path == "-" ? "standard input" : path);
  if (!file) posix::throw_errno(failure);
  std::string piece(32 << 10, '\0');
  while (const ssize_t size = ::read(file.get(), piece.data(), piece.size())) {
    if (size > 0) {
      take({piece.data(), static_cast<std::size_t>(size)});
    } else if (errno == EAGAIN) {
      pollfd readable{.fd = file.get(), .events = POLLIN};
      ::poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      posix::throw_errno(failure);
    }
  }
}

void read_lines(const std::string& path, const std::function<void(std::span<const std::string> lines)>& take) {
  constexpr std::size_t longest_line = 1 << 20;
  std::string held;
  const auto release = [&](std::size_t size) {
    std::vector<std::string> lines;
    for (const symbolize::Line& line : symbolize::lines_of({held.data(), size})) {
      symbolize::Scanner scanner{line.text};
      scanner.skip(symbolize::byte_order_mark);
      lines.emplace_back(scanner.rest);
    }
    held.erase(0, size);
    take(lines);
  };
  read_pieces(path, [&](std::string_view piece) {
    release(held.append(piece).rfind('\n') + 1);
    if (held.size() > longest_line) throw std::runtime_error("a line of the input is longer than 1 MiB");
  });
  release(held.size());
}

}  // namespace bt::cli
