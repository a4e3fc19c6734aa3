// The malloc family.
#include <malloc.h>

#include <bit>
#include <cerrno>
#include <cstdlib>

#include "capture/libunwind.hpp"
#include "os/page_size.hpp"
#include "preload/interpose.hpp"
#include "runtime/live.hpp"
#include "runtime/next_allocator.hpp"

namespace bt::preload {
namespace {

using snapshot::Allocator;
using track::Caller;

void* too_large() {
  errno = ENOMEM;
  return nullptr;
}

void* allocate_aligned(const NextFunctions::Aligned& next, std::size_t alignment, std::size_t size, Allocator allocator,
                       const Caller& caller) {
  if (!is_tracking()) return next(alignment, size);
  // Some allocators refuse an alignment that is no power of two, and others round it up.
  if (!std::has_single_bit(alignment)) {
    const InBacking in_backing;
    void* const trial = next(alignment, alignment);
    if (trial == nullptr) return nullptr;
    next_allocator.free(trial);
  }
  return tracker->allocate(size, {allocator, std::bit_ceil(alignment)}, caller);
}

[[gnu::always_inline]] inline void* reallocate(void* block, std::size_t size, Allocator allocator,
                                               const Caller& caller) {
  if (!is_tracking()) return next_allocator.realloc(block, size);
  return block == nullptr ? tracker->allocate(size, allocator, caller)
                          : tracker->resize(block, size, allocator, caller);
}

void free_with_claim(void* block, const track::Claim& claim, const Caller& caller) {
  if (!is_tracking()) return std::free(block);  // Not the next allocator's: the program may define its own.
  if (block != nullptr) tracker->release(block, claim, caller);
}

}  // namespace

extern "C" {

// The common entries are flattened. Left to itself, gcc stops inlining partway once their frames have grown.

[[gnu::flatten]] BT_EXPORT void* malloc(std::size_t size) noexcept {
  if (!is_tracking()) return next_allocator.malloc(size);
  return tracker->allocate(size, Allocator::malloc, BT_CALLER());
}

[[gnu::flatten]] BT_EXPORT void free(void* block) noexcept {
  if (block == nullptr) return;
  if (!is_tracking()) return next_allocator.free(block);
  const Caller caller = BT_CALLER();
  // This sees every unloading, even the C library's own, which never pass through dlclose: see os/glibc/loader.hpp.
  if (loader_code.contains(caller.pc) && tracker->recorder().note_unloaded(static_cast<link_map*>(block))) {
    capture::distrust_libunwind_cache();
  }
  tracker->release(block, {}, caller);
}

/// For programs that were built before glibc 2.26.
BT_EXPORT [[gnu::alias("free"), gnu::leaf]] void cfree(void* block) noexcept;

BT_EXPORT void free_sized(void* block, std::size_t size) noexcept {
  free_with_claim(block, {.size = size}, BT_CALLER());
}

BT_EXPORT void free_aligned_sized(void* block, std::size_t alignment, std::size_t size) noexcept {
  free_with_claim(block, {.size = size, .alignment = alignment}, BT_CALLER());
}

[[gnu::flatten]] BT_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  notice_first_thread();
  if (!is_tracking()) return next_allocator.calloc(count, size);
  std::size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return too_large();
  return tracker->allocate(total, Allocator::calloc, BT_CALLER());
}

[[gnu::flatten]] BT_EXPORT void* realloc(void* block, std::size_t size) noexcept {
  return reallocate(block, size, Allocator::realloc, BT_CALLER());
}

BT_EXPORT void* reallocarray(void* block, std::size_t count, std::size_t size) noexcept {
  std::size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return too_large();
  return reallocate(block, total, Allocator::reallocarray, BT_CALLER());
}

BT_EXPORT int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  if (!is_tracking()) return next_allocator.posix_memalign(result, alignment, size);
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* const block = tracker->allocate(size, {Allocator::posix_memalign, alignment}, BT_CALLER());
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

BT_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate_aligned(next_functions.aligned_alloc, alignment, size, Allocator::aligned_alloc, BT_CALLER());
}

BT_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate_aligned(next_functions.memalign, alignment, size, Allocator::memalign, BT_CALLER());
}

BT_EXPORT void* valloc(std::size_t size) noexcept {
  return allocate_aligned(next_functions.memalign, os::page_size(), size, Allocator::valloc, BT_CALLER());
}

BT_EXPORT void* pvalloc(std::size_t size) noexcept {
  const std::size_t rounded = os::align_up(size, os::page_size());
  if (rounded < size) return too_large();
  return allocate_aligned(next_functions.memalign, os::page_size(), rounded, Allocator::pvalloc, BT_CALLER());
}

BT_EXPORT std::size_t malloc_usable_size(void* block) noexcept {
  if (!is_tracking()) return next_allocator.usable_size(block);
  if (block != nullptr) return tracker->heap().usable_size(os::address_of(block));
  answered_probe = true;  // See calls_reach_us.
  return 0;
}

}  // extern "C"

}  // namespace bt::preload
