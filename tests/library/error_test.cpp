#include <doctest/doctest.h>

#include <type_traits>

#include "library/helpers.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

using backtrack::ErrorTrace;
using backtrack::TraceStatus;

static_assert(std::is_nothrow_copy_constructible_v<backtrack::TracedError>);

void throw_traced() { throw backtrack::TracedError("root", ErrorTrace::force_capture()); }

std::exception_ptr nest(void (*cause)(), const auto& outer) {
  try {
    try {
      cause();
    } catch (...) {
      std::throw_with_nested(outer);
    }
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace

struct Unusual {};

TEST_CASE("a forced trace is captured, or says that it cannot be") {
  const ErrorTrace trace = ErrorTrace::force_capture();
  CHECK(trace.status() == TraceStatus::captured);
  CHECK(backtrack::resolve(trace.frames()).locations.at(0).line == __LINE__ - 2);
  CHECK(ErrorTrace::force_capture(1).frames()[0] == trace.frames()[1]);

  const ErrorTrace unsupported = ErrorTrace::force_capture(0, backtrack::Unwinder::instrumented);
  CHECK(unsupported.status() == TraceStatus::unsupported);
  CHECK(backtrack::to_string(unsupported) == "(no trace could be captured)\n");
  CHECK(ErrorTrace().status() == TraceStatus::disabled);
  CHECK(ErrorTrace().frames().empty());
}

TEST_CASE("an exception is printed with its causes and their traces") {
  const std::string text = backtrack::to_string(nest(throw_traced, std::logic_error("two\nlines")), "| ");
  CHECK(text.starts_with("| std::logic_error: two\\x0alines\n| Caused by backtrack::TracedError: root\n|     #0 "));
  CHECK(contains(text, "throw_traced"));
}

TEST_CASE("exceptions of any type are named") {
  CHECK(backtrack::to_string(nest([] { throw 7; }, Unusual())) == "bt::test::Unusual\nCaused by int\n");
  CHECK(backtrack::to_string(std::exception_ptr()).empty());
}

TEST_CASE("a disabled trace says once how to get one") {
  const auto cause = [] { throw backtrack::TracedError("inner", {}); };
  CHECK(
      backtrack::to_string(nest(cause, backtrack::TracedError("outer", {}))) ==
      "backtrack::TracedError: outer\nCaused by backtrack::TracedError: inner\n(set BACKTRACK_TRACE=1 for a trace)\n");
}

}  // namespace bt::test
