#include "capture/stack_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "os/glibc/loader.hpp"
#include "os/page_size.hpp"
#include "os/probe.hpp"
#include "os/system_call.hpp"

namespace bt::capture {
namespace {

using os::Address;
using os::is_readable;
using os::page_size;
using os::Range;
using os::glibc::main_stack_top;

/// Set once the search down from the thread's control block has met a page that cannot be read: the guard.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool guard_found = false;

/// The kernel places nothing else within the size limit of the main stack.
Range main_stack() {
  static constinit std::atomic<std::size_t> size = 0;
  if (size == 0) {
    rlimit limit{.rlim_cur = page_size()};
    os::call(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit);
    size = std::min<std::size_t>(limit.rlim_cur, 1 << 30);
  }
  return {main_stack_top() - size, main_stack_top()};
}

/// A signal handler may read it between any two stores, and finds it empty or right.
void set_known_stack(Range stack) {
  known_stack.end = 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  known_stack.begin = stack.begin;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  known_stack.end = stack.end;
}

/// A thread's stack lies just below its control block. The main thread's block is elsewhere.
bool extend_thread_stack_to(Address sp) {
  constexpr std::size_t largest_stack = 1 << 30;
  const Address top = os::cpu::thread_pointer();
  if (guard_found || top - sp > largest_stack) return false;
  if (known_stack.end != top) {
    guard_found = os::thread_id() == os::process_id() && known_stack.end != 0;
    if (guard_found) return false;
    set_known_stack({os::align_down(top, page_size()), top});
  }
  while (sp < known_stack.begin && !guard_found) {
    guard_found = !is_readable(known_stack.begin - page_size());
    if (!guard_found) known_stack.begin -= page_size();
  }
  return known_stack.contains(sp);
}

}  // namespace

Range StackMemory::find_stack(Address sp) {
  const Address page = os::align_down(sp, page_size());
  if (main_stack().contains(sp)) {
    set_known_stack({page, main_stack_top()});
    return known_stack;
  }
  // A caller's stack pointer is just above a return address, which may be the last word of a page.
  const Address written = os::align_down(sp - 1, page_size());
  return extend_thread_stack_to(sp) ? known_stack : Range{written, written + page_size()};
}

bool StackMemory::probe(Range range) {
  const Range pages{os::align_down(range.begin, page_size()), os::align_up(range.end, page_size())};
  if (pages.empty()) return false;
  for (Address page = pages.begin; page != pages.end; page += page_size()) {
    if (!readable_.contains(page) && !is_readable(page)) return false;
  }
  const bool follows_on = readable_.begin <= pages.begin && pages.begin <= readable_.end;
  readable_ = {follows_on ? readable_.begin : pages.begin, pages.end};
  return true;
}

}  // namespace bt::capture
