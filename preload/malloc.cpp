// The malloc family.
#include <malloc.h>

#include <bit>
#include <cerrno>
#include <cstdlib>

#include "capture/libunwind.hpp"
#include "preload/backing.hpp"
#include "preload/interpose.hpp"
#include "preload/live.hpp"
#include "preload/runtime.hpp"

namespace bt::preload {
namespace {

using snapshot::Allocator;
using track::CallSite;

[[gnu::always_inline]] inline void* allocate_plain(std::size_t size, Allocator allocator, const CallSite& site) {
  return tracker->allocate(size, allocator, site, tracker->backing().malloc);
}

/// The backing allocator judges the alignment. If it takes one that is no power of two, it has rounded it up.
void* allocate_aligned(std::size_t size, std::size_t alignment, Allocator allocator, const CallSite& site,
                       auto&& obtain) {
  constexpr std::size_t greatest = std::size_t{1} << 63;
  return tracker->allocate(size, {allocator, std::bit_ceil(std::min(alignment, greatest))}, site, obtain);
}

void* allocate_by_memalign(std::size_t size, std::size_t alignment, Allocator allocator, const CallSite& site) {
  if (!is_tracking()) return next_allocator.memalign(alignment, size);
  return allocate_aligned(size, alignment, allocator, site,
                          [&](std::size_t request) { return tracker->backing().memalign(alignment, request); });
}

[[gnu::always_inline]] inline void* reallocate(void* block, std::size_t size, Allocator allocator,
                                               const CallSite& site) {
  if (!is_tracking()) return next_allocator.realloc(block, size);
  return block == nullptr ? allocate_plain(size, allocator, site) : tracker->resize(block, size, allocator, site);
}

[[gnu::noinline]] void free_carefully(void* block, const CallSite& site) {
  if (!is_tracking()) return next_allocator.free(block);
  // This sees every unloading, even the C library's own, which never pass through dlclose: see os/glibc/loader.hpp.
  if (loader_image.contains(site.pc) && tracker->recorder().note_unloaded(static_cast<link_map*>(block)))
    capture::distrust_libunwind_cache();
  tracker->release(block, {}, site);
}

void free_with_claim(void* block, const track::Claim& claim, const CallSite& site) {
  if (!is_tracking()) return std::free(block);  // It may be the program's own.
  if (block != nullptr) tracker->release(block, claim, site);
}

void* too_large() {
  errno = ENOMEM;
  return nullptr;
}

}  // namespace

extern "C" {

// The common entries are flattened. Left to itself, gcc stops inlining partway once their frames have grown.

[[gnu::flatten]] BT_EXPORT void* malloc(std::size_t size) noexcept {
  if (!is_tracking()) return next_allocator.malloc(size);
  return allocate_plain(size, Allocator::malloc, BT_CALL_SITE());
}

[[gnu::flatten]] BT_EXPORT void free(void* block) noexcept {
  if (block == nullptr) return;
  const CallSite site = BT_CALL_SITE();
  if (is_already_tracking() && !loader_image.contains(site.pc) && tracker->release_quickly(block, {}, site)) [[likely]]
    return;
  free_carefully(block, BT_CALL_SITE());  // Made afresh, so that `site` can stay in registers.
}

BT_EXPORT void free_sized(void* block, std::size_t size) noexcept {
  free_with_claim(block, {.size = size}, BT_CALL_SITE());
}

BT_EXPORT void free_aligned_sized(void* block, std::size_t alignment, std::size_t size) noexcept {
  free_with_claim(block, {.size = size, .alignment = alignment}, BT_CALL_SITE());
}

[[gnu::flatten]] BT_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  notice_first_thread();
  if (!is_tracking()) return next_allocator.calloc(count, size);
  std::size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return too_large();
  // glibc's calloc passes over its per-thread cache, which is where the quarantine's blocks go.
  constexpr std::size_t largest_cached = 1024;
  if (total <= largest_cached) return allocate_plain(total, Allocator::calloc, BT_CALL_SITE());
  const auto obtain = [](std::size_t request) { return tracker->backing().calloc(1, request); };
  return tracker->allocate(total, Allocator::calloc, BT_CALL_SITE(), obtain, track::Tracker::Contents::zeroed);
}

[[gnu::flatten]] BT_EXPORT void* realloc(void* block, std::size_t size) noexcept {
  return reallocate(block, size, Allocator::realloc, BT_CALL_SITE());
}

BT_EXPORT void* reallocarray(void* block, std::size_t count, std::size_t size) noexcept {
  std::size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return too_large();
  return reallocate(block, total, Allocator::reallocarray, BT_CALL_SITE());
}

BT_EXPORT int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  if (!is_tracking()) return next_allocator.posix_memalign(result, alignment, size);
  int error = 0;
  void* const block =
      allocate_aligned(size, alignment, Allocator::posix_memalign, BT_CALL_SITE(), [&](std::size_t request) {
        void* obtained = nullptr;
        error = tracker->backing().posix_memalign(&obtained, alignment, request);
        return error == 0 ? obtained : nullptr;
      });
  if (error == 0) *result = block;
  return error;
}

BT_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  if (!is_tracking()) return next_allocator.aligned_alloc(alignment, size);
  return allocate_aligned(size, alignment, Allocator::aligned_alloc, BT_CALL_SITE(),
                          [&](std::size_t request) { return tracker->backing().aligned_alloc(alignment, request); });
}

BT_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate_by_memalign(size, alignment, Allocator::memalign, BT_CALL_SITE());
}

BT_EXPORT void* valloc(std::size_t size) noexcept {
  return allocate_by_memalign(size, os::cpu::page_size, Allocator::valloc, BT_CALL_SITE());
}

BT_EXPORT void* pvalloc(std::size_t size) noexcept {
  const std::size_t rounded = os::align_up(size, os::cpu::page_size);
  return rounded < size ? too_large()
                        : allocate_by_memalign(rounded, os::cpu::page_size, Allocator::pvalloc, BT_CALL_SITE());
}

BT_EXPORT std::size_t malloc_usable_size(void* block) noexcept {
  if (!is_tracking()) return next_allocator.usable_size(block);
  return block == nullptr ? 0 : tracker->usable_size(block);
}

}  // extern "C"

}  // namespace bt::preload
