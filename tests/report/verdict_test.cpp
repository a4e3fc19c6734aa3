#include <doctest/doctest.h>

#include "report/scene.hpp"

namespace bt::report::test {
namespace {

using snapshot::Unchecked;

const std::vector<At> in_sort{{.module = "/usr/bin/sort"}, {.function = "__libc_start_main", .module = libc}};

std::vector<std::string> note_kinds(const Report& report) {
  std::vector<std::string> kinds;
  kinds.reserve(report.notes.size());
  for (const Note& note : report.notes) kinds.push_back(note.kind);
  return kinds;
}

}  // namespace

TEST_CASE("a system helper's own findings are suppressed, unless the run is strict") {
  Scene scene;
  scene.add_descendant("/usr/bin/sort");
  scene.leak({24, 1}, in_sort);
  const snapshot::BadFree bad{.stack = scene.stack(in_sort)};
  scene.last().bad_frees.push_back(bad);

  const Report report = scene.report();
  CHECK(report.verdict == Verdict::clean);
  CHECK(report.totals.leaked == Amount{});
  CHECK(report.processes[1].leaked == Amount{});
  CHECK(report.totals.suppressed == Amount{24, 1});
  CHECK(report.suppressed.leaks.at(0).suppressed_by == "system-helper");
  CHECK(report.suppressed.bad_frees.size() == 1);

  const Report strict = scene.report({.strict = true});
  CHECK(strict.verdict == Verdict::findings);
  CHECK(strict.totals.leaked == Amount{24, 1});
  CHECK(strict.bad_frees.size() == 1);
}

TEST_CASE("the command is never a helper") {
  Scene scene;
  scene.last().process.executable = "/usr/bin/sort";
  scene.leak({24, 1}, in_sort);
  CHECK(scene.report().verdict == Verdict::findings);
}

TEST_CASE("one frame from elsewhere makes a helper's finding count") {
  Scene scene;
  scene.add_descendant("/usr/bin/sort");
  SUBCASE("in its own stack") { scene.leak({3, 2}, {in_sort[0], {"plugin", "p.c", 1, "/home/ada/p.so"}}); }
  SUBCASE("in generated code") { scene.leak({3, 2}, {in_sort[0], {.module = ""}}); }
  SUBCASE("in what it owns") {
    const auto leader = scene.leak({1, 1}, in_sort);
    scene.leak({1, 0}, in_sort, leader);
    scene.leak({1, 1}, {{"plugin", "p.c", 1, "/home/ada/p.so"}}, leader);
  }
  CHECK(scene.report().totals.leaked == Amount{3, 2});
}

TEST_CASE("backtrack's own frames do not make a helper's finding count") {
  Scene scene;
  scene.add_descendant("/usr/bin/sort");
  scene.leak({3, 2}, {in_sort[0], {.module = "/home/ada/lib/libbacktrack_preload.so"}});
  CHECK(scene.report().verdict == Verdict::clean);
}

TEST_CASE("blocks that the program meant to leak are suppressed, even in a strict run") {
  Scene scene;
  const auto stack = scene.stack({{"singleton", "a.c", 1}});
  const auto owner = scene.add({.reachability = snapshot::Reachability::ignored, .stack = stack, .amount = {5, 1}});
  scene.add({.reachability = snapshot::Reachability::ignored, .owner = owner, .stack = stack, .amount = {6, 1}});
  const Report report = scene.report({.strict = true});
  CHECK(report.verdict == Verdict::clean);
  CHECK(report.totals.suppressed == Amount{11, 2});
  CHECK(report.suppressed.leaks.at(0).suppressed_by == "program");
}

TEST_CASE("a clean run resolves no symbols") {
  Scene scene;
  scene.stack({{"unused", "a.c", 1}});
  scene.add_descendant("/usr/bin/yes").process.signal = 13;
  const auto stack = scene.stack({{.module = "/usr/bin/yes"}});
  scene.last().process.crash = stack;
  CHECK(scene.report().verdict == Verdict::clean);
  CHECK(scene.lookups == 0);

  scene.add_descendant("/usr/bin/sort");
  scene.leak({24, 1}, in_sort);
  const std::string text = scene.text();
  CHECK(scene.lookups > 0);
  CHECK(scene.text({.list_suppressed = false}) == text);
  CHECK(scene.lookups == 0);
}

TEST_CASE("an unchecked process makes the run incomplete, unless it has an excuse") {
  Scene scene;
  snapshot::Process& child = scene.add_descendant("/home/ada/tool").process;
  child.unchecked = Unchecked::static_program;
  CHECK(scene.report().verdict == Verdict::incomplete);
  CHECK(scene.report({.allowed_unchecked = {Unchecked::killed}}).verdict == Verdict::incomplete);
  CHECK(scene.report({.allowed_unchecked = {Unchecked::static_program}}).verdict == Verdict::clean);

  child.executable = "/sbin/ldconfig";
  CHECK(scene.report().verdict == Verdict::clean);
  CHECK(scene.report({.strict = true}).verdict == Verdict::incomplete);

  child.unchecked = Unchecked::skipped;
  CHECK(scene.report({.strict = true}).verdict == Verdict::clean);
}

TEST_CASE("a run in which nothing was checked is incomplete") {
  Scene scene;
  scene.last().process.unchecked = Unchecked::skipped;
  CHECK(scene.report().verdict == Verdict::incomplete);
  scene.snapshots.clear();
  CHECK(scene.report().verdict == Verdict::incomplete);
  CHECK(scene.text() == "backtrack: nothing was checked.\n");
}

TEST_CASE("a killed process's bad frees are findings") {
  Scene scene;
  scene.last().process.unchecked = Unchecked::killed;
  const snapshot::BadFree bad{.stack = scene.stack({{"drop", "a.c", 1}})};
  scene.last().bad_frees.push_back(bad);
  CHECK(scene.report().verdict == Verdict::findings);
}

TEST_CASE("Python's pool gets a note, unless it is off") {
  Scene scene;
  SUBCASE("as the executable") { scene.last().process.executable = "/usr/bin/python3.11"; }
  SUBCASE("as a library") { scene.last().modules.push_back({"/usr/lib/libpython3.11.so.1.0"}); }
  scene.add_descendant("/usr/bin/python3-config");
  REQUIRE(note_kinds(scene.report()) == std::vector<std::string>{"python-pool"});
  CHECK(scene.report().notes[0].text.find("PYTHONMALLOC=malloc") != std::string::npos);

  scene.snapshots[0].notes.push_back({"python-malloc", ""});
  CHECK(scene.report().notes.empty());
}

TEST_CASE("notes from the runtime, on snapshots and on symbols each come once") {
  Scene scene;
  scene.problems["/home/ada/broken.so"] = "broken.so: its DWARF is cut short";
  for (int i = 0; i < 2; ++i) {
    scene.add_descendant(app).notes.push_back({"stacks-full", "The stack table was full."});
    scene.last().totals.reachable = {10, 1};
    scene.leak({1, 1}, {{.module = "/home/ada/broken.so"}, {"main"}, {.module = "/usr/lib/libz.so"}});
  }
  CHECK(note_kinds(scene.report({.reachable = true})) ==
        std::vector<std::string>{"stacks-full", "reachable-unlisted", "symbols", "no-debug-info"});
}

}  // namespace bt::report::test
