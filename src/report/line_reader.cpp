#include "report/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "report/model/function_names.hpp"
#include "report/printable.hpp"

namespace bt::report {
namespace {

constexpr std::string_view blanks = " \t\f\v";

}  // namespace

std::string read_input(const std::string& path) {
  constexpr std::size_t most_mebibytes = 64;
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  for (std::array<char, 1 << 14> buffer{}; stream;) {
    stream.read(buffer.data(), buffer.size());
    text.append(buffer.data(), static_cast<std::size_t>(stream.gcount()));
    if (text.size() > most_mebibytes << 20) throw InputError(fmt::format("{} is over {} MiB", path, most_mebibytes));
  }
  if (!stream.eof()) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return text;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_first_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text = trimmed(text.substr(word.size()));
  return word;
}

bool Lines::next() {
  while (!rest_.empty()) {
    ++number_;
    line_ = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line_.size());
    rest_.remove_prefix(std::min<std::size_t>(rest_.starts_with("\r\n") ? 2 : 1, rest_.size()));
    // Files that were joined with `cat` have one in the middle.
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (line_.starts_with(byte_order_mark)) line_.remove_prefix(byte_order_mark.size());
    line_ = trimmed(line_);

    if (line_.find('\0') != std::string_view::npos) fail_at(number_, "this is not UTF-8 text: it has a NUL byte");
    if (line_ == "=======" || starts_with_any(line_, {"<<<<<<<", "|||||||", ">>>>>>>"})) {
      fail_at(number_, "a merge-conflict marker; resolve the conflict first");
    }
    if (!line_.empty() && !line_.starts_with('#')) return true;
  }
  return false;
}

void Lines::fail_at(std::uint32_t line, std::string_view problem) const {
  throw InputError(fmt::format("{}:{}: {}", file_, line, problem));
}

void Lines::expected(std::string_view what) const {
  constexpr std::size_t longest_quote = 60;
  fail_at(number_, fmt::format("expected {}, not '{}'", what, clipped(line_, longest_quote)));
}

}  // namespace bt::report
