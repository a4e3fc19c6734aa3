#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <backtrack/crash.hpp>
#include <backtrack/error.hpp>
#include <csignal>
#include <cstring>
#include <exception>
#include <mutex>

#include "capture/walk.hpp"
#include "library/capture_above.hpp"
#include "library/crash_printer.hpp"
#include "library/output.hpp"
#include "os/mutex.hpp"
#include "os/page_size.hpp"
#include "os/text.hpp"

namespace bt::library {
namespace {

using Action = struct sigaction;

constexpr std::size_t crash_depth = 128;
constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

constinit std::array<Action, SIGSYS + 1> earlier_actions{};
constinit std::terminate_handler earlier_terminate = nullptr;
/// Threads that crash together print in turn.
constinit os::Mutex printing;

Action& earlier_action(int number) { return earlier_actions[static_cast<std::size_t>(number)]; }

os::Text heading_for(const siginfo_t& info) {
  os::Text heading{"Fatal signal: SIG", sigabbrev_np(info.si_signo)};
  if (info.si_code > 0 && info.si_code != SI_KERNEL && (info.si_signo == SIGSEGV || info.si_signo == SIGBUS)) {
    heading.append({" at address 0x", os::Digits(os::address_of(info.si_addr), 16)});
  }
  heading.append({"\n"});
  return heading;
}

void on_fatal_signal(int number, siginfo_t* info, void* context) {
  const os::Lock turn(printing);
  if (number != SIGABRT || !take_quiet_abort()) {
    std::array<os::Address, crash_depth> frames{};
    const capture::Walked walked = capture::walk_interrupted(*info, *static_cast<ucontext_t*>(context), frames);
    print_crash(heading_for(*info), std::span(frames).first(walked.count), walked.truncated);
  }
  // The same signal comes again as this handler returns. So whoever is next sees the registers and cause of the first.
  sigaction(number, &earlier_action(number), nullptr);
  os::resend_signal(number, info);
}

/// The stack of an exception that nobody catches is not unwound, so the abort's trace shows where it was thrown.
[[noreturn]] void on_terminate() {
  try {
    const std::exception_ptr error = std::current_exception();
    print_text(error ? "std::terminate was called for " + backtrack::to_string(error) : "std::terminate was called\n");
  } catch (const std::bad_alloc&) {
    print_text("std::terminate was called, with no memory left to say why\n");
  }
  // The default one would only say the same again.
  if (earlier_terminate != __gnu_cxx::__verbose_terminate_handler) earlier_terminate();
  std::abort();
}

void install_once() {
  requested_style();  // The environment may be damaged later.
  earlier_terminate = std::set_terminate(on_terminate);
  Action ours{};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  for (const int number : fatal_signals) sigaction(number, &ours, &earlier_action(number));
}

/// An alternate signal stack above a guard page, for as long as its thread lives.
class SignalStack {
 public:
  SignalStack() {
    if ((os::signal_stack().ss_flags & SS_DISABLE) == 0) return;
    void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    stack_ = {.ss_sp = pages, .ss_size = size};
    mprotect(pages, os::page_size(), PROT_NONE);
    sigaltstack(&stack_, nullptr);
  }
  SignalStack(const SignalStack&) = delete;

  ~SignalStack() {
    // The main thread's is still wanted by the destructors of globals.
    if (stack_.ss_sp == nullptr || os::thread_id() == os::process_id()) return;
    const stack_t none{.ss_flags = SS_DISABLE};
    if (os::signal_stack().ss_sp != stack_.ss_sp || sigaltstack(&none, nullptr) == 0) munmap(stack_.ss_sp, size);
  }

 private:
  static constexpr std::size_t size = 256 << 10;
  stack_t stack_{};
};

}  // namespace
}  // namespace bt::library

namespace backtrack {

void install_crash_handlers() {
  static constinit std::once_flag once;
  std::call_once(once, bt::library::install_once);
  thread_local const bt::library::SignalStack stack;
}

[[gnu::noinline]] void detail::fail_assertion(const char* condition, const char* file, unsigned line,
                                              std::string_view message) noexcept {
  using namespace bt;
  const auto trace = library::trace_above<library::crash_depth>(own_frame(), Unwinder::fast);
  library::print_crash(os::Text{file, ":", os::Digits(line), ": assertion failed: ", condition,
                                message.empty() ? "" : ": ", message, "\n"},
                       trace, trace.truncated);
  library::abort_quietly();
}

}  // namespace backtrack
