// Reads the files that people edit by hand: suppressions and baselines.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bt::report {

/// A file that cannot be used. The message is one line, which starts with the file and the line that is at fault.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The whole of a file or a pipe, up to 64 MiB. Throws InputError.
std::string read_input(const std::string& path);

std::string_view trimmed(std::string_view text);

/// Removes the first word of `text` and the blanks after it, and returns the word.
std::string_view take_first_word(std::string_view& text);

/// Walks over the lines that are neither blank nor `#` comments, whatever their line ends and indentation.
class Lines {
 public:
  /// Both must outlive it.
  Lines(std::string_view file, std::string_view text) : file_(file), rest_(text) {}

  /// Returns false at the end. Throws InputError at a merge-conflict marker, and at what is not text.
  bool next();

  std::string_view text() const { return line_; }
  std::uint32_t number() const { return number_; }

  [[noreturn]] void fail_at(std::uint32_t line, std::string_view problem) const;
  /// Says that this line is not `what`.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  std::string_view file_;
  std::string_view rest_;
  std::string_view line_;
  std::uint32_t number_ = 0;
};

}  // namespace bt::report
