// examples/gate, under the real ctest, Meson and make.
#include <doctest/doctest.h>

#include "gate/checked.hpp"

namespace bt::test {
namespace {

/// A copy, so that its baseline can be rewritten. The name has a space, as some people's directories do.
struct Example {
  Example() {
    std::filesystem::create_directories(source);
    std::filesystem::copy(source_path("examples/gate"), source);
    std::filesystem::copy(source_path("cmake"), scratch / "cmake");
  }

  Outcome in_source(const Words& command) const { return run({.arguments = command, .directory = source}); }
  void must(const Words& command) const {
    const Outcome outcome = in_source(command);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  }
  void build(const Words& options) const {
    must(Words{"cmake", "-G", "Ninja", "-B", "build", "-DBACKTRACK_EXECUTABLE=" + backtrack_path().string()} + options);
    must({"cmake", "--build", "build"});
  }
  Outcome ctest(const Words& options) const {
    return run({.arguments = Words{"ctest", "--output-on-failure"} + options, .directory = source / "build"});
  }

  TempDir scratch;
  std::filesystem::path source = scratch / "examples/my words";
};

}  // namespace

TEST_CASE_FIXTURE(Example,
                  "under ctest the gate passes old leaks, and fails a new one that a test's own verdict hides") {
  build({});
  Outcome outcome = ctest({"-j", "4"});
  CHECK_MESSAGE(contains(outcome.out, "0 tests failed out of 5"), outcome.out);

  build({"-DWORDS_NEW_LEAK=ON"});
  outcome = ctest({"-j", "4"});
  CHECK(outcome.status != 0);
  CHECK(contains(outcome.out, "1 tests failed out of 5"));
  CHECK(contains(outcome.out, "1 new leak (13 B in 1 block), no new bad frees; 3 processes checked"));
  CHECK(contains(read_file(source / "build/leaks.xml"), "<failure"));
  CHECK(contains(read_file(source / "build/leaks.sarif"), R"("uri":"words.c")"));

  CHECK(ctest({"-R", "count"}).status == 0);
  CHECK(ctest({"-R", "shout"}).status != 0);

  std::filesystem::remove(source / "leaks.baseline");
  CHECK(contains(ctest({}).out, "backtrack: 2 leaks"));
  must({"cmake", "--build", "build", "--target", "backtrack-baseline"});
  CHECK(ctest({}).status == 0);
}

TEST_CASE_FIXTURE(Example, "the gate leaves tests their arguments, fixtures and crashes, in every directory") {
  write_file(source / "CMakeLists.txt", read_file(source / "CMakeLists.txt") + "add_subdirectory(more)\n");
  write_file(source / "more/CMakeLists.txt", R"(
add_test(NAME arguments COMMAND printf "<%s>" "" "a;b" "\${c}" "d\\")
set_tests_properties(arguments PROPERTIES PASS_REGULAR_EXPRESSION "^<><a.b><.{c}><d.>")
add_executable(nearby ../words.c)
target_compile_definitions(nearby PRIVATE NEW_LEAK=1)
add_test(old_style nearby shout hi)
add_test(NAME prepare COMMAND true)
set_tests_properties(prepare PROPERTIES FIXTURES_SETUP own)
set_tests_properties(old_style PROPERTIES FIXTURES_REQUIRED own)
add_test(NAME crash COMMAND sh -c "echo fine; kill -SEGV $$")
set_tests_properties(crash PROPERTIES PASS_REGULAR_EXPRESSION fine)
)");
  build({});
  CHECK(ctest({"-R", "arguments"}).status == 0);
  CHECK(contains(ctest({"-R", "crash"}).out, "crash (SEGFAULT)"));
  const Outcome outcome = ctest({"-R", "old_style"});
  CHECK_MESSAGE(contains(outcome.out, "1 tests failed out of 4"), outcome.out);
  CHECK(contains(outcome.out, "1 new leak (3 B"));
}

TEST_CASE_FIXTURE(Example, "ctest -T memcheck counts our findings as defects") {
  write_file(source / "old.supp", "leak:^count$\n");
  build({"-DWORDS_GATE=OFF", "-DWORDS_NEW_LEAK=ON", "-DMEMORYCHECK_TYPE=Valgrind", "-DMEMORYCHECK_COMMAND_OPTIONS=run",
         "-DMEMORYCHECK_COMMAND=" + backtrack_path().string(),
         "-DMEMORYCHECK_SUPPRESSIONS_FILE=" + (source / "old.supp").string()});
  const Outcome outcome = ctest({"-T", "memcheck"});
  CHECK_MESSAGE(contains(outcome.out, "Memory Leak - 1\n"), outcome.out, outcome.err);
}

TEST_CASE_FIXTURE(Example, "the recipes for Meson and make work") {
  const std::string tool = backtrack_path();
  must({"meson", "setup", "build"});
  must({"meson", "test", "-C", "build", "--wrapper",
        "'" + tool + "' run --record-only --snapshot-dir '" + (source / "snapshots").string() + "'"});
  CHECK(in_source({tool, "report", "snapshots"}).status == 23);
  must({tool, "report", "--baseline", "leaks.baseline", "snapshots"});

  write_file(source / "Makefile", "check:\n\tbuild/words count a | grep -q '1 words'\n");
  CHECK(in_source({tool, "run", "--skip", "make", "make", "check"}).status == 23);
  must({tool, "run", "--skip", "make", "--baseline", "leaks.baseline", "make", "check"});
}

}  // namespace bt::test
