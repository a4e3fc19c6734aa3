// Traces for a program that is about to die. They are printed whatever BACKTRACK_TRACE says; `full` sets their style.
#pragma once

#include <backtrack/export.hpp>
#include <string_view>

namespace backtrack {

/// Makes a failed `assert`, std::terminate and fatal signals print a resolved trace to stderr. The earlier handler or
/// the default action then takes over, so statuses and core dumps stay as they were.
///
/// A stack overflow can be reported only on a thread that has an alternate signal stack. Each thread that calls this
/// gets one, unless it has one; the handlers are installed once.
BACKTRACK_API void install_crash_handlers();

namespace detail {

[[noreturn]] BACKTRACK_API void fail_assertion(const char* condition, const char* file, unsigned line,
                                               std::string_view message = {}) noexcept;

}  // namespace detail
}  // namespace backtrack

/// If the condition is false, prints it with the optional message and a trace, and aborts. NDEBUG does not turn it off.
/// The message is evaluated only on failure.
#define BACKTRACK_ASSERT(condition, ...)                \
  (__builtin_expect(static_cast<bool>(condition), true) \
       ? void()                                         \
       : ::backtrack::detail::fail_assertion(#condition, __FILE__, __LINE__, {__VA_ARGS__}))
