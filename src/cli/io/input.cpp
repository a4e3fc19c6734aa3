#include "cli/io/input.hpp"

#include <stdexcept>
#include <vector>

#include "posix/files.hpp"
#include "symbolize/scanner.hpp"

namespace bt::cli {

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
  posix::read_pieces(path, [&](std::string_view piece) {
    release(held.append(piece).rfind('\n') + 1);
    if (held.size() > longest_line) throw std::runtime_error("a line of the input is longer than 1 MiB");
  });
  release(held.size());
}

}  // namespace bt::cli
