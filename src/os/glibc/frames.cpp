#include "os/glibc/frames.hpp"

#include <dlfcn.h>
#include <ucontext.h>

#include <array>
#include <atomic>

#include "os/cpu.hpp"
#include "os/glibc/assumptions.hpp"
#include "os/glibc/loader.hpp"

namespace bt::os::glibc {
namespace {

/// It is not exported, so make a context and look.
[[gnu::noinline]] Address find_context_bottom() {
  std::array<Address, 16> stack{};
  ucontext_t context{};
  context.uc_stack = {.ss_sp = stack.data(), .ss_size = sizeof stack};
  makecontext(&context, [] {}, 0);
  return cpu::bottom_return_address(context);
}

}  // namespace

bool is_context_bottom(Address pc) {
  static constinit std::atomic<Address> bottom = 0;
  if (bottom.load(std::memory_order_relaxed) == 0) bottom = find_context_bottom();
  return pc == bottom.load(std::memory_order_relaxed);
}

std::optional<long> cancellable_call_number(Address pc, Address sp) {
  constexpr unsigned first_with_stub = 41;
  dl_find_object found;
  if (!is_at_least(first_with_stub) || _dl_find_object(pointer_to(pc), &found) != 0) return std::nullopt;
  return found.dlfo_link_map == libc_image() ? cpu::constant_seventh_argument(pc, sp) : std::nullopt;
}

}  // namespace bt::os::glibc
