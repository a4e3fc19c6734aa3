// Failing one test for its leaks, bad frees and heap errors. Header-only: link the target backtrack::malloc, or run the
// tests under `backtrack run`. doctest.hpp and gtest.hpp do this for every test of a program.
#pragma once

#include <backtrack/runtime.h>

#include <backtrack/detail/cpu.hpp>
#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <utility>

namespace backtrack {
namespace detail {

/// gcc's sanitizers, if linked statically, export no name by which they could be known at run time.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

/// A scan takes any word of a live frame for a pointer, even a word that the frame has not written yet. So the frames
/// of a check must not lie where those of the test left their pointers. They need far less than this.
inline constexpr std::size_t check_stack_size = 4096;

/// Looked up once, and ahead of the check: the call would lay frames of its own over the test's. valgrind takes a write
/// below the stack pointer for an error.
inline const bool is_tracked = backtrack_is_active() != 0;

[[gnu::always_inline, gnu::no_instrument_function]] inline void wipe_stack_for_check() {
  if (is_tracked) wipe_dead_stack(check_stack_size);
}

/// Runs `work` in frames that lie below that much zeroed stack.
[[gnu::noinline, gnu::no_instrument_function]] inline void run_below_zeroes(const std::function<void()>* work) {
  char zeroes[check_stack_size];
  std::memset(zeroes, 0, sizeof zeroes);
  // The compiler must neither drop the zeroes, nor know which function to inline beside them.
  asm volatile("" : "+r"(work) : "r"(zeroes) : "memory");
  (*work)();
  asm volatile("" : : "r"(zeroes) : "memory");
}

}  // namespace detail

/// When it ends, checks whether blocks that any thread allocated during its life are leaked. Older ones do not count.
/// The bad frees and heap errors of that time do.
///
/// Any word in the frame of the function that it ends in, or of that function's callers, can keep a block alive, even
/// a variable that is out of scope. So have the code under test in functions that return first, or use `find_leaks`.
class LeakScope {
 public:
  /// `fail` is given the report if there are findings, or the reason if they could not be looked for. It must not
  /// throw. Under a sanitizer or valgrind it is not called.
  explicit LeakScope(std::function<void(const std::string& message)> fail)
      : fail_(std::move(fail)), mark_(backtrack_mark()) {}
  LeakScope(const LeakScope&) = delete;
  LeakScope& operator=(const LeakScope&) = delete;

  [[gnu::always_inline, gnu::no_instrument_function]] ~LeakScope() {
    detail::wipe_stack_for_check();
    check();
    asm volatile("");
  }

 private:
  [[gnu::noinline]] void check() const {
    if (!backtrack_is_active()) {
      if (detail::is_sanitized || backtrack_has_stepped_aside()) return;
      fail_("Leaks were not checked: link the target backtrack::malloc, or run this under `backtrack run`.");
      return;
    }
    std::string report;
    const auto receive = [](const char* text, void* into) { *static_cast<std::string*>(into) = text; };
    const std::size_t found = backtrack_describe_findings_since(mark_, receive, &report);
    if (found == BACKTRACK_NOT_CHECKED) report.insert(0, "Leaks were not checked: a scan was not possible.\n");
    if (found != 0) fail_(report);
  }

  std::function<void(const std::string&)> fail_;
  backtrack_epoch mark_;
};

/// Runs `body` in a LeakScope, and returns the scope's message: empty only if it was checked and nothing was found, or
/// if another checker has taken over.
/// If `body` throws, so does this.
[[nodiscard]] inline std::string find_leaks(const std::function<void()>& body) {
  std::string message;
  {
    const LeakScope scope([&message](const std::string& text) { message = text; });
    detail::run_below_zeroes(&body);
  }
  return message;
}

}  // namespace backtrack
