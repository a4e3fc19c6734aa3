#include "heap/guarded/spans.hpp"

#include <bit>

#include "os/cpu.hpp"

namespace bt::heap {

void Spans::start(os::Range room, std::size_t span_size) {
  constexpr std::size_t records_share = 64;
  static_assert(records_share * sizeof(Span) <= 2 * os::cpu::smallest_page_size);
  records_ = os::pointer_to<Span>(room.begin);
  base_ = room.begin + room.size() / records_share;
  end_ = room.end;
  size_bits_ = static_cast<unsigned>(std::countr_zero(span_size));
  record_pages_.place_at(room.begin);
  pages_.place_at(base_);
}

bool Spans::grow(Guard guard, std::size_t& mapped) {
  constexpr std::size_t least_piece = 512 << 10;
  const std::size_t count = count_;
  const Address begin = base_ + count * span_size();
  const os::Range piece{begin, begin + std::max(least_piece, span_size())};
  const std::size_t new_count = count + piece.size() / span_size();
  if (piece.end > end_ || mapped + piece.size() > os::address_space_limit().value_or(~std::size_t{0}) / 8 ||
      !record_pages_.grow_to(new_count * sizeof(Span), 2 * new_count * sizeof(Span)) ||
      !pages_.grow_to(piece.end - base_, 0)) {
    return false;
  }
  const std::optional<Guard> closed_by = close_pages(piece, guard);
  if (!closed_by) return false;

  mapped += piece.size();
  for (std::size_t i = count; i < new_count; ++i) {
    records_[i].pages = {base_ + i * span_size(), base_ + (i + 1) * span_size()};
    records_[i].guard = *closed_by;
  }
  count_.store(new_count, std::memory_order_release);
  return true;
}

Span* Spans::take_new(Guard guard, std::size_t& mapped) {
  // The first is left empty, so that a guard page lies before every block's pages too.
  while (used_ + 1 >= count_) {
    if (!grow(guard, mapped)) return nullptr;
  }
  return &records_[++used_];
}

Span* Spans::take_freed(std::size_t kept) {
  if (freed_count_ <= std::max<std::size_t>(kept, 1)) return nullptr;
  --freed_count_;
  return oldest_freed_.exchange(oldest_freed_.load()->next_freed);
}

void Spans::add_freed(Span& span) {
  if (Span* const newest = newest_freed_) {
    newest->next_freed = &span;
  } else {
    oldest_freed_ = &span;
  }
  newest_freed_ = &span;
  ++freed_count_;
}

}  // namespace bt::heap
