#include "options/lsan.hpp"

#include <sys/stat.h>

#include "os/file.hpp"
#include "os/system_call.hpp"

namespace bt::options {
namespace {

os::Text path_of_include(std::string_view pattern, const LsanReader& reader) {
  const std::string_view program = os::file_name(reader.executable);
  os::Text path;
  if (!pattern.starts_with('/') && !pattern.starts_with("%d")) path.append({reader.directory, "/"});
  while (!pattern.empty()) {
    const std::string_view mark = os::prefix(pattern, 2);
    if (mark == "%b") path.append({program});
    if (mark == "%d") path.append({os::prefix(reader.executable, reader.executable.size() - program.size())});
    if (mark == "%p") path.append({os::Digits(reader.pid)});
    const bool is_mark = mark == "%b" || mark == "%d" || mark == "%p";
    if (!is_mark) path.append({os::prefix(pattern, 1)});
    pattern.remove_prefix(is_mark ? 2 : 1);
  }
  return path;
}

std::optional<os::Text> read_include(const os::Text& path) {
  constexpr long largest = 1 << 20;
  const os::File file = os::File::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (!file || os::call(SYS_fstat, file.descriptor(), &status) != 0) return std::nullopt;
  return S_ISREG(status.st_mode) && status.st_size <= largest ? std::optional(file.read_all()) : std::nullopt;
}

/// `files_left` ends files that include one another.
void append_with_includes(os::Text& out, std::string_view text, const LsanReader& reader, int& files_left) {
  if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf"; text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  while (const std::optional<LsanPair> pair = take_lsan_pair(text)) {
    const bool includes = (pair->key == "include" || pair->key == "include_if_exists") && files_left-- > 0;
    if (const auto contents = includes ? read_include(path_of_include(pair->value, reader)) : std::nullopt) {
      append_with_includes(out, *contents, reader, files_left);
    } else {
      out.append({pair->text, " "});
    }
  }
}

}  // namespace

os::Text with_lsan_includes(std::string_view text, const LsanReader& reader) {
  if (text.find("include") == std::string_view::npos) return {text};
  os::Text out;
  int files_left = 16;
  append_with_includes(out, text, reader, files_left);
  return out;
}

}  // namespace bt::options
