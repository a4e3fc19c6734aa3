// What stands in front of the allocator in a process that was attached to. Each call goes on as it came, so the
// allocator never meets a block or a size of our making, and these can be taken away at any time.
#include <pthread.h>

#include <bit>
#include <new>

#include "preload/interpose.hpp"
#include "preload/waits.hpp"
#include "runtime/attachment.hpp"
#include "runtime/live.hpp"

namespace bt::preload::attached {
namespace {

using snapshot::Allocator;
using std::align_val_t;
using std::size_t;
using track::Caller;
using Of = Replacement::Of;

/// A nothrow_t is passed on as the pointer that it is.
using NoThrow = const std::nothrow_t*;

/// A function's name, as a template's argument.
template <size_t Size>
struct Name {
  std::array<char, Size> text{};
  // NOLINTNEXTLINE(modernize-avoid-c-arrays, google-explicit-constructor)
  consteval Name(const char (&literal)[Size]) { std::ranges::copy(literal, text.begin()); }
};

template <Name Function, class Result, class... Arguments>
Result call_next(Arguments... arguments) {
  static constinit Next<Result(Arguments...)> next(Function.text.data());
  return next(arguments...);
}

[[gnu::always_inline]] inline void* observed(void* block, size_t size, track::Method method, const Caller& caller) {
  notice_first_thread();
  if (block != nullptr && is_tracking()) tracker->observe(block, size, method, caller);
  return block;
}

heap::Block forget(void* block) { return block != nullptr && is_tracking() ? tracker->forget(block) : heap::Block{}; }

track::Method aligned(Allocator allocator, size_t alignment) { return {allocator, std::bit_floor(alignment | 1)}; }
track::Method method_of(Allocator allocator, align_val_t alignment, auto... /*tag*/) {
  return aligned(allocator, static_cast<size_t>(alignment));
}
track::Method method_of(Allocator allocator, std::same_as<NoThrow> auto... /*tag*/) { return allocator; }

template <Name Function, Allocator Kind, class... Rest>
void* allocate(size_t size, Rest... rest) {
  return observed(call_next<Function, void*>(size, rest...), size, method_of(Kind, rest...), BT_CALLER());
}

template <Name Function, Allocator Kind>
void* allocate_aligned(size_t alignment, size_t size) {
  return observed(call_next<Function, void*>(alignment, size), size, aligned(Kind, alignment), BT_CALLER());
}

template <Name Function, class... Rest>
void release(void* block, Rest... rest) {
  forget(block);
  call_next<Function, void>(block, rest...);
}

void* allocate_zeroed(size_t count, size_t size) {
  return observed(call_next<"calloc", void*>(count, size), count * size, Allocator::calloc, BT_CALLER());
}

int allocate_into(void** block, size_t alignment, size_t size) {
  const int error = call_next<"posix_memalign", int>(block, alignment, size);
  if (error == 0) observed(*block, size, aligned(Allocator::posix_memalign, alignment), BT_CALLER());
  return error;
}

template <Name Function, Allocator Kind, class... Factors>
void* resize(void* block, Factors... factors) {
  const heap::Block before = forget(block);
  void* const moved = call_next<Function, void*>(block, factors...);
  const bool failed = moved == nullptr && ((factors != 0) && ...);
  if (failed && before) tracker->heap().observe(before.range(), before.label());
  return observed(moved, (factors * ...), block != nullptr ? track::Method::resizing(Kind) : Kind, BT_CALLER());
}

void* allocate_with_flags(size_t size, int flags) {
  return observed(call_next<"mallocx", void*>(size, flags), size, Allocator::malloc, BT_CALLER());
}

void* resize_with_flags(void* block, size_t size, int flags) {
  const heap::Block before = forget(block);
  void* const moved = call_next<"rallocx", void*>(block, size, flags);
  if (moved == nullptr && before) tracker->heap().observe(before.range(), before.label());
  return observed(moved, size, track::Method::resizing(Allocator::realloc), BT_CALLER());
}

template <Name Function, class... Arguments>
int start_thread(Arguments... arguments) {
  const int error = call_next<Function, int>(arguments...);
  notice_first_thread();
  return error;
}

int close_library(void* handle) {
  const int result = call_next<"dlclose", int>(handle);
  if (is_tracking()) notice_unloaded_images();
  return result;
}

template <class Function>
Replacement replace(const char* name, Function* function, Of of = Of::allocator) {
  return {name, reinterpret_cast<const void*>(function), of};
}

template <Name Function, Allocator Kind, class... Rest>
Replacement replace_new() {
  return replace(Function.text.data(), allocate<Function, Kind, Rest...>, Of::operators);
}

template <Name Function, class... Rest>
Replacement replace_delete() {
  return replace(Function.text.data(), release<Function, Rest...>, Of::operators);
}

/// These do the same however we came in.
Replacement interposer(const char* name) {
  return {name, glibc::find_definition(name, glibc::own_image()).address(), Of::libc};
}

Replacement wait(const char* name) {
  return os::cpu::result_replaces_first_argument ? interposer(name) : Replacement{name, nullptr, Of::libc};
}
#define BT_LIST_WAIT(name) wait(#name),

}  // namespace

/// The library's entry point, and an os::errand::Entry.
extern "C" [[gnu::used]] const char* bt_errand_entry(const os::errand::Mailbox& mailbox, os::errand::Frame& frame) {
  const std::array replacements{
      replace("malloc", allocate<"malloc", Allocator::malloc>), replace("calloc", allocate_zeroed),
      replace("realloc", resize<"realloc", Allocator::realloc, size_t>),
      replace("reallocarray", resize<"reallocarray", Allocator::reallocarray, size_t, size_t>),
      replace("posix_memalign", allocate_into),
      replace("aligned_alloc", allocate_aligned<"aligned_alloc", Allocator::aligned_alloc>),
      replace("memalign", allocate_aligned<"memalign", Allocator::memalign>),
      replace("valloc", allocate<"valloc", Allocator::valloc>),
      replace("pvalloc", allocate<"pvalloc", Allocator::pvalloc>), replace("free", release<"free">),
      replace("free_sized", release<"free_sized", size_t>),
      replace("free_aligned_sized", release<"free_aligned_sized", size_t, size_t>),
      // jemalloc's.
      replace("mallocx", allocate_with_flags), replace("rallocx", resize_with_flags),
      replace("dallocx", release<"dallocx", int>), replace("sdallocx", release<"sdallocx", size_t, int>),

      replace_new<"_Znwm", Allocator::new_object>(),
      replace_new<"_ZnwmRKSt9nothrow_t", Allocator::new_object_nothrow, NoThrow>(),
      replace_new<"_ZnwmSt11align_val_t", Allocator::new_object_aligned, align_val_t>(),
      replace_new<"_ZnwmSt11align_val_tRKSt9nothrow_t", Allocator::new_object_aligned_nothrow, align_val_t, NoThrow>(),
      replace_new<"_Znam", Allocator::new_array>(),
      replace_new<"_ZnamRKSt9nothrow_t", Allocator::new_array_nothrow, NoThrow>(),
      replace_new<"_ZnamSt11align_val_t", Allocator::new_array_aligned, align_val_t>(),
      replace_new<"_ZnamSt11align_val_tRKSt9nothrow_t", Allocator::new_array_aligned_nothrow, align_val_t, NoThrow>(),
      replace_delete<"_ZdlPv">(), replace_delete<"_ZdlPvm", size_t>(),
      replace_delete<"_ZdlPvSt11align_val_t", align_val_t>(),
      replace_delete<"_ZdlPvmSt11align_val_t", size_t, align_val_t>(),
      replace_delete<"_ZdlPvRKSt9nothrow_t", NoThrow>(),
      replace_delete<"_ZdlPvSt11align_val_tRKSt9nothrow_t", align_val_t, NoThrow>(), replace_delete<"_ZdaPv">(),
      replace_delete<"_ZdaPvm", size_t>(), replace_delete<"_ZdaPvSt11align_val_t", align_val_t>(),
      replace_delete<"_ZdaPvmSt11align_val_t", size_t, align_val_t>(),
      replace_delete<"_ZdaPvRKSt9nothrow_t", NoThrow>(),
      replace_delete<"_ZdaPvSt11align_val_tRKSt9nothrow_t", align_val_t, NoThrow>(),

      replace("pthread_create", start_thread<"pthread_create", void*, void*, void*, void*>, Of::libc),
      replace("thrd_create", start_thread<"thrd_create", void*, void*, void*>, Of::libc),
      replace("dlclose", close_library, Of::libc), wait("accept"), wait("accept4"),
      BT_FOR_EACH_WAIT(BT_LIST_WAIT)
      // A mapping grows as a block does, a new filter must be obeyed, and no request may outlive an exec.
      interposer("mmap"),
      interposer("mmap64"), interposer("mremap"), interposer("munmap"), interposer("prctl"), interposer("syscall"),
      interposer("execve"), interposer("execv"), interposer("execvp"), interposer("execvpe"), interposer("execl"),
      interposer("execle"), interposer("execlp"), interposer("fexecve"), interposer("execveat")};
  return carry_out(mailbox, frame, replacements);
}

}  // namespace bt::preload::attached
