#include <doctest/doctest.h>

#include <csignal>

#include "library/programs.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

Outcome crash(const std::string& way, const std::string& setting = "BACKTRACK_TRACE") {
  return run({.arguments = {library_program("crashes"), way}, .environment = {setting}});
}

void check_crash(const std::string& way, int signal, const std::string& heading, const std::string& function) {
  const Outcome outcome = crash(way);
  INFO(way, ": ", outcome.err);
  CHECK(outcome.signal == signal);
  CHECK(contains(outcome.err, heading));
  CHECK(contains(outcome.err, " " + function + " at crashes.cpp:"));
  CHECK_FALSE(contains(outcome.err, "BuildId"));
  CHECK(outcome.err.find(" main at ") == outcome.err.rfind(" main at "));
}

}  // namespace

TEST_CASE("each way of dying prints one resolved trace, and keeps its signal") {
  check_crash("null", SIGSEGV, "Fatal signal: SIGSEGV at address 0x8\n    #0 ", "write_to_null");
  check_crash("call", SIGSEGV, "SIGSEGV at address 0x0\n", "call_null");
  check_crash("divide", SIGFPE, "Fatal signal: SIGFPE\n    #0 ", "divide");
  check_crash("assert", SIGABRT, "Assertion `zero == 1' failed", "fail_assert");
  check_crash("our-assert", SIGABRT, ": assertion failed: zero == 1: zero is 0\n    #0 ", "fail_our_assert");
  check_crash("terminate", SIGABRT, "std::terminate was called\n", "main");
  check_crash("uncaught", SIGABRT, "for std::logic_error: outer\nCaused by backtrack::TracedError: inner\n",
              "throw_nested");
  check_crash("overflow", SIGSEGV, "... cut here\n", "overflow");
  check_crash("thread-overflow", SIGSEGV, " more times\n", "overflow");
}

TEST_CASE("an earlier handler still gets the fault") {
  const Outcome outcome = crash("chained");
  CHECK(outcome.status == 42);
  CHECK(contains(outcome.err, "write_to_null"));
}

TEST_CASE("a crash with malloc's lock held gives a raw trace, which symbolize resolves") {
  const Outcome outcome = crash("in-malloc");
  CHECK(outcome.signal == SIGABRT);
  CHECK(contains(outcome.err, "(" + library_program("crashes") + "+0x"));
  CHECK(contains(run({.arguments = {backtrack_path(), "symbolize"}, .input = outcome.err}).out, "abort_inside_malloc"));
}

TEST_CASE("a program whose file was deleted still has its names") {
  const TempDir directory;
  std::filesystem::copy(library_program("crashes"), directory / "copy");
  CHECK(contains(run({.arguments = {directory / "copy", "replaced"}}).err, "#0 write_to_null at crashes.cpp:"));
}

TEST_CASE("under the checker, a crash is told by both") {
  const Outcome outcome = run({.arguments = {backtrack_path(), "run", library_program("crashes"), "null"}});
  CHECK(outcome.status == 128 + SIGSEGV);
  CHECK(contains(outcome.err, "#0 write_to_null at crashes.cpp:"));
  CHECK(contains(outcome.err, "no leaks, no bad frees"));
  CHECK_FALSE(contains(outcome.err, "not checked"));
}

TEST_CASE("abort_on_bad_free prints the report, and no second trace") {
  const Outcome outcome = crash("bad-free");
  CHECK(outcome.signal == SIGABRT);
  CHECK(contains(outcome.err, "a block of 77 B (the program was stopped here)"));
  CHECK(contains(outcome.err, "first freed"));
  CHECK_FALSE(contains(outcome.err, "Fatal signal"));
}

TEST_CASE("BACKTRACK_TRACE turns an exception's trace on, and chooses the style") {
  for (const char* off : {"BACKTRACK_TRACE", "BACKTRACK_TRACE=", "BACKTRACK_TRACE=0"}) {
    CHECK(contains(crash("uncaught", off).err, "inner\n(set BACKTRACK_TRACE=1 for a trace)\n"));
  }
  CHECK(contains(crash("uncaught", "BACKTRACK_TRACE=1").err, "inner\n    #0 throw_inner at crashes.cpp:"));
  CHECK(contains(crash("uncaught", "BACKTRACK_TRACE=full").err, "inner\n    #0 throw_inner() at /"));
}

}  // namespace bt::test
