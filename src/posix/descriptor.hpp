#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace bt::posix {

/// Throws a std::system_error for errno, whose message reads "`what`: the cause".
[[noreturn]] void throw_errno(const std::string& what);

/// Owns a file descriptor, or holds -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Appends all that is left to read. On failure it returns false, with errno set.
[[nodiscard]] bool read_all(int descriptor, std::string& bytes);

/// Writes all of `bytes`, also to a descriptor that the program left non-blocking. Fails like `read_all`.
[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

}  // namespace bt::posix
