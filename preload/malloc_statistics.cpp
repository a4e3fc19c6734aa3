// What programs ask of glibc's malloc as a whole. The slabs count as one more of its arenas.
#include <malloc.h>

#include "preload/interpose.hpp"
#include "runtime/next_allocator.hpp"

namespace bt::preload {
namespace {

template <class Info>
Info with_slabs(Info (*NextFunctions::*next)()) {
  const bool tracking = is_tracking();
  Info info = (next_functions.*next)();
  const heap::Usage own = tracking ? tracker->heap().own_usage() : heap::Usage{};
  const auto add = [](auto& field, std::size_t bytes) {
    field = static_cast<std::remove_reference_t<decltype(field)>>(static_cast<std::size_t>(field) + bytes);
  };
  add(info.arena, own.held);
  add(info.uordblks, own.used);
  add(info.fordblks, own.held - own.used);
  return info;
}

}  // namespace

extern "C" {

BT_EXPORT struct mallinfo mallinfo() noexcept { return with_slabs(&NextFunctions::mallinfo); }
BT_EXPORT struct mallinfo2 mallinfo2() noexcept { return with_slabs(&NextFunctions::mallinfo2); }

BT_EXPORT int malloc_trim(std::size_t pad) noexcept {
  const bool trimmed = is_tracking() && tracker->heap().trim();
  return next_functions.malloc_trim(pad) != 0 || trimmed ? 1 : 0;
}

}  // extern "C"

}  // namespace bt::preload
