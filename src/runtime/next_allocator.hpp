#pragma once

#include <malloc.h>

#include <optional>
#include <utility>

#include "heap/wrapped/backing.hpp"
#include "snapshot/vocabulary.hpp"
#include "track/tracker.hpp"

namespace bt::runtime {

/// The allocator that the program would use without us. It is set before anything else at the start.
extern constinit heap::Backing next_allocator;

/// The rest of it, which the heap does not call. It cannot be looked up later: see bypasses.hpp.
struct NextFunctions {
  using Aligned = void* (*)(std::size_t alignment, std::size_t size);
  Aligned memalign;
  Aligned aligned_alloc;
  int (*malloc_trim)(std::size_t pad);
  struct mallinfo (*mallinfo)();
  struct mallinfo2 (*mallinfo2)();
};
extern constinit NextFunctions next_functions;

/// What another allocator does on our behalf is its own business: the memory that it maps is no root, and blocks that
/// it takes from us meanwhile are no leaks.
class InBacking {
 public:
  InBacking() : outer_(std::exchange(heap::backing_call.active, true)) { ++track::ignoring; }
  InBacking(const InBacking&) = delete;
  ~InBacking() {
    --track::ignoring;
    heap::backing_call.active = outer_;
  }

 private:
  bool outer_;
};

template <const heap::Backing& Allocator, auto Member>
inline constexpr auto called_as_backing = [](auto... arguments) {
  const InBacking in_backing;
  return (Allocator.*Member)(arguments...);
};

/// An allocator other than glibc's, in the form that the tracker is to call.
template <const heap::Backing& Allocator>
heap::Backing as_backing() {
  using heap::Backing;
  return {.malloc = called_as_backing<Allocator, &Backing::malloc>,
          .calloc = called_as_backing<Allocator, &Backing::calloc>,
          .realloc = called_as_backing<Allocator, &Backing::realloc>,
          .posix_memalign = called_as_backing<Allocator, &Backing::posix_memalign>,
          .free = called_as_backing<Allocator, &Backing::free>,
          .usable_size = Allocator.usable_size};
}

/// Sets `next_allocator`, and returns it in the form that the tracker is to call.
heap::Backing find_backing();

/// For the time after tracking has stopped. `next_allocator` then keeps the guarded blocks that are left to itself.
void shield_from_guarded_blocks();

/// We serve new and delete only in place of the standard ones. If the program or one of its libraries has replaced any
/// form, all of ours pass their calls on, so that the forms which it left still reach its own.
bool has_standard_operators();

/// The forms of delete, in the order of preload/new_delete.cpp's. Those of new are among the Allocators.
inline constexpr std::array delete_symbols{"_ZdlPv",
                                           "_ZdlPvm",
                                           "_ZdlPvSt11align_val_t",
                                           "_ZdlPvmSt11align_val_t",
                                           "_ZdlPvRKSt9nothrow_t",
                                           "_ZdlPvSt11align_val_tRKSt9nothrow_t",
                                           "_ZdaPv",
                                           "_ZdaPvm",
                                           "_ZdaPvSt11align_val_t",
                                           "_ZdaPvmSt11align_val_t",
                                           "_ZdaPvRKSt9nothrow_t",
                                           "_ZdaPvSt11align_val_tRKSt9nothrow_t"};

/// Safe even while one is starting up.
bool has_sanitizer();

/// valgrind leaves our symbols as they are, and diverts the calls. So this makes one, which the interposer answers by
/// setting the flag.
bool calls_reach_us();
inline constinit std::atomic<bool> answered_probe = false;

/// Nothing if all of the program's blocks will pass through us.
std::optional<snapshot::Unchecked> why_malloc_is_not_ours();

}  // namespace bt::runtime
