#include "heap/wrapped/wrapped_heap.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "heap/contents.hpp"
#include "os/glibc/arenas.hpp"
#include "os/page_size.hpp"
#include "os/probe.hpp"

namespace bt::heap {
namespace {

/// Up to this, moving a block by hand costs little.
constexpr std::size_t largest_moved_by_hand = 1000;

/// Between two blocks that are neighbours.
constexpr std::size_t widest_gap = 2 * longest_canary;

os::Range canary_of(os::Range block) { return {block.end, block.end + canary_size(block.size())}; }

}  // namespace

void WrappedHeap::start(const Backing& backing, std::size_t quarantine, const Checks& checks) {
  backing_ = backing;
  checks_ = checks;
  quarantine_.start(
      quarantine, [](void* self, Address block) { static_cast<WrappedHeap*>(self)->give_back(block); }, this);
}

void WrappedHeap::change_backing(const Backing& backing) {
  quarantine_.drain();
  backing_ = backing;
}

void* WrappedHeap::obtain(const Request& request) const {
  const std::size_t size = request_for(request.size);
  if (request.alignment <= alignof(std::max_align_t))
    return request.zeroed ? backing_.calloc(1, size) : backing_.malloc(size);
  BT_ASSERT(!request.zeroed);
  void* block = nullptr;
  const int error = backing_.posix_memalign(&block, request.alignment, size);
  if (error != 0) errno = error;
  return error == 0 ? block : nullptr;
}

/// Such a block begins as fresh pages, and they go back to the kernel when it is freed.
bool WrappedHeap::is_mapped_apart(os::Range block) const {
  return block.size() >= os::page_size() && backing_.is_glibc && os::glibc::is_mapped_chunk(block.begin);
}

void WrappedHeap::fill(os::Range block, std::size_t offset) const {
  const bool are_zero = is_mapped_apart(block);
  Contents(block).fill_fresh(offset, checks_.fill, are_zero);
  if (are_zero && offset != 0 && checks_.fill == Fill::zero) {  // But for the canary of a block that has grown.
    const os::Range old_canary = canary_of({block.begin, block.begin + offset}).clipped_to(block);
    if (!old_canary.empty()) Contents({block.begin, old_canary.end}).fill_fresh(offset, Fill::zero, false);
  }
}

void WrappedHeap::seal(os::Range block, const Label& label) {
  record(block, label, Contents(block).put_canary(canary_of(block)));
}

void WrappedHeap::record(os::Range block, const Label& label, bool has_canary) {
  BT_ASSERT(block.begin % 8 == 0);
  if (label.site == SiteId::none || !map_.insert(block.begin, block.size(), Entry::live(label, has_canary)))
    ++untracked_;
}

void* WrappedHeap::allocate(const Request& request, const Label& label) {
  void* const pointer = obtain(request);
  if (pointer == nullptr) return nullptr;
  const os::Range block = os::Range::of(pointer, request.size);
  if (!request.zeroed) fill(block, 0);
  seal(block, label);
  return pointer;
}

void WrappedHeap::adopt(Address address, std::size_t size, const Label& label) {
  Block block = map_.find_live(address);
  const bool has_room_for_canary = block.is_sealed() && size <= block.size();
  if (block) block.try_forget();
  has_room_for_canary ? seal({address, address + size}, label) : record({address, address + size}, label, false);
}

void WrappedHeap::observe(os::Range block, const Label& label) {
  // Its free may have passed us by.
  if (Block earlier = map_.find_live(block.begin)) earlier.try_forget();
  if (label.site == SiteId::none || block.begin % sizeof(Address) != 0) return;
  const Entry entry = Entry::live(label, false);
  // glibc's smallest chunk is as long as our spacing.
  if (!(backing_.is_glibc ? map_.insert(block.begin, block.size(), entry)
                          : map_.insert_packed(block.begin, block.size(), entry)))
    ++untracked_;
}

void WrappedHeap::release(const Block& seized, capture::StackId freed_by) {
  // The backing allocator might abort on finding its header damaged, so it is never asked.
  if (seized.is_overrun()) return seized.free_seized(freed_by, false);
  const os::Range block = seized.range();
  const bool is_worth_poison = quarantine_.admits(block.size()) || checks_.fill == Fill::junk;
  seized.free_seized(freed_by, is_worth_poison && !is_mapped_apart(block) && Contents(block).poison(checks_.fill));
  map_.note_free();
  quarantine_.hold(block);
}

void WrappedHeap::give_back(Address address) {
  if (Block block = map_.find_freed(address); block.is_sealed()) {
    if (quarantine_.admits(block.size())) check(block);
    block.replace_with_unsealed();
  }
  backing_.free(os::pointer_to(address));
}

bool WrappedHeap::has_damaged_end(const Block& block) {
  const Address last = canary_of(block.range()).end - 1;
  return os::is_readable(last) && Contents(block.range()).find_damage_to({last, last + 1});
}

/// Then the damage is that slip's, which has its own record.
bool WrappedHeap::is_overrun_from_below(const Block& block) const {
  Block below = map_.find_around(block.address() - widest_gap);
  for (Address address = block.address() - sizeof(Address);
       address > block.address() - 2 * os::page_size() && address > below.address(); address -= sizeof(Address)) {
    if (const Block live = map_.find_live(address)) below = live;
    if (const Block freed = map_.find_freed(address); freed.is_sealed()) below = freed;
  }
  return below && block.address() - below.range().end <= widest_gap && has_damaged_end(below);
}

/// Once `culprit` is freed, the blocks that it ran into could no longer tell whose damage theirs is.
void WrappedHeap::excuse_blocks_above(const Block& culprit) const {
  Address end = culprit.range().end;
  for (Address address = os::align_up(end + 1, sizeof(Address)); address <= end + widest_gap;
       address += sizeof(Address)) {
    Block block = map_.find_live(address);
    if (!block) block = map_.find_freed(address);
    if (!block) continue;
    const bool goes_on = has_damaged_end(block);
    const Address first = block.is_live() ? block.range().end : address;
    if (block.is_sealed() && block.state() != State::seized &&
        Contents(block.range()).find_damage_to({first, first + 1}))
      block.unseal(goes_on && block.is_live());
    if (!goes_on) return;
    end = block.range().end;
    address = os::align_down(end, sizeof(Address));
  }
}

void WrappedHeap::check(Block& block) const {
  const Contents contents(block.range());
  if (contents.is_plainly_poison(block.is_live() ? canary_of(block.range())
                                                 : poisoned_part(block.range(), checks_.fill))) [[likely]]
    return;
  if (!block.is_live()) {
    const std::optional<Address> damage = contents.find_damage_to_poison(checks_.fill);
    if (damage && block.unseal() && (damage != block.address() || !is_overrun_from_below(block)))
      checks_.report({HeapErrorKind::use_after_free, block, *damage});
    return;
  }
  const os::Range canary = canary_of(block.range());
  const std::optional<Address> damage = contents.find_damage_to(canary);
  const bool is_overrun = damage && has_damaged_end(block);
  if (!damage || !block.unseal(is_overrun) || (damage == canary.begin && is_overrun_from_below(block))) return;
  if (is_overrun) excuse_blocks_above(block);
  checks_.report({HeapErrorKind::overflow, block, *damage});
}

void WrappedHeap::check_all() const {
  const auto check_if_sealed = [&](Block block) {
    if (block.is_sealed() && block.state() != State::seized) check(block);
  };
  map_.for_each_live(check_if_sealed);
  quarantine_.for_each([&](os::Range block) { check_if_sealed(map_.find_freed(block.begin)); });
}

bool WrappedHeap::resize_in_place(const Block& seized, std::size_t size, const Label& label) {
  if (backing_.usable_size == nullptr || size == 0 || seized.is_overrun()) return false;
  const std::size_t usable = backing_.usable_size(os::pointer_to(seized.address()));
  const std::size_t needed = request_for(size);
  if (usable > largest_moved_by_hand || needed > usable || usable - needed > block_spacing) return false;
  const os::Range block{seized.address(), seized.address() + size};
  fill(block, seized.size());
  seal(block, label);
  return true;
}

bool WrappedHeap::is_resized_by_backing(const Block& block, std::size_t size) {
  return (block.size() > largest_moved_by_hand || size == 0) && !block.is_overrun();
}

void* WrappedHeap::resize_in_backing(Block& seized, std::size_t size, const Label& label, capture::StackId freed_by) {
  void* const pointer = os::pointer_to(seized.address());
  const std::size_t old_size = seized.size();
  const std::size_t request = size == 0 ? 0 : request_for(size);
  seized.begin_loan(static_cast<std::uint16_t>(tickets_.fetch_add(1, std::memory_order_relaxed) % 0xffff + 1));

  // A signal handler may end the program while we are in there. The scan then finds the contents through the old
  // entry, but for the first few words, where the allocator links its free lists. Those it finds here.
  std::array<Address, 4> first_words{};
  Contents(seized.range()).copy_to(os::Range::of(first_words.data(), sizeof first_words));
  asm volatile("" : : "r"(first_words.data()) : "memory");

  backing_call.resizing.store(true, std::memory_order_relaxed);
  void* const moved = backing_.realloc(pointer, request);
  if (moved != nullptr) {
    fill(os::Range::of(moved, size), old_size);
    seal(os::Range::of(moved, size), label);
  }
  if (moved != nullptr || size == 0) seized.end_loan(moved == pointer ? State::empty : State::freed, freed_by);
  backing_call.resizing = false;
  explicit_bzero(first_words.data(), sizeof first_words);
  if (backing_call.after_resizing != nullptr) backing_call.after_resizing.exchange(nullptr)();
  return moved;
}

/// While there are blocks that the map does not know, a pointer that it does not know is taken for one of them.
bool WrappedHeap::forget_untracked_block(Address address) {
  std::size_t count = untracked_;
  if (count == 0 || map_.find_around(address)) return false;
  while (count != 0 && !untracked_.compare_exchange_weak(count, count - 1)) {
  }
  return count != 0;
}

bool WrappedHeap::release_untracked(Address address) {
  if (!backing_call.active && !forget_untracked_block(address)) return false;
  map_.note_free();
  backing_.free(os::pointer_to(address));
  return true;
}

std::optional<void*> WrappedHeap::resize_untracked(Address address, std::size_t size, const Label& label) {
  if (!forget_untracked_block(address)) return std::nullopt;
  void* const moved = backing_.realloc(os::pointer_to(address), size == 0 ? 0 : request_for(size));
  if (moved != nullptr) record(os::Range::of(moved, size), label, false);
  if (moved == nullptr && size != 0) ++untracked_;
  return moved;
}

}  // namespace bt::heap
