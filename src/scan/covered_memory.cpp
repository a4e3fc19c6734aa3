#include "scan/covered_memory.hpp"

#include <algorithm>
#include <utility>

namespace bt::scan {

void CoveredMemory::add(os::Range range) {
  const std::size_t end = range.end / line_size;
  for (std::size_t line = os::align_up(range.begin, line_size) / line_size; line < end;) {
    if (2 * placed_ >= spans_.size() && spans_.size() < most_spans) grow();
    if (spans_.empty()) return;
    const std::size_t first = line % lines_in_span;
    const std::size_t count = std::min(end - line, lines_in_span - first);
    put({line / lines_in_span, ~std::uint64_t{0} >> (lines_in_span - count) << first});
    line += count;
  }
}

void CoveredMemory::put(Span span) {
  Span& place = spans_[span.number & (spans_.size() - 1)];
  if (place.number == span.number) {
    place.lines |= span.lines;
  } else {
    place = span;
    ++placed_;
  }
}

void CoveredMemory::grow() {
  os::Vector<Span> larger;
  if (!larger.resize(std::max<std::size_t>(4 * spans_.size(), 64))) return;
  placed_ = 0;
  for (const Span& span : std::exchange(spans_, std::move(larger))) {
    if (span.lines != 0) put(span);
  }
}

}  // namespace bt::scan
