// An exit signal goes to the whole process, where it can wake one thread from epoll_wait and be taken by another. Then
// nobody resumes that call. So the copy has none, and signals one thread itself.
#include "runtime/scanning_copy.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <sys/single_threaded.h>
#include <algorithm>
#include <array>
#include <csignal>

#include "os/page_size.hpp"
#include "os/proc.hpp"
#include "os/system_call.hpp"
#include "runtime/runtime.hpp"
#include "snapshot/request.hpp"

namespace bt::runtime {
namespace {

/// Giving the memory back is most of an exit, and the thread that reaps the copy is not to wait for it.
void shed_memory() {
  const auto around = [](os::Address address) {
    const std::size_t margin = 4 * os::page_size();
    return os::Range{address - margin, address + margin};
  };
  std::array kept{own_code, around(os::cpu::thread_pointer()), around(os::address_of(__builtin_frame_address(0))),
                  os::Range{os::Address{1} << os::cpu::address_bits, ~os::Address{0} >> 1}};
  std::ranges::sort(kept, {}, &os::Range::begin);
  os::Address start = 0;
  for (const os::Range range : kept) {
    const os::Address end = os::align_down(range.begin, os::page_size());
    if (start < end) os::call(SYS_madvise, start, end - start, MADV_DONTNEED);
    start = std::max(start, os::align_up(range.end, os::page_size()));
  }
}

/// A sandbox may forbid what that takes.
bool signals_by_itself(const Reaper& reaper) {
  const auto process = static_cast<os::Address>(reaper.process);
  return reaper.thread != 0 && os::sandbox_allows(SYS_getppid, {}) &&
         os::sandbox_allows(SYS_rt_tgsigqueueinfo,
                            {process, static_cast<os::Address>(reaper.thread), snapshot::request_signal});
}

}  // namespace

bool children_share_our_pid_namespace() {
  return os::read_link_in_proc("thread-self/ns/pid_for_children").view() ==
         os::read_link_in_proc("thread-self/ns/pid").view();
}

long start_scanning_copy(const Reaper& reaper) {
  // With neither signal, the next request reaps it.
  const bool needs_exit_signal = reaper.thread != 0 && !signals_by_itself(reaper) && __libc_single_threaded != 0;
  const int exit_signal = needs_exit_signal ? snapshot::request_signal : 0;
  const long copy = os::call(SYS_clone, CLONE_UNTRACED | exit_signal, 0, 0, 0, 0);
  if (copy != 0) return copy;
  // The program's sockets and pipes must close when it closes them.
  os::close_all_but_proc();
  os::call(SYS_prctl, PR_SET_NAME, "backtrack-scan");
  // If memory runs out, the kernel is to kill the copy and not the program.
  os::write_all(os::open_in_proc("self/oom_score_adj", O_WRONLY).descriptor(), "1000");
  return 0;
}

void end_scanning_copy(const Reaper& reaper, bool succeeded) {
  if (signals_by_itself(reaper)) {
    const Reaper to = reaper;
    shed_memory();
    siginfo_t info{};
    info.si_code = SI_QUEUE;
    info.si_value.sival_int = static_cast<int>(to.value);
    if (os::call(SYS_getppid) == to.process &&
        os::call(SYS_rt_tgsigqueueinfo, to.process, to.thread, snapshot::request_signal, &info) == -ESRCH) {
      os::call(SYS_rt_sigqueueinfo, to.process, snapshot::request_signal, &info);
    }
  }
  os::call(SYS_exit_group, succeeded ? 0 : 1);
  __builtin_trap();
}

}  // namespace bt::runtime
