#include "preload/backing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "preload/exports.hpp"
#include "track/tracker.hpp"

namespace bt::preload {

constinit track::Backing next_allocator;

namespace {

using track::Backing;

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

template <auto Member>
constexpr auto called_as_backing = [](auto... arguments) {
  const InBacking in_backing;
  return (next_allocator.*Member)(arguments...);
};

template <class Function>
void bind(Function*& function, const char* name) {
  function = next_definition(name).as<Function*>();
}

/// Blocks from jemalloc's and tcmalloc's own entry points would not be seen, and nor would the pointers in them.
bool uses_private_entry_points(const link_map* allocator) {
  constexpr std::array names{"mallocx",   "rallocx", "dallocx",   "sdallocx",
                             "tc_malloc", "tc_free", "mi_malloc", "mi_free"};
  for (const link_map* image = first_image(); image != nullptr; image = image->l_next) {
    const auto is_used = [&](const char* name) {
      return Exports(*allocator).find(name) != nullptr && Exports(*image).imports(name);
    };
    if (image != allocator && std::ranges::any_of(names, is_used)) return true;
  }
  return false;
}

}  // namespace

Backing find_backing() {
  bind(next_allocator.malloc, "malloc");
  bind(next_allocator.calloc, "calloc");
  bind(next_allocator.realloc, "realloc");
  bind(next_allocator.memalign, "memalign");
  bind(next_allocator.aligned_alloc, "aligned_alloc");
  bind(next_allocator.posix_memalign, "posix_memalign");
  bind(next_allocator.free, "free");
  bind(next_allocator.usable_size, "malloc_usable_size");
  const link_map* allocator = next_definition("malloc").image;
  next_allocator.is_glibc = Exports(*allocator).find("gnu_get_libc_version") != nullptr;
  if (next_allocator.is_glibc) return next_allocator;

  const bool knows_sizes = next_definition("malloc_usable_size").image == allocator;
  return {.malloc = called_as_backing<&Backing::malloc>,
          .calloc = called_as_backing<&Backing::calloc>,
          .realloc = called_as_backing<&Backing::realloc>,
          .memalign = called_as_backing<&Backing::memalign>,
          .aligned_alloc = called_as_backing<&Backing::aligned_alloc>,
          .posix_memalign = called_as_backing<&Backing::posix_memalign>,
          .free = called_as_backing<&Backing::free>,
          .usable_size = knows_sizes ? next_allocator.usable_size : nullptr,
          .smallest_request = track::BlockMap::spacing};
}

std::optional<snapshot::Unchecked> why_malloc_is_not_ours() {
  constexpr std::array sanitizers{"__asan_init", "__hwasan_init", "__lsan_init", "__msan_init", "__tsan_init"};
  if (std::ranges::any_of(sanitizers, [](const char* name) { return static_cast<bool>(find_definition(name)); })) {
    return snapshot::Unchecked::sanitizer;
  }
  for (const char* name : {"malloc", "free", "calloc", "realloc"}) {
    if (find_definition(name).image != own_image()) return snapshot::Unchecked::own_malloc;
  }
  if (!next_allocator.is_glibc && uses_private_entry_points(next_definition("malloc").image))
    return snapshot::Unchecked::own_malloc;
  return std::nullopt;
}

}  // namespace bt::preload
