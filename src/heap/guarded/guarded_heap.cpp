#include "heap/guarded/guarded_heap.hpp"

#include <bit>

#include "heap/contents.hpp"
#include "os/page_size.hpp"
#include "os/probe.hpp"

namespace bt::heap {
namespace {

using os::page_size;

/// A string function may read this far before the byte that it was given, or begin a page this far in.
constexpr std::size_t vector_reach = 256;
/// From here on, markers would cost more in page tables than the block's own mapping does.
constexpr std::size_t least_unmarked_span = 1 << 20;

os::Range pages_of(os::Range block) {
  return {os::align_down(block.begin, page_size()), os::align_up(block.end, page_size())};
}

os::Range canary_after(os::Range block) { return {block.end, pages_of(block).end}; }
os::Range canary_before(os::Range block) {
  return pages_of(block).clipped_to({block.begin - vector_reach, block.begin});
}

}  // namespace

void GuardedHeap::start(os::Range room, std::size_t memory, const Checks& checks) {
  const std::size_t stride = std::bit_floor(room.size() / by_size_.size());
  stride_bits_ = static_cast<unsigned>(std::countr_zero(stride));
  room_ = {room.begin, room.begin + by_size_.size() * stride};
  for (std::size_t i = 0; i < by_size_.size(); ++i)
    by_size_[i].start({room.begin + i * stride, room.begin + (i + 1) * stride}, smallest_span() << i);

  checks_ = checks;
  guard_ = has_guard_markers() ? Guard::marker : Guard::protection;
  most_by_memory_ = std::max<std::size_t>(memory / page_size(), 2);  // One for each priority.
  most_by_mappings_ = most_mappings() / 3 / 2;
  waiting_bytes_ = std::min<std::size_t>(256 << 20, os::address_space_limit().value_or(~std::size_t{0}) / 64);
  freed_contents_.start();
}

Span* GuardedHeap::take_span(Spans& spans, Priority priority) {
  const std::size_t most = guard_ == Guard::marker ? most_by_memory_ : std::min(most_by_memory_, most_by_mappings_);
  if (open_count_ >= (priority == Priority::first_of_site ? most : most / 2)) return nullptr;

  const os::Lock lock(mutex_);
  const Guard guard = spans.span_size() < least_unmarked_span ? guard_.load() : Guard::protection;
  Span* span = spans.take_freed(std::max<std::size_t>(waiting_bytes_ / spans.span_size(), 4));
  if (span == nullptr) span = spans.take_new(guard, mapped_);
  if (span == nullptr) span = spans.take_freed(0);
  if (span == nullptr) return nullptr;
  if (span->guard != guard && guard == Guard::marker) guard_ = Guard::protection;  // As after mlockall.
  ++open_count_;
  return span;
}

void GuardedHeap::give_back(Span& span) {
  const os::Lock lock(mutex_);
  spans_of(span).add_freed(span);
  --open_count_;
}

bool GuardedHeap::make_room() {
  if (!is_started() || !os::address_space_limit()) return false;
  const os::Lock lock(mutex_);
  const std::size_t before = mapped_;
  for (Spans& spans : by_size_) {
    while (Span* const span = spans.take_freed(0)) {
      if (os::GrowingRegion::unmap(span->pages)) mapped_ -= span->pages.size();
    }
  }
  return mapped_ != before;
}

/// A span that cannot be closed is never used again.
bool GuardedHeap::close(Span& span, os::Range open) {
  if (span.breached.exchange(false)) {
    --open_count_;
    open = span.pages;
    unprotect_pages(open);
  }
  std::optional<Guard> guard = close_pages(open, span.guard);
  if (guard != span.guard) guard = close_pages(span.pages, Guard::protection);
  span.guard = guard.value_or(span.guard);
  return guard.has_value();
}

void* GuardedHeap::allocate(const Request& request, const Label& label, Priority priority) {
  if ((request.size | request.alignment) >> stride_bits_ != 0) return nullptr;
  const std::size_t needed = request.size + page_size() + (request.alignment > page_size() ? request.alignment : 0);
  const auto index = static_cast<std::size_t>(std::bit_width((needed - 1) / smallest_span()));
  Span* const span = index < by_size_.size() ? take_span(by_size_[index], priority) : nullptr;
  if (span == nullptr || !close(*span, {})) return nullptr;

  const Address address = os::align_down(span->pages.end - page_size() - request.size, request.alignment);
  const os::Range block{address, address + request.size};
  if (!open_pages(pages_of(block), span->guard)) {
    give_back(*span);
    return nullptr;
  }
  if (!request.zeroed) Contents(block).fill_fresh(0, checks_.fill, true);
  set_bytes(canary_before(block), poison_byte);
  set_bytes(canary_after(block), poison_byte);

  live_bytes_ += request.size;
  span->entry = Entry{};
  span->address.store(address, std::memory_order_relaxed);
  span->size.store(request.size, std::memory_order_relaxed);
  span->forget_reports();
  // From the moment that the block is live, a scan must find its address in a register.
  void* pointer = os::pointer_to(address);
  asm volatile("" : "+r"(pointer) : : "memory");
  span->entry.store(Entry::live(label), std::memory_order_release);
  return pointer;
}

void GuardedHeap::relabel(const Block& seized, std::size_t size, const Label& label) {
  const os::Range block{seized.address(), seized.address() + size};
  BT_ASSERT(size <= seized.size());
  const os::Range spare{pages_of(block).end, pages_of(seized.range()).end};
  Span& span = *span_at(block.begin);
  if (!spare.empty() && !span.breached.exchange(true)) ++open_count_;
  set_bytes(canary_after(block), poison_byte);
  live_bytes_ -= seized.size() - size;
  span.size = size;
  seized.replace(Entry::live(label));
}

void GuardedHeap::release(const Block& seized, capture::StackId freed_by) {
  Span& span = *span_at(seized.address());
  live_bytes_ -= seized.size();
  span.saved_at = freed_contents_.save(seized.range());
  span.forget_reports();
  seized.free_seized(freed_by, false);
  if (close(span, pages_of(seized.range()))) give_back(span);
}

/// Whether an overflow of the block before has written all the way to this one.
bool GuardedHeap::was_run_through(const Block& block) const {
  const os::Range before = canary_before(block.range());
  return block.is_live() && continues_earlier_slip(pages_of(block.range()).begin) && !before.empty() &&
         Contents(block.range()).find_damage_to(before) == before.begin;
}

void GuardedHeap::check_canaries(Block& block) const {
  const Contents contents(block.range());
  const std::optional<Address> after = contents.find_damage_to(canary_after(block.range()));
  const std::optional<Address> damage = after ? after : contents.find_damage_to(canary_before(block.range()));
  if (damage && block.unseal() && !was_run_through(block))
    checks_.report({after ? HeapErrorKind::overflow : HeapErrorKind::underflow, block, *damage});
}

void GuardedHeap::check(Block& seized) const {
  const os::Range pages = pages_of(seized.range());
  if (program_protects_pages || Contents(seized.range()).may_be_protected(pages.begin)) unprotect_pages(pages);
  if (seized.is_sealed()) check_canaries(seized);
}

void GuardedHeap::check_all() const {
  for_each_live([&](Block block) {
    if (block.is_sealed() && block.state() == State::live) check_canaries(block);
  });
}

/// A span's last page also lies just before the next span's first.
Span& GuardedHeap::nearest_span(Span& span, Address address) const {
  const Block block = span.block();
  Span* const next = span_at(span.pages.end);
  if (next == nullptr || next->block().state() == State::empty || address < span.pages.end - page_size()) return span;
  return block.state() == State::empty || next->address - address < address - block.range().end ? *next : span;
}

/// Whether `address` begins a page, and the one before was opened for a bad access.
bool GuardedHeap::continues_earlier_slip(Address address) const {
  const Address before = os::align_down(address, page_size()) - 1;
  Span* const span = span_at(before);
  if (address % page_size() >= vector_reach || span == nullptr || !span->breached) return false;
  const Block block = span->block();
  return !(block.is_live() && pages_of(block.range()).contains(before)) && os::is_readable(before);
}

/// After a read the pages stay closed to writes, so that a known read cannot hide a new write.
bool GuardedHeap::breach(Span& span, os::Range pages, snapshot::Access access) {
  constexpr std::size_t most_read_only = 1000;  // Each takes two mappings.
  if (!span.breached.exchange(true)) ++open_count_;
  // Another thread may have opened it meanwhile, and written to it.
  const bool was_closed = !os::is_readable(pages.begin);
  if (!open_pages(pages, span.guard) || !unprotect_pages(pages)) return false;
  const Block own = span.block();
  if (was_closed && pages == pages_of(own.range())) freed_contents_.restore(own.range(), span.saved_at);
  if (was_closed && access == snapshot::Access::read && read_only_count_++ < most_read_only) make_read_only(pages);
  return true;
}

std::optional<GuardedHeap::Trap> GuardedHeap::trap(Address address, snapshot::Access access) {
  Span* const span = span_at(address);
  if (span == nullptr) return std::nullopt;
  const Block own = span->block();
  const bool is_on_own_page = own.state() != State::empty && pages_of(own.range()).contains(address);
  if (is_on_own_page && own.is_live()) return std::nullopt;  // The program has protected it.

  Span& blamed = nearest_span(*span, address);
  Block block = blamed.block();
  const bool goes_on = !block.range().contains(address) && (continues_earlier_slip(address) || was_run_through(block));
  if (block.state() == State::empty && !goes_on) return std::nullopt;

  if (!breach(*span, pages_of(is_on_own_page ? own.range() : os::Range{address, address + 1}), access))
    return std::nullopt;
  if (goes_on || blamed.reported[static_cast<std::size_t>(access)].exchange(true)) return Trap{};

  if (!block.is_live()) {
    const bool is_rounded_down = address < block.address() && block.address() - address < vector_reach;
    return Trap{Damage{HeapErrorKind::use_after_free, block, is_rounded_down ? block.address() : address}};
  }
  if (access == snapshot::Access::write) block.unseal();
  return Trap{Damage{address < block.address() ? HeapErrorKind::underflow : HeapErrorKind::overflow, block, address}};
}

}  // namespace bt::heap
