// Signals as the kernel has them. glibc's wrappers hide the two that it keeps for itself, and we need one of those.
#pragma once

#include <csignal>
#include <cstdint>

namespace bt::os {

using SignalSet = std::uint64_t;
inline constexpr SignalSet all_signals = ~SignalSet{0};
constexpr SignalSet signal_bit(int number) { return SignalSet{1} << (number - 1); }

using SignalHandler = void (*)(int, siginfo_t*, void*);

/// The kernel's `struct sigaction`.
struct SignalAction {
  SignalHandler handler = nullptr;  ///< Null is SIG_DFL.
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  SignalSet mask = 0;
};

/// An action that calls `handler` with the signals of `mask` blocked.
SignalAction handled_by(SignalHandler handler, unsigned long flags, SignalSet mask = all_signals);

SignalAction signal_action(int number);
/// Returns the action that it replaces.
SignalAction set_signal_action(int number, const SignalAction& action);

/// To the calling thread, with the same cause if the kernel allows that.
void resend_signal(int number, const siginfo_t* info);

/// The calling thread's alternate signal stack.
stack_t signal_stack();

/// Gives the calling thread another signal mask for a while.
class SignalMask {
 public:
  explicit SignalMask(SignalSet blocked = all_signals);
  SignalMask(const SignalMask&) = delete;
  ~SignalMask();

 private:
  SignalSet previous_ = 0;
  bool changed_;
};

}  // namespace bt::os
