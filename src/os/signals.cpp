#include "os/signals.hpp"

#include "os/system_call.hpp"

namespace bt::os {

SignalAction handled_by(SignalHandler handler, unsigned long flags, SignalSet mask) {
  constexpr unsigned long has_restorer = 0x04000000;
  return {
      .handler = handler, .flags = flags | SA_SIGINFO | has_restorer, .restorer = bt_return_from_signal, .mask = mask};
}

SignalAction signal_action(int number) {
  SignalAction action;
  call(SYS_rt_sigaction, number, nullptr, &action, sizeof(SignalSet));
  return action;
}

SignalAction set_signal_action(int number, const SignalAction& action) {
  SignalAction previous;
  call(SYS_rt_sigaction, number, &action, &previous, sizeof(SignalSet));
  return previous;
}

void resend_signal(int number, const siginfo_t* info) {
  if (call(SYS_rt_tgsigqueueinfo, process_id(), thread_id(), number, info) != 0)
    call(SYS_tgkill, process_id(), thread_id(), number);
}

stack_t signal_stack() {
  stack_t stack{.ss_flags = SS_DISABLE};
  call(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

SignalMask::SignalMask(SignalSet blocked)
    : changed_(call(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, &previous_, sizeof(SignalSet)) == 0) {}

SignalMask::~SignalMask() {
  if (changed_) call(SYS_rt_sigprocmask, SIG_SETMASK, &previous_, nullptr, sizeof(SignalSet));
}

}  // namespace bt::os
