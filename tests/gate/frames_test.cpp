// Frames and names that take more than a program's own DWARF, and the baselines that were written without them.
#include <doctest/doctest.h>

#include "gate/checked.hpp"

namespace bt::test {
namespace {

/// The program prints the path of its perf map.
Checked check_jit(const Words& options, const Words& wanted) {
  Checked checked = check(options + Words{program("jit")} + wanted);
  if (!checked.out.empty()) std::filesystem::remove(checked.out);
  return checked;
}

}  // namespace

TEST_CASE("a stack goes on through registered code, which its perf map names") {
  const Checked lost = check_jit({}, {});
  CHECK(contains(lost.err, "cut here, in generated code"));
  CHECK_FALSE(contains(lost.err, "--depth"));

  const Checked walked = check_jit({}, {"register"});
  CHECK(contains(walked.err, "(generated code)"));
  CHECK(contains(walked.err, "run_script"));
  CHECK_FALSE(contains(walked.err, "cut here"));

  const Checked named = check_jit({}, {"register", "map"});
  CHECK(contains(named.err, "    JS:*greet hello.js:3   "));
  CHECK(named.report["leaks"][0]["stack"]["frames"][1]["function"] == "JS:*greet hello.js:3");
  CHECK(named.report["leaks"][0]["id"] == walked.report["leaks"][0]["id"]);
}

TEST_CASE("a baseline whose stack ended in generated code knows all that lies beyond it") {
  const TempDir directory;
  const std::string baseline = directory / "known";
  check_jit({"--write-baseline", baseline}, {});
  CHECK(read_file(baseline).ends_with("  in builtin\n  in (generated code)\n  ...\n"));
  CHECK(check_jit({"--baseline", baseline}, {"register", "map"}).status == 0);
}

TEST_CASE("a baseline that was written without the .dwo file knows the inlined calls that it brings") {
  const TempDir directory;
  const std::string baseline = directory / "known";
  std::filesystem::copy(program("split"), directory / "split");
  CHECK(contains(check({"--write-baseline", baseline, directory / "split"}).err, "wrote 1 finding"));
  std::filesystem::copy(program("split.dwo"), directory / "split.dwo");
  CHECK(check({directory / "split"}).report["leaks"].size() == 2);
  const Checked checked = check({"--baseline", baseline, directory / "split"});
  CHECK_MESSAGE(checked.status == 0, checked.err);
}

TEST_CASE("a baseline that has a mangled name knows the function that is demangled now") {
  const TempDir directory;
  write_file(directory / "a.c", R"(void* malloc(unsigned long); void* volatile sink;
void grow(void) __asm__("_ZN4shop4PoolIiE4growEiQ5SmallIT_E");
void grow(void) { sink = malloc(8); sink = 0; }
int main(void) { grow(); })");
  REQUIRE(run({.arguments = {"gcc", "a.c"}, .directory = directory.path()}).status == 0);
  CHECK(contains(check({directory / "a.out"}).err, "shop::Pool<int>::grow "));
  write_file(directory / "known",
             "backtrack baseline 1\nleak of 8 B from malloc\n  in _ZN4shop4PoolIiE4growEiQ5SmallIT_E\n  in main\n");
  CHECK(check({"--baseline", directory / "known", directory / "a.out"}).status == 0);
}

TEST_CASE("a program goes by the name that it was run by, though not in a baseline") {
  const TempDir directory;
  REQUIRE(run({{"strip", program("zoo"), "-o", directory / "zoo-check"}}).status == 0);
  std::filesystem::create_symlink("zoo-check", directory / "zoo-server");
  CHECK(contains(check({directory / "zoo-server"}).err, " zoo-server+0x"));
  check({"--write-baseline", directory / "known", directory / "zoo-server"});
  CHECK(contains(read_file(directory / "known"), "in (zoo-check)"));
}

}  // namespace bt::test
