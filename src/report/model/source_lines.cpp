#include "report/model/source_lines.hpp"

#include <filesystem>
#include <fstream>
#include <string_view>

namespace bt::report {

SourceLines::File SourceLines::read(const std::string& path) {
  constexpr std::uintmax_t largest_source = std::uintmax_t{32} << 20;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return {};
  // The files of /proc and /sys count as regular too, and some block a read. Those have the size 0.
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size == 0 || size > largest_source) return {};

  File file{.text = std::string(size, '\0')};
  std::ifstream stream(path, std::ios::binary);
  stream.read(file.text.data(), static_cast<std::streamsize>(size));
  file.text.resize(static_cast<std::size_t>(stream.gcount()));

  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  file.line_starts.push_back(file.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  for (std::size_t end = file.text.find('\n'); end != std::string::npos; end = file.text.find('\n', end + 1)) {
    file.line_starts.push_back(end + 1);
  }
  return file;
}

std::string SourceLines::at(const std::string& path, std::uint32_t line) {
  if (line == 0) return {};
  const auto [entry, fresh] = files_.try_emplace(path);
  File& file = entry->second;
  if (fresh) file = read(path);
  if (line > file.line_starts.size()) return {};

  const std::string_view rest = std::string_view(file.text).substr(file.line_starts[line - 1]);
  std::string tidy;
  for (const char letter : rest.substr(0, rest.find('\n'))) {
    if (letter != ' ' && letter != '\t' && letter != '\r') {
      tidy += letter;
    } else if (!tidy.empty() && tidy.back() != ' ') {
      tidy += ' ';
    }
  }
  if (tidy.ends_with(' ')) tidy.pop_back();
  return tidy;
}

}  // namespace bt::report
