// Every way to set a signal's disposition, and the signal mask. The program is not shown the runtime's changes.
#include <csignal>

#include "preload/interpose.hpp"
#include "runtime/fatal_signals.hpp"
#include "runtime/guard_faults.hpp"

namespace bt::preload {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int);
using SetHandler = Next<Handler(int, Handler)>;

constinit Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit SetHandler next_signal("signal");
constinit SetHandler next_sysv_signal("__sysv_signal");
constinit SetHandler next_sigset("sigset");

using SetMask = Next<int(int, const sigset_t*, sigset_t*)>;
constinit SetMask next_sigprocmask("sigprocmask");
constinit SetMask next_pthread_sigmask("pthread_sigmask");

int set_mask(SetMask& next, int how, const sigset_t* mask, sigset_t* old) {
  if (!has_guard_pages()) return next(how, mask, old);
  // Programs pass one set for both.
  const sigset_t given = mask != nullptr ? *mask : sigset_t{};
  const int result = next(how, mask, old);
  if (result == 0) review_signal_mask(how, mask != nullptr ? &given : nullptr, old);
  return result;
}

Handler set_handler(SetHandler& next, int number, Handler handler) {
  Action old{};
  old.sa_handler = next(number, handler);
  if (old.sa_handler == SIG_ERR) return SIG_ERR;
  hide_our_handler(number, old);
  review_change(number);
  return old.sa_handler;
}

}  // namespace

extern "C" {

BT_EXPORT int sigaction(int number, const Action* action, Action* old) noexcept {
  Action opened{};
  if (action != nullptr && has_guard_pages()) action = &(opened = *action);
  const bool seemed_to_block = open_faults_in_handler(number, action != nullptr ? &opened : nullptr);
  const int result = next_sigaction(number, action, old);
  if (result != 0) return result;
  if (old != nullptr) hide_our_handler(number, *old);
  if (old != nullptr && seemed_to_block) sigaddset(&old->sa_mask, SIGSEGV);
  if (action != nullptr) review_change(number);
  return 0;
}

BT_EXPORT int sigprocmask(int how, const sigset_t* mask, sigset_t* old) noexcept {
  return set_mask(next_sigprocmask, how, mask, old);
}
BT_EXPORT int pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) noexcept {
  return set_mask(next_pthread_sigmask, how, mask, old);
}

BT_EXPORT Handler signal(int number, Handler handler) noexcept { return set_handler(next_signal, number, handler); }
BT_EXPORT Handler sigset(int number, Handler handler) noexcept { return set_handler(next_sigset, number, handler); }
BT_EXPORT Handler sysv_signal(int number, Handler handler) noexcept {
  return set_handler(next_sysv_signal, number, handler);
}
BT_EXPORT [[gnu::alias("signal")]] Handler bsd_signal(int, Handler) noexcept;
BT_EXPORT [[gnu::alias("sysv_signal")]] Handler __sysv_signal(int, Handler) noexcept;

}  // extern "C"

}  // namespace bt::preload
