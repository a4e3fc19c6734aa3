#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "capture/stack.hpp"
#include "heap/entry.hpp"
#include "os/arena.hpp"
#include "os/mutex.hpp"
#include "os/stable_list.hpp"
#include "snapshot/vocabulary.hpp"

namespace bt::track {

using heap::SiteId;

/// An allocating function, the alignment that it was asked for, and whether it resized a block.
class Method {
  static constexpr std::uint16_t resizing_bit = 32 * 64;
  static_assert(static_cast<int>(snapshot::Allocator::last) * 64 < resizing_bit);

 public:
  static constexpr std::size_t count =
      resizing_bit + (static_cast<std::size_t>(snapshot::Allocator::reallocarray) + 1) * 64;

  /// `alignment` is a power of two.
  constexpr Method(snapshot::Allocator allocator, std::size_t alignment = alignof(std::max_align_t))
      : bits_(static_cast<std::uint16_t>(static_cast<int>(allocator) * 64 + std::countr_zero(alignment))) {
    BT_ASSERT(std::has_single_bit(alignment));
  }

  /// `allocator` is realloc or reallocarray.
  static constexpr Method resizing(snapshot::Allocator allocator) {
    Method method(allocator);
    method.bits_ |= resizing_bit;
    return method;
  }

  constexpr snapshot::Allocator allocator() const {
    return static_cast<snapshot::Allocator>(bits_ % resizing_bit / 64);
  }
  constexpr bool resizes() const { return bits_ >= resizing_bit; }
  constexpr std::size_t alignment() const { return std::size_t{1} << bits_ % 64; }
  constexpr capture::Tag tag() const { return capture::Tag{bits_}; }

 private:
  std::uint16_t bits_;
};

/// The tags of stacks that made no block.
inline constexpr capture::Tag free_tag{Method::count};
inline constexpr capture::Tag deep_free_tag{Method::count + 1};  ///< As deep as an allocation's.
inline constexpr capture::Tag fault_tag{Method::count + 2};

/// A tag's upper bits say how its stack was sampled.
inline constexpr unsigned sampling_shift = 12;
static_assert(static_cast<unsigned>(fault_tag) >> sampling_shift == 0);

constexpr capture::Tag with_sampling(capture::Tag tag, snapshot::Sampling sampling) {
  return static_cast<capture::Tag>(static_cast<unsigned>(tag) | static_cast<unsigned>(sampling) << sampling_shift);
}
constexpr snapshot::Sampling sampling_of(capture::Tag tag) {
  return static_cast<snapshot::Sampling>(static_cast<unsigned>(tag) >> sampling_shift);
}

/// All that blocks have in common when one stack makes them in one epoch.
struct Site {
  capture::StackId stack;
  Method method;
  // A sampled stack has a list of sites, one for each step of size.
  std::uint16_t size_step = 0;
  SiteId next = SiteId::none;
  // Counted only where there are guard pages.
  std::uint32_t blocks = 0;
  std::uint32_t guarded_blocks = 0;

  /// An empty block is never sampled.
  bool is_sampled() const { return size_step != 0; }
};

/// An epoch begins at each fork, and wherever the program sets a mark. A stack gets a new site in each epoch that uses
/// it. So a block's site id tells whether it was made after a given moment, and no block needs a time of its own.
class SiteTable {
 public:
  constexpr SiteTable() = default;

  /// `stack` has the tag of `method`, or is null. Returns `none` if there is no room.
  SiteId site_for(const capture::Stack* stack, Method method) {
    const SiteId id = known_site(stack);
    return id != SiteId::none ? id : add(stack, method);
  }

  /// The same if the stack has a site in this epoch already, and otherwise `none`.
  SiteId known_site(const capture::Stack* stack) const {
    const std::uint32_t id = stack != nullptr ? stack->site.load(std::memory_order_acquire) : 0;
    return id > last_of_earlier_epochs_.load(std::memory_order_relaxed) ? SiteId{id} : SiteId::none;
  }

  /// For a sampled block. Its weight depends on its size, so only blocks of about the same size share a site.
  SiteId site_for_sample(const capture::Stack* stack, Method method, std::size_t size);

  /// Returns the lowest id that blocks made from now on can have.
  SiteId begin_epoch();

  const Site& operator[](SiteId id) const { return sites_[static_cast<std::uint32_t>(id) - 1]; }
  Site& operator[](SiteId id) { return sites_[static_cast<std::uint32_t>(id) - 1]; }
  SiteId next_id() const { return SiteId{count_ + 1}; }

 private:
  SiteId add(const capture::Stack* stack, Method method);
  SiteId append(Site site);
  bool make_room_after(std::uint32_t count);

  std::atomic<std::uint32_t> count_ = 0;
  std::atomic<std::uint32_t> last_of_earlier_epochs_ = 0;
  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<Site> sites_;  ///< Those past `count_` are blanks, so that most additions take no lock.
  std::array<std::atomic<std::uint32_t>, Method::count> stackless_{};
};

}  // namespace bt::track
