#include <doctest/doctest.h>

#include "library/programs.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

/// What is printed from `title` up to the next `boundary`.
std::string section(const std::string& text, const std::string& title, const std::string& boundary) {
  const std::size_t start = text.find(title);
  return start == std::string::npos ? "" : text.substr(start, text.find(boundary, start) - start);
}

std::string one_leak(int size) { return "1 leak (" + std::to_string(size) + " B in 1 block)"; }

void check_doctest_verdicts(const std::string& out) {
  INFO(out);
  const auto of_test = [&](const std::string& name) { return section(out, "TEST CASE:  " + name, "====="); };
  CHECK(contains(of_test("leaks by malloc"), one_leak(101)));
  CHECK(contains(of_test("leaks by malloc"), "with_doctest.cpp:9"));
  CHECK(contains(of_test("leaks by new"), one_leak(102)));
  CHECK(contains(of_test("leaks and litters"), one_leak(103)));
  CHECK(contains(of_test("leaks in a subcase"), one_leak(104)));
  CHECK(contains(section(out, "scope: ", "====="), one_leak(107)));
  CHECK(contains(out, " 4 passed | 5 failed"));
  CHECK_FALSE(contains(out, "doctest::Context::run"));
}

}  // namespace

TEST_CASE("doctest's listener fails just the test cases that leak") {
  for (const std::string build : builds) {
    INFO(build);
    const Outcome outcome = run({.arguments = {library_program("built/doctest-" + build)}});
    CHECK(outcome.status == 1);
    check_doctest_verdicts(outcome.out);
  }
}

TEST_CASE("GoogleTest's listener fails just the tests that leak or err, and death tests pass") {
  for (const std::string build : builds) {
    const Outcome outcome = run({.arguments = {library_program("built/gtest-" + build)}});
    INFO(build, outcome.out);
    const auto of_test = [&](const std::string& name) { return section(outcome.out, " ] " + name, "[ RUN"); };
    CHECK(outcome.status == 1);
    CHECK(contains(of_test("Leaks.ByMalloc"), one_leak(101)));
    CHECK(contains(of_test("Leaks.AndLitters"), one_leak(103)));
    CHECK(contains(of_test("Fixture.LeaksAtItsEnd"), one_leak(104)));
    CHECK(contains(of_test("Errs.FreesTwice"), "no leaks, 1 bad free."));
    CHECK(contains(of_test("Errs.OverflowsABlockThatItKeeps"), "no leaks, no bad frees, 1 heap error."));
    CHECK(contains(outcome.out, "[  PASSED  ] 4 tests."));
    CHECK(contains(outcome.out, " 5 FAILED TESTS"));
    CHECK_FALSE(contains(outcome.out, "RunAllTests"));
  }
}

TEST_CASE("clean tests exit 0, and a leak that is no test's still turns that into 23") {
  const std::string gtest = library_program("built/gtest-g++-O2");
  CHECK(run({.arguments = {gtest, "--gtest_filter=Clean.AfterALeak:Clean.Dies"}}).status == 0);
  CHECK(run({.arguments = {gtest, "--gtest_filter=Clean.*"}}).status == 23);
  CHECK(run({.arguments = {library_program("built/doctest-g++-O2"), "-tc=is clean*"}}).status == 0);
}

TEST_CASE("the report at exit reaches a pipe after a death test has captured standard error") {
  const std::string script = "\"$0\" --gtest_filter=Clean.Dies 2>&1 | tail -n 1";
  CHECK(contains(run({{"sh", "-c", script, library_program("built/gtest-g++-O2")}}).out, "backtrack: no leaks"));
}

TEST_CASE("under AddressSanitizer and valgrind the listener steps aside, with one sentence") {
  using Words = std::vector<std::string>;
  for (Words command : {Words{library_program("built/gtest-asan")},
                        Words{"valgrind", "-q", "--error-exitcode=9", library_program("built/gtest-g++-O2")}}) {
    command.emplace_back("--gtest_filter=Clean.AfterALeak:Clean.KeepsABlock");
    const Outcome outcome = run({command});
    INFO(outcome.out, outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.err.starts_with("backtrack: process "));
    CHECK(outcome.err.find('\n') + 1 == outcome.err.size());
  }
}

TEST_CASE("with no runtime behind it, a scope fails; under `backtrack run` it works") {
  const std::string alone = library_program("built/doctest-alone");
  const Outcome outcome = run({.arguments = {alone}});
  CHECK(contains(outcome.out, " 0 passed |  9 failed"));
  CHECK(contains(outcome.out, "Leaks were not checked: link the target backtrack::malloc"));
  check_doctest_verdicts(run({.arguments = {backtrack_path(), "run", alone}}).out);
}

}  // namespace bt::test
