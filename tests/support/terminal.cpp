#include "support/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "support/process.hpp"

namespace bt::test {

Terminal::Terminal() : master_(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
  if (master_ < 0 || ::unlockpt(master_) != 0) throw std::runtime_error("cannot open a pseudo-terminal");
}

std::filesystem::path Terminal::path() const { return ::ptsname(master_); }

void Terminal::type(std::string_view keys) const {
  if (::write(master_, keys.data(), keys.size()) != std::ssize(keys)) throw std::runtime_error("cannot type");
}

void Terminal::expect(std::string_view text) {
  const bool appeared = eventually([&] {
    std::array<char, 4096> buffer{};
    const ssize_t count = ::read(master_, buffer.data(), buffer.size());
    if (count > 0) shown_.append(buffer.data(), static_cast<std::size_t>(count));
    return shown_.find(text, matched_) != std::string::npos;
  });
  if (!appeared)
    throw std::runtime_error("'" + std::string(text) + "' never appeared. The terminal showed:\n" + shown_);
  matched_ = shown_.find(text, matched_) + text.size();
}

void Terminal::hang_up() {
  if (master_ >= 0) ::close(std::exchange(master_, -1));
}

}  // namespace bt::test
