#pragma once

#include <optional>
#include <utility>

#include "snapshot/vocabulary.hpp"
#include "track/backing.hpp"
#include "track/tracker.hpp"

namespace bt::preload {

/// The allocator that the program would use without us. It is set before anything else at the start.
extern constinit track::Backing next_allocator;

/// What another allocator does on our behalf is its own business: the memory that it maps is no root, and blocks that
/// it takes from us meanwhile are no leaks.
class InBacking {
 public:
  InBacking() : outer_(std::exchange(track::this_thread.in_backing, true)) { ++track::this_thread.ignoring; }
  InBacking(const InBacking&) = delete;
  ~InBacking() {
    --track::this_thread.ignoring;
    track::this_thread.in_backing = outer_;
  }

 private:
  bool outer_;
};

template <const track::Backing& Allocator, auto Member>
inline constexpr auto called_as_backing = [](auto... arguments) {
  const InBacking in_backing;
  return (Allocator.*Member)(arguments...);
};

/// An allocator other than glibc's, in the form that the tracker is to call.
template <const track::Backing& Allocator>
track::Backing as_backing() {
  using track::Backing;
  return {.malloc = called_as_backing<Allocator, &Backing::malloc>,
          .calloc = called_as_backing<Allocator, &Backing::calloc>,
          .realloc = called_as_backing<Allocator, &Backing::realloc>,
          .memalign = called_as_backing<Allocator, &Backing::memalign>,
          // Some insist on a multiple of the alignment, which `request_for` has spoiled.
          .aligned_alloc =
              [](std::size_t alignment, std::size_t size) {
                return called_as_backing<Allocator, &Backing::aligned_alloc>(
                    alignment, std::max(size, os::align_up(size, alignment)));
              },
          .posix_memalign = called_as_backing<Allocator, &Backing::posix_memalign>,
          .free = called_as_backing<Allocator, &Backing::free>,
          .usable_size = Allocator.usable_size};
}

/// Sets `next_allocator`, and returns it in the form that the tracker is to call.
track::Backing find_backing();

/// Nothing if all of the program's blocks will pass through us.
std::optional<snapshot::Unchecked> why_malloc_is_not_ours();

}  // namespace bt::preload
