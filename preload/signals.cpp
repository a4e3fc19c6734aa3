// Every way to set a signal's disposition. The program is not shown the runtime's handlers.
#include <csignal>

#include "preload/interpose.hpp"
#include "runtime/fatal_signals.hpp"

namespace bt::preload {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int);
using SetHandler = Next<Handler(int, Handler)>;

constinit Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit SetHandler next_signal("signal");
constinit SetHandler next_sysv_signal("__sysv_signal");
constinit SetHandler next_sigset("sigset");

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
  const int result = next_sigaction(number, action, old);
  if (result != 0) return result;
  if (old != nullptr) hide_our_handler(number, *old);
  if (action != nullptr) review_change(number);
  return 0;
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
