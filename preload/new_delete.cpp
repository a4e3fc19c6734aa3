// Every form of operator new and operator delete.

#include <malloc.h>

#include <bit>
#include <new>

#include "preload/interpose.hpp"
#include "runtime/next_allocator.hpp"
#include "runtime/runtime.hpp"

namespace bt::preload {
namespace {

using snapshot::Allocator;
using snapshot::Deallocator;

/// In the order of `delete_symbols`.
enum class Delete : std::uint8_t {
  object,
  object_sized,
  object_aligned,
  object_sized_aligned,
  object_nothrow,
  object_aligned_nothrow,
  array,
  array_sized,
  array_aligned,
  array_sized_aligned,
  array_nothrow,
  array_aligned_nothrow,
};

constexpr const char* symbol_of(Delete form) { return delete_symbols[static_cast<std::size_t>(form)]; }
constexpr const char* symbol_of(Allocator form) { return info(form).symbol.data(); }

/// Null if the program has its C++ library linked in statically, and did not export this form.
template <auto Form, class Function>
Function* next_operator() {
  static constinit std::atomic<void*> next = nullptr;
  if (next == nullptr) next = glibc::next_definition_under_lock(symbol_of(Form)).address();
  return reinterpret_cast<Function*>(next.load());
}

/// A nothrow_t is passed on as the pointer that it is.
using NoThrow = const std::nothrow_t*;

constexpr std::size_t default_alignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

/// Running the new-handler and throwing are left to the next operator new, since we cannot depend on libstdc++.
template <Allocator Form, class... Rest>
[[gnu::noinline]] void* pass_new_on(std::size_t size, std::size_t alignment, track::Caller caller, Rest... rest) {
  auto* const next = next_operator<Form, void*(std::size_t, Rest...)>();
  if (next == nullptr) {
    void* const block = memalign(alignment, size);
    if (block == nullptr && !(std::is_same_v<Rest, NoThrow> || ...)) std::abort();
    return block;
  }
  if (!serves_new) return next(size, rest...);
  void* const block = next(size, rest...);
  if (block != nullptr && is_tracking()) tracker->relabel(block, size, {Form, std::bit_ceil(alignment)}, caller);
  return block;
}

template <Allocator Form, class... Rest>
[[gnu::always_inline]] inline void* serve_new(std::size_t size, std::size_t alignment, const track::Caller& caller,
                                              Rest... rest) {
  if (is_tracking() && serves_new && std::has_single_bit(alignment)) [[likely]] {
    void* const block = tracker->allocate(size, {Form, alignment}, caller);
    if (block != nullptr) [[likely]]
      return block;
  }
  // The slow paths get copies, so that the quick ones can keep the caller in registers.
  return pass_new_on<Form>(size, alignment, {caller.pc, caller.sp, caller.fp}, rest...);
}

constexpr void add_to(track::Claim& claim, std::size_t size) { claim.size = size; }
constexpr void add_to(track::Claim& claim, std::align_val_t alignment) {
  claim.alignment = static_cast<std::size_t>(alignment);
}
constexpr void add_to(track::Claim& /*claim*/, NoThrow /*tag*/) {}

template <Delete Form>
constexpr track::Claim claim_of(auto... rest) {
  track::Claim claim{.deallocator = Form < Delete::array ? Deallocator::delete_object : Deallocator::delete_array};
  (add_to(claim, rest), ...);
  return claim;
}

template <Delete Form, class... Rest>
[[gnu::always_inline]] inline void serve_delete(void* block, const track::Caller& caller, Rest... rest) {
  const bool tracking = is_tracking();
  // The block may be from before the tracking stopped, and larger than a sized delete would say.
  if (!tracking && serves_new) return std::free(block);
  if (!serves_new) {
    auto* const next = next_operator<Form, void(void*, Rest...)>();
    return next != nullptr ? next(block, rest...) : std::free(block);
  }
  if (block != nullptr) tracker->release(block, claim_of<Form>(rest...), caller);
}

}  // namespace

}  // namespace bt::preload

