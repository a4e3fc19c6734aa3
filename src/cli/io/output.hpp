#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "posix/descriptor.hpp"

namespace bt::cli {

/// Prints "backtrack: `message`" as one line on standard error.
void show_error(std::string_view message);

/// Runs one of several steps that should each be tried. If it throws, this shows why and returns false.
bool attempt(const std::function<void()>& step);

inline bool names_pid(std::string_view pattern) { return pattern.find("%p") != std::string_view::npos; }
std::string with_pid(std::string pattern, std::uint32_t pid);

/// A place to write to, which is tried before the work begins. A regular file is replaced whole or not at all, through
/// any links. A pipe, a device or a descriptor of ours (/dev/stdout, /dev/fd/3, `-`) is opened now, and written to.
class Output {
 public:
  enum class Mode : std::uint8_t { replace, append };

  /// In `pattern`, `%p` stands for a pid. Throws std::system_error if it could not be written.
  explicit Output(std::string pattern, Mode mode = Mode::replace);
  /// Standard output or error.
  static Output standard(int descriptor) { return Output(descriptor == 1 ? "/dev/fd/1" : "/dev/fd/2"); }

  /// Throws std::system_error.
  void write(std::string_view bytes, std::uint32_t pid = 0) const;

  bool is_standard_output() const { return standard_output_; }
  /// It is a terminal, and NO_COLOR is not set.
  bool wants_colour() const;

 private:
  std::string pattern_;
  Mode mode_;
  posix::Descriptor stream_;  ///< Unless it is a regular file.
  bool standard_output_ = false;
};

}  // namespace bt::cli
