#include "runtime/guard_faults.hpp"

#include <cstring>

#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

constexpr os::SignalSet faults = os::signal_bit(SIGSEGV);

[[gnu::tls_model("initial-exec")]] constinit thread_local bool seems_blocked_here = false;
constinit std::atomic<os::SignalSet> handlers_that_seem_to_block = 0;

/// Returns whether it was blocked.
bool unblock_faults() {
  os::SignalSet before = 0;
  os::call(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, &before, sizeof faults);
  return (before & faults) != 0;
}

}  // namespace

bool has_guard_pages() { return tracker->is_guarding(); }

bool handle_guard_fault(const siginfo_t& info, const ucontext_t& context) {
  if (!has_guard_pages() || info.si_signo != SIGSEGV || !tracker->heap().is_guarded(os::address_of(info.si_addr)))
    return false;
  ensure_started();
  // The program's callback may run from here, and fault in its turn.
  os::SignalSet interrupted = 0;
  std::memcpy(&interrupted, &context.uc_sigmask, sizeof interrupted);
  const os::SignalMask mask(interrupted);
  return tracker->handle_fault(info, context);
}

void review_signal_mask(int how, const sigset_t* given, sigset_t* old) {
  if (!has_guard_pages()) return;
  const bool names_faults = given != nullptr && sigismember(given, SIGSEGV) == 1;
  if (old != nullptr && seems_blocked_here) sigaddset(old, SIGSEGV);
  if (names_faults && how != SIG_UNBLOCK) unblock_faults();
  if (given != nullptr && (names_faults || how == SIG_SETMASK)) seems_blocked_here = names_faults && how != SIG_UNBLOCK;
}

bool seems_to_block_faults() { return seems_blocked_here; }

void open_faults_in_new_thread(bool seems_blocked) {
  if (has_guard_pages()) seems_blocked_here = unblock_faults() || seems_blocked;
}

bool open_faults_in_handler(int number, struct sigaction* action) {
  if (!has_guard_pages() || number < 1 || number >= NSIG || number == SIGSEGV || process.is_borrowed()) return false;
  const os::SignalSet bit = os::signal_bit(number);
  if (action == nullptr) return (handlers_that_seem_to_block & bit) != 0;
  const bool blocks = sigismember(&action->sa_mask, SIGSEGV) == 1;
  sigdelset(&action->sa_mask, SIGSEGV);
  return ((blocks ? handlers_that_seem_to_block.fetch_or(bit) : handlers_that_seem_to_block.fetch_and(~bit)) & bit) !=
         0;
}

}  // namespace bt::runtime
