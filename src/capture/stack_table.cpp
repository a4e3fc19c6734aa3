#include "capture/stack_table.hpp"

#include <sys/single_threaded.h>

#include <algorithm>
#include <bit>

#include "os/hash_map.hpp"

namespace bt::capture {
namespace {

/// Ids kept back for the stacks of one frame that follow once the table is full.
constexpr std::uint32_t id_reserve = 1 << 20;
constexpr std::uint32_t id_limit = 1U << stack_id_bits;

std::uint32_t hash_of(const Trace& trace) {
  std::uint64_t hash = static_cast<std::uint64_t>(trace.tag);
  for (const Address frame : trace.frames) hash = std::rotl(hash, 7) + os::mix(frame);
  return static_cast<std::uint32_t>(os::mix(hash ^ hash >> 32) >> 32);
}

void place(std::atomic<std::uint64_t>* entries, std::size_t mask, std::uint64_t entry) {
  for (std::size_t at = entry >> 32 & mask;; at = (at + 1) & mask) {
    std::uint64_t seen = entries[at].load(std::memory_order_relaxed);
    if (seen == 0 && entries[at].compare_exchange_strong(seen, entry, std::memory_order_release)) return;
  }
}

std::size_t size_of(const Trace& trace) {
  return sizeof(Stack) +
         (trace.frames.size() + (trace.layout != nullptr ? trace.layout->frame_pointer_count : 0)) * sizeof(Slot);
}

}  // namespace

const Stack* StackTable::intern(const Trace& trace, std::size_t budget) {
  const std::uint32_t hash = hash_of(trace);
  if (const Stack* known = find(trace, hash)) return known;
  const bool is_short = trace.frames.size() <= 1;
  const auto is_full = [&] { return arena_.reserved() >= budget || count_ >= id_limit - id_reserve; };
  if (__libc_single_threaded != 0 && !is_full()) {
    if (const Stack* added = add(trace, hash)) return added;
  }
  if (is_short || !full_) {
    const os::Lock lock(mutex_);
    if (const Stack* known = find(trace, hash)) return known;
    full_ = is_full();
    if ((is_short || !full_) && make_room_for(trace)) return add(trace, hash);
  }
  if (!overflowed_) overflowed_ = true;
  if (is_short) return nullptr;
  return intern({.frames = trace.frames.first(1), .truncated = true, .tag = trace.tag}, budget);
}

const Stack* StackTable::find(const Trace& trace, std::uint32_t hash) const {
  const Index* index = index_.load(std::memory_order_acquire);
  if (index == nullptr) return nullptr;
  for (std::size_t at = hash;; ++at) {
    const std::uint64_t entry = index->entries[at & index->mask].load(std::memory_order_acquire);
    if (entry == 0) return nullptr;
    if (entry >> 32 != hash) continue;
    const Stack& stack = (*this)[static_cast<StackId>(entry)];
    if (stack.tag == trace.tag && stack.truncated == trace.truncated &&
        !stack.retired.load(std::memory_order_relaxed) &&
        std::ranges::equal(stack.frames(), trace.frames, {}, [](Slot slot) { return slot.value(); })) {
      return &stack;
    }
  }
}

const Stack* StackTable::add(const Trace& trace, std::uint32_t hash) {
  const Layout layout = trace.layout != nullptr ? *trace.layout : Layout{.repeatable = false};
  Address begin = room_begin_;
  std::uint32_t count = count_;
  if (begin + size_of(trace) > room_end_ || count >= stacks_.size() ||
      !room_begin_.compare_exchange_strong(begin, begin + size_of(trace)) ||
      !count_.compare_exchange_strong(count, count + 1)) {
    return nullptr;
  }

  auto* const stack = os::pointer_to<Stack>(begin);

  stack->key.store(layout.repeatable ? Stack::key_of(trace.frames[0], trace.tag) : 0, std::memory_order_relaxed);
  BT_ASSERT(!layout.repeatable || layout.height <= Slot::farthest + sizeof(Address));
  stack->id = StackId{count + 1};
  stack->height = static_cast<std::uint32_t>(layout.height);
  stack->first_frame_pointer = layout.first_frame_pointer.value_or(Stack::unused_frame_pointer);
  stack->frame_count = static_cast<std::uint16_t>(trace.frames.size());
  stack->frame_pointer_count = static_cast<std::uint16_t>(layout.frame_pointer_count);
  stack->tag = trace.tag;
  stack->truncated = trace.truncated;
  auto* slot = reinterpret_cast<Slot*>(stack + 1);
  for (std::size_t i = 0; i < trace.frames.size(); ++i)
    *slot++ = layout.repeatable ? layout.returns[i] : Slot(0, trace.frames[i]);
  std::ranges::copy(layout.frame_pointers.first(layout.frame_pointer_count), slot);

  std::atomic_signal_fence(std::memory_order_release);
  stacks_[count] = stack;
  const Index& index = *index_.load(std::memory_order_relaxed);
  place(index.entries, index.mask, std::uint64_t{hash} << 32 | static_cast<std::uint32_t>(stack->id));
  return stack;
}

/// And for some dozens more.
bool StackTable::make_room_for(const Trace& trace) {
  constexpr std::uint32_t batch = 48;
  const std::uint32_t wanted = count_ < stacks_.size() ? 0 : std::min(count_ + batch, id_limit - 1);
  while (stacks_.size() < wanted && make_room_in_index() && stacks_.add(nullptr, arena_) != nullptr) {
  }
  if (room_begin_ + size_of(trace) > room_end_) {
    const std::size_t size = std::max(size_of(trace), std::min<std::size_t>(arena_.reserved() / 8, 16 << 10));
    const Address room = os::address_of(arena_.allocate(size, alignof(Stack)));
    if (room == 0) return false;
    room_end_ = 0;
    room_begin_ = room;
    room_end_ = room + size;
  }
  return count_ < stacks_.size();
}

/// An index that was outgrown stays where it is, for the readers that may still be in it.
bool StackTable::make_room_in_index() {
  const Index* old = index_.load(std::memory_order_relaxed);
  if (old != nullptr && std::size_t{stacks_.size()} * 2 < old->mask) return true;

  const std::size_t size = old == nullptr ? 64 : 4 * (old->mask + 1);
  auto* const entries = arena_.make<std::atomic<std::uint64_t>>(size);
  auto* const index = entries == nullptr ? nullptr : arena_.make<Index>();
  if (index == nullptr) return false;
  *index = {.mask = size - 1, .entries = entries};
  for (std::size_t at = 0; old != nullptr && at <= old->mask; ++at) {
    const std::uint64_t entry = old->entries[at].load(std::memory_order_relaxed);
    if (entry != 0) place(entries, index->mask, entry);
  }
  index_.store(index, std::memory_order_release);
  return true;
}

void StackTable::retire(Range code, StackId first) {
  const os::Lock lock(mutex_);
  for (auto id = static_cast<std::uint32_t>(first); id <= count_; ++id) {
    if (stacks_[id - 1] == nullptr) continue;
    Stack& stack = *stacks_[id - 1];
    if (std::ranges::none_of(stack.frames(), [&](Slot frame) { return code.contains(frame.value() - 1); })) continue;
    stack.key = 0;
    stack.retired = true;
  }
}

}  // namespace bt::capture
