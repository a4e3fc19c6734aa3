#include "report/text/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <utility>

#include "report/printable.hpp"

namespace bt::report {
namespace {

std::size_t cells_in_use(const Row& row) {
  std::size_t count = row.size();
  while (count > 0 && row[count - 1].text.empty()) --count;
  return count;
}

}  // namespace

std::string Page::painted(const Span& span) const {
  constexpr std::array<std::string_view, 7> codes{"", "2", "1", "36", "1;32", "1;33", "1;31"};
  std::string text = printable(span.text);
  if (!colour_ || span.tone == Tone::plain || text.empty()) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(span.tone)], text);
}

void Page::put(const std::string& line) {
  // One write a line, since standard error has no buffer.
  *out_ << (std::exchange(gap_, false) ? "\n" : "") + line + '\n';
  started_ = true;
}

void Page::line(std::initializer_list<Span> spans) {
  std::string text;
  for (const Span& span : spans) text += painted(span);
  put(text);
}

void Page::table(std::size_t indent, const std::vector<Row>& rows) {
  constexpr std::size_t gutter = 3;
  constexpr std::size_t widest_column = 64;  // One very long cell does not push the other rows out.
  const auto width_of = [](const Span& cell) { return characters_in(printable(cell.text)); };

  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < cells_in_use(row); ++i) {
      if (const std::size_t width = width_of(row[i]); width <= widest_column) widths[i] = std::max(widths[i], width);
    }
  }
  for (const Row& row : rows) {
    std::string text(indent, ' ');
    const std::size_t count = cells_in_use(row);
    for (std::size_t i = 0; i < count; ++i) {
      text += painted(row[i]);
      const std::size_t width = width_of(row[i]);
      if (i + 1 < count && widths[i] + width > 0) text.append(std::max(widths[i], width) - width + gutter, ' ');
    }
    put(text);
  }
}

}  // namespace bt::report
