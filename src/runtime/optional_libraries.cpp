#include "runtime/optional_libraries.hpp"

#include <sys/single_threaded.h>

#include <atomic>
#include <cstring>

#include "capture/libunwind.hpp"
#include "heap/wrapped/mimalloc.hpp"
#include "os/range_set.hpp"
#include "runtime/next_allocator.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

using heap::Backing;

constinit Backing mimalloc;
/// The system's blocks from before the change. They are never given back, so mimalloc never gets their addresses.
constinit os::Immortal<os::RangeSet> early_blocks;

bool is_early(void* block) { return early_blocks->contains(os::address_of(block)); }

void* resize_early_block(void* block, std::size_t size) {
  void* const moved = size == 0 ? nullptr : called_as_backing<mimalloc, &Backing::malloc>(size);
  if (moved != nullptr) std::memcpy(moved, block, std::min(size, next_allocator.usable_size(block)));
  return moved;
}

void change_to_mimalloc() {
  const std::optional<Backing> loaded = [] {
    const InBacking in_backing;
    return heap::load_mimalloc();
  }();
  if (!loaded) refuse_to_start("--allocator=mimalloc needs libmimalloc.so.3 or libmimalloc.so.2: install mimalloc");
  if (__libc_single_threaded == 0)
    refuse_to_start("--allocator=mimalloc comes too late: a library started a thread as it was loaded");
  mimalloc = *loaded;
  if (const capture::Module* module = tracker->recorder().module_at(os::address_of(mimalloc.usable_size))) {
    known_memory->allocator.image = module->extent;
  }
  tracker->heap().for_each_live(
      [](const heap::Block& block) { early_blocks->add({block.address(), block.address() + 1}); });

  Backing backing = as_backing<mimalloc>();
  backing.realloc = [](void* block, std::size_t size) {
    return is_early(block) ? resize_early_block(block, size)
                           : called_as_backing<mimalloc, &Backing::realloc>(block, size);
  };
  backing.free = [](void* block) {
    if (!is_early(block)) called_as_backing<mimalloc, &Backing::free>(block);
  };
  backing.usable_size = [](void* block) { return (is_early(block) ? next_allocator : mimalloc).usable_size(block); };
  tracker->heap().change_backing(backing);
}

constinit std::atomic<int> threads_in_libunwind = 0;

/// libunwind may allocate as it walks, and a signal handler may interrupt it. Those calls get the caller alone.
capture::Walked walk_precisely(os::cpu::Caller caller, std::span<os::Address> frames) {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local bool walking = false;
  if (std::exchange(walking, true)) {
    frames[0] = caller.pc;
    return {1, true};
  }
  ++threads_in_libunwind;
  const capture::Walked walked = capture::walk_with_libunwind(caller, frames);
  --threads_in_libunwind;
  walking = false;
  return walked;
}

void change_to_libunwind() {
  if (__libc_single_threaded == 0)
    refuse_to_start("--unwinder=precise comes too late: a library started a thread as it was loaded");
  if (!capture::load_libunwind(capture::Probing::ours))
    refuse_to_start("--unwinder=precise needs libunwind.so.8, from the package libunwind8. On arm64, 1.6 is too old");
  tracker->recorder().use_unwinder(walk_precisely);
}

}  // namespace

void load_optional_libraries() {
  if (settings.precise_unwinder) change_to_libunwind();
  if (settings.allocator == Settings::Allocator::mimalloc) change_to_mimalloc();
}

void leave_libunwind_if_forked_inside() {
  if (threads_in_libunwind != 0) tracker->recorder().use_unwinder(nullptr);
}

}  // namespace bt::runtime
