#include "runtime/fatal_signals.hpp"

#include <array>
#include <atomic>
#include <csignal>

#include "capture/stack_memory.hpp"
#include "capture/walk.hpp"
#include "os/glibc/exports.hpp"
#include "os/glibc/frames.hpp"
#include "runtime/checks.hpp"
#include "runtime/guard_faults.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

using Action = struct sigaction;

constexpr std::array fatal_signals{SIGHUP,  SIGINT,  SIGQUIT,   SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                                   SIGFPE,  SIGUSR1, SIGSEGV,   SIGUSR2, SIGPIPE, SIGALRM, SIGTERM,
                                   SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSYS};

constinit glibc::Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit std::atomic<bool> watching = false;
/// What the program would see, for each signal that has a handler of ours.
constinit std::array<Action, SIGSYS + 1> believed{};

Action& belief_about(int number) { return believed[static_cast<std::size_t>(number)]; }

capture::StackId record_crash(const siginfo_t& info, const ucontext_t& context) {
  std::array<os::Address, 64> frames{};
  const capture::Walked walked = capture::walk_interrupted(info, context, frames);
  const capture::Stack* stack =
      tracker->recorder().record(std::span(frames).first(walked.count), walked.truncated, track::fault_tag);
  return stack != nullptr ? stack->id : capture::StackId::none;
}

std::optional<snapshot::Junk> junk_behind_crash(const siginfo_t& info, const ucontext_t& context) {
  std::optional<snapshot::Junk> junk;
  if (info.si_signo != SIGSEGV && info.si_signo != SIGBUS) return junk;
  capture::StackMemory memory;
  os::cpu::for_each_wild_pointer(
      info, context, [&](os::Address address) { return memory.read(address); },
      [&](os::Address pointer) { junk = junk ? junk : snapshot::junk_in(pointer); });
  return junk;
}

void check_at_death(const siginfo_t& info, const ucontext_t& context) {
  ensure_started();
  if (!watching || process.is_borrowed()) return;
  check_at_end(scan::Thread::interrupted(context), {.signal = static_cast<std::uint32_t>(info.si_signo),
                                                    .crash = record_crash(info, context),
                                                    .junk_pointer = junk_behind_crash(info, context),
                                                    .is_final = true});
}

void on_fatal_signal(int number, siginfo_t* info, void* erased_context) {
  auto& context = *static_cast<ucontext_t*>(erased_context);
  if (handle_guard_fault(*info, context)) return;
  check_at_death(*info, context);
  // The same signal comes again as this handler returns. So a core dump has the registers and the cause of the first.
  os::set_signal_action(number, {});
  const os::SignalSet all_others = os::all_signals & ~os::signal_bit(number);
  if (os::process_id() != 1) std::memcpy(&context.uc_sigmask, &all_others, sizeof all_others);
  os::resend_signal(number, info);
}

void stand_in_for_default(int number) {
  Action ours{};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&ours.sa_mask);
  next_sigaction(number, &ours, nullptr);
}

bool guards_need(int number) { return number == SIGSEGV && has_guard_pages(); }

bool resets_itself(const Action& action) { return (static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0; }

bool was_raised_by_abort(const ucontext_t& context) {
  capture::Cursor cursor(os::cpu::Registers::interrupted(context), capture::StackMemory());
  for (int i = 0; i < glibc::frames_below_abort && cursor.step() == capture::Step::moved; ++i) {
    if (cursor.function_left() == os::address_of(glibc::next_definition("abort").address())) return true;
  }
  return false;
}

/// Stands in for a handler of the program's after which the default would come back unseen: by the kernel's doing if it
/// has SA_RESETHAND, and by abort's if it returns. And for one that must not get the faults of guard pages.
void on_handled_signal(int number, siginfo_t* info, void* erased_context) {
  const auto& context = *static_cast<ucontext_t*>(erased_context);
  Action& belief = belief_about(number);
  const auto handler = belief.sa_sigaction;
  const bool is_ignored = belief.sa_handler == SIG_IGN;  // A fault cannot be.
  if (handler == nullptr || (is_ignored && info->si_code > 0)) return on_fatal_signal(number, info, erased_context);
  if (is_ignored || handle_guard_fault(*info, context)) return;
  if (resets_itself(belief)) {
    belief.sa_sigaction = nullptr;
    stand_in_for_default(number);
  }
  handler(number, info, erased_context);
  if (number == SIGABRT && was_raised_by_abort(context)) check_at_death(*info, context);
}

bool is_ours(const Action& action) {
  return action.sa_sigaction == on_fatal_signal || action.sa_sigaction == on_handled_signal;
}

/// Looks at the disposition that `number` has now, and stands in for it if it can end in death.
void review(int number) {
  Action action{};
  if (next_sigaction(number, nullptr, &action) != 0 || is_ours(action)) return;
  if (action.sa_handler == SIG_IGN && !guards_need(number)) return;
  if (action.sa_handler == SIG_DFL) {
    belief_about(number) = action;
    stand_in_for_default(number);
  } else if (resets_itself(action) || number == SIGABRT || guards_need(number)) {
    belief_about(number) = action;
    action.sa_sigaction = on_handled_signal;
    action.sa_flags = static_cast<int>(static_cast<unsigned>(action.sa_flags) & ~SA_RESETHAND) | SA_SIGINFO;
    next_sigaction(number, &action, nullptr);
  }
}

}  // namespace

void review_change(int number) {
  const bool is_fatal = std::ranges::find(fatal_signals, number) != fatal_signals.end();
  if (((is_fatal && watching) || guards_need(number)) && !process.is_borrowed()) review(number);
}

void hide_our_handler(int number, Action& action) {
  if (is_ours(action)) action = belief_about(number);
}

void watch_fatal_signals() {
  // The kernel drops signals for the first process of a namespace unless it has a handler for them.
  watching = process.pid != 1;
  for (const int number : fatal_signals) {
    if (watching || guards_need(number)) review(number);
  }
}

void stop_watching_fatal_signals() {
  watching = false;
  for (const int number : fatal_signals) {
    Action action{};
    if (!guards_need(number) && next_sigaction(number, nullptr, &action) == 0 && is_ours(action))
      next_sigaction(number, &belief_about(number), nullptr);
  }
}

}  // namespace bt::runtime
