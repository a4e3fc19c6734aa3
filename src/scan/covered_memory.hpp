#pragma once

#include <cstddef>
#include <cstdint>

#include "os/range.hpp"
#include "os/vector.hpp"

namespace bt::scan {

/// Remembers ranges as a bit for each 64 bytes, which is small enough to stay in the processor's cache. It may forget
/// any of them, and always forgets their ragged ends, but it never contains an address that it was not given.
class CoveredMemory {
 public:
  void add(os::Range range);

  [[gnu::always_inline]] bool contains(os::Address address) const {
    if (spans_.empty()) return false;
    const Span& span = spans_[address / span_size & (spans_.size() - 1)];
    return span.number == address / span_size && (span.lines >> address / line_size % lines_in_span & 1) != 0;
  }

 private:
  static constexpr std::size_t line_size = 64;
  static constexpr std::size_t lines_in_span = 64;
  static constexpr std::size_t span_size = lines_in_span * line_size;
  static constexpr std::size_t most_spans = 1 << 18;

  struct Span {
    std::size_t number;
    std::uint64_t lines;
  };

  void put(Span span);
  void grow();

  /// A span has one place, by its number, and drives out whichever was there.
  os::Vector<Span> spans_;
  std::size_t placed_ = 0;
};

}  // namespace bt::scan