using bt::preload::default_alignment;
using bt::preload::Delete;
using bt::preload::serve_delete;
using bt::preload::serve_new;
using bt::snapshot::Allocator;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

[[gnu::flatten]] void* operator new(size_t size) {
  return serve_new<Allocator::new_object>(size, default_alignment, BT_CALLER());
}
void* operator new(size_t size, const nothrow_t& tag) noexcept {
  return serve_new<Allocator::new_object_nothrow>(size, default_alignment, BT_CALLER(), &tag);
}
void* operator new(size_t size, align_val_t alignment) {
  return serve_new<Allocator::new_object_aligned>(size, static_cast<size_t>(alignment), BT_CALLER(), alignment);
}
void* operator new(size_t size, align_val_t alignment, const nothrow_t& tag) noexcept {
  return serve_new<Allocator::new_object_aligned_nothrow>(size, static_cast<size_t>(alignment), BT_CALLER(), alignment,
                                                          &tag);
}

[[gnu::flatten]] void* operator new[](size_t size) {
  return serve_new<Allocator::new_array>(size, default_alignment, BT_CALLER());
}
void* operator new[](size_t size, const nothrow_t& tag) noexcept {
  return serve_new<Allocator::new_array_nothrow>(size, default_alignment, BT_CALLER(), &tag);
}
void* operator new[](size_t size, align_val_t alignment) {
  return serve_new<Allocator::new_array_aligned>(size, static_cast<size_t>(alignment), BT_CALLER(), alignment);
}
void* operator new[](size_t size, align_val_t alignment, const nothrow_t& tag) noexcept {
  return serve_new<Allocator::new_array_aligned_nothrow>(size, static_cast<size_t>(alignment), BT_CALLER(), alignment,
                                                         &tag);
}

[[gnu::flatten]] void operator delete(void* block) noexcept { serve_delete<Delete::object>(block, BT_CALLER()); }
[[gnu::flatten]] BT_EXPORT void operator delete(void* block, size_t size) noexcept {
  serve_delete<Delete::object_sized>(block, BT_CALLER(), size);
}
void operator delete(void* block, align_val_t alignment) noexcept {
  serve_delete<Delete::object_aligned>(block, BT_CALLER(), alignment);
}
BT_EXPORT void operator delete(void* block, size_t size, align_val_t alignment) noexcept {
  serve_delete<Delete::object_sized_aligned>(block, BT_CALLER(), size, alignment);
}
void operator delete(void* block, const nothrow_t& tag) noexcept {
  serve_delete<Delete::object_nothrow>(block, BT_CALLER(), &tag);
}
void operator delete(void* block, align_val_t alignment, const nothrow_t& tag) noexcept {
  serve_delete<Delete::object_aligned_nothrow>(block, BT_CALLER(), alignment, &tag);
}

[[gnu::flatten]] void operator delete[](void* block) noexcept { serve_delete<Delete::array>(block, BT_CALLER()); }
[[gnu::flatten]] BT_EXPORT void operator delete[](void* block, size_t size) noexcept {
  serve_delete<Delete::array_sized>(block, BT_CALLER(), size);
}
void operator delete[](void* block, align_val_t alignment) noexcept {
  serve_delete<Delete::array_aligned>(block, BT_CALLER(), alignment);
}
BT_EXPORT void operator delete[](void* block, size_t size, align_val_t alignment) noexcept {
  serve_delete<Delete::array_sized_aligned>(block, BT_CALLER(), size, alignment);
}
void operator delete[](void* block, const nothrow_t& tag) noexcept {
  serve_delete<Delete::array_nothrow>(block, BT_CALLER(), &tag);
}
void operator delete[](void* block, align_val_t alignment, const nothrow_t& tag) noexcept {
  serve_delete<Delete::array_aligned_nothrow>(block, BT_CALLER(), alignment, &tag);
}
