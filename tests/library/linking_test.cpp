#include <doctest/doctest.h>

#include <sstream>

#include "library/programs.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

const char* const library_path = BACKTRACK_BUILD_DIR "/lib/libbacktrack.so";

}  // namespace

TEST_CASE("linking the library, and using mimalloc and libunwind, changes nobody's malloc, new or exceptions") {
  const Outcome outcome = run({.arguments = {library_program("neighbour")}});
  CHECK(outcome.status == 0);
  CHECK(outcome.out ==
        "not from malloc\ntraced\n"
        "malloc libc.so.6\nfree libc.so.6\n_Znwm libstdc++.so.6\n_ZdlPv libstdc++.so.6\n"
        "_Unwind_RaiseException libgcc_s.so.1\n_Unwind_Resume libgcc_s.so.1\nbacktrace libc.so.6\n"
        "unwound\nbad_alloc\n");
}

TEST_CASE("the library exports its own namespace and nothing else") {
  std::istringstream symbols(run({.arguments = {"nm", "-DCj", "--defined-only", library_path}}).out);
  int count = 0;
  for (std::string name; std::getline(symbols, name); ++count) {
    INFO(name);
    CHECK((name.starts_with("backtrack::") || contains(name, " for backtrack::")));
  }
  CHECK(count > 20);
}

TEST_CASE("the library loads nothing for the network, and neither mimalloc nor libunwind") {
  const std::string loaded = run({.arguments = {"ldd", library_path}}).out;
  CHECK(contains(loaded, "libdw.so"));
  for (const char* unwanted : {"curl", "debuginfod", "hiredis", "brotli", "ssl", "mimalloc", "libunwind"}) {
    CHECK_FALSE(contains(loaded, unwanted));
  }
}

TEST_CASE("the library leaks nothing of its own, and capturing does not call malloc") {
  for (const char* example : {"trace", "errors"}) {
    CHECK(
        run({.arguments = {backtrack_path(), "run", std::string(BACKTRACK_BUILD_DIR "/examples/") + example}}).status ==
        0);
  }
  CHECK(run({.arguments = {library_program("counts_malloc")}}).out == "0 calls while capturing, and more after\n");
}

}  // namespace bt::test
