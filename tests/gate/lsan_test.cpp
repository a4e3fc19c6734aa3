// The real LeakSanitizer is the judge of these.
#include <doctest/doctest.h>

#include <map>
#include <set>

#include "gate/checked.hpp"

namespace bt::test {
namespace {

std::uint64_t leaked_by_lsan(const Outcome& outcome) {
  return std::stoull("0" + between(outcome.err, "SUMMARY: LeakSanitizer: ", " "));
}

std::vector<std::filesystem::path> files_in(const TempDir& directory) {
  return {std::filesystem::directory_iterator(directory.path()), {}};
}

}  // namespace

TEST_CASE("a LeakSanitizer rule hides the same blocks as it does there") {
  const TempDir directory;
  const std::string rules = directory / "rules";
  // Its fast unwinder gets lost in the C library.
  const Words environment{"LSAN_OPTIONS=fast_unwind_on_malloc=0:suppressions=" + rules};
  const Words arguments{program("libplugin.so.1"), "keep"};
  std::set<std::uint64_t> sums;
  for (const std::string pattern :
       {"nothing",   "cook",         "build_cage", "fill_bowl", "zoo::",       "^zoo::lay",   "^lay_table",
        "herd<int>", "keeper$",      "keep$",      "strdup",    "grow*st",     "gro?_list",   "operator new[]",
        "calloc",    "libplugin.so", "plugin.c",   "zoo.cpp",   "std::vector", "open_zoo()$", "*"}) {
    write_file(rules, "leak:" + pattern + '\n');
    const Outcome theirs = run({.arguments = Words{program("zoo-lsan")} + arguments, .environment = environment});
    const Checked ours = check(Words{program("zoo")} + arguments, environment);
    INFO(pattern, "\n", theirs.err, ours.err);
    CHECK(ours.leaked() == leaked_by_lsan(theirs));
    CHECK(ours.status == theirs.status);
    sums.insert(ours.leaked());
  }
  CHECK(sums.size() >= 12);
}

TEST_CASE("rules match in a plugin that was unloaded") {
  const TempDir directory;
  for (const char* rule :
       {"leak:libplugin.so", "leak:^plugin_start$", "{\nx\nMemcheck:Leak\nfun:malloc\nobj:*/libplugin.so.1.0\n}"}) {
    write_file(directory / "rules", rule);
    const Checked checked = check({"--suppressions", directory / "rules", program("zoo"), program("libplugin.so.1")});
    CHECK(checked.report["suppressions"][0]["leaked"]["bytes"] == 4096);
  }
}

TEST_CASE("the LeakSanitizer rules that we print satisfy it and us") {
  const TempDir directory;
  const std::string rules = directory / "rules";
  write_file(rules, rules_in(check({"--gen-suppressions", "lsan", program("zoo")}).err));
  const Words environment{"LSAN_OPTIONS=fast_unwind_on_malloc=0:suppressions=" + rules};
  CHECK(check({program("zoo")}, environment).status == 0);
  CHECK(run({.arguments = {program("zoo-lsan")}, .environment = environment}).status == 0);
}

TEST_CASE("each __lsan_ call gives the verdict that -fsanitize=leak does") {
  const std::map<std::string, int> statuses{{"clean", 0},
                                            {"leak", 42},
                                            {"turned-off", 0},
                                            {"suppressed", 0},
                                            {"suppressed-and-leak", 42},
                                            {"ignore", 0},
                                            {"ignore-interior", 0},
                                            {"ignore-and-leak", 42},
                                            {"disable", 0},
                                            {"disable-then-leak", 42},
                                            {"disable-other-thread", 42},
                                            {"root-region", 0},
                                            {"root-region-unregistered", 42},
                                            {"check-then-leak", 0},
                                            {"leak-then-check", 42},
                                            {"recoverable", 0}};
  for (const auto& [scene, status] : statuses) {
    const Words environment{"SCENE=" + scene};
    INFO(environment[0]);
    const Outcome theirs = run({.arguments = {program("interface-lsan")}, .environment = environment});
    CHECK(theirs.status == status);
    CHECK(theirs.out == (scene == "recoverable" ? "010\n" : ""));

    const Outcome alone = run({.arguments = {program("interface-linked")}, .environment = environment});
    CHECK(alone.status == status);
    CHECK(alone.out == theirs.out);
    for (const std::string build : {"interface-linked", "interface-weak"}) {
      const Checked ours = check({program(build)}, environment);
      INFO(build, "\n", ours.err);
      CHECK(ours.status == status);
      CHECK(ours.out == theirs.out);
      CHECK(ours.leaked() == (status == 0 ? 0 : leaked_by_lsan(theirs)));
    }
  }
}

TEST_CASE("LSAN_OPTIONS comes before the program's defaults, and our own options before both") {
  const Words leaky{program("interface-weak")};
  CHECK(check(leaky, {"SCENE=leak", "LSAN_OPTIONS=exitcode=7"}).status == 7);
  CHECK(check(leaky, {"SCENE=leak", "LSAN_OPTIONS=exitcode=0"}).status == 0);
  CHECK(check(leaky, {"SCENE=leak", "LSAN_OPTIONS=detect_leaks=0"}).status == 0);
  CHECK(check(Words{"--exit-code", "9"} + leaky, {"SCENE=leak", "LSAN_OPTIONS=exitcode=7"}).status == 9);
  CHECK(contains(check(leaky, {"SCENE=suppressed"}).err, "__lsan_default_suppressions:2   leak:^forgiven$"));
  CHECK(!contains(check(leaky, {"SCENE=suppressed", "LSAN_OPTIONS=print_suppressions=0"}).err, "forgiven"));
}

TEST_CASE("leak_check_at_exit and included files give the verdict that they do there") {
  const TempDir directory;
  write_file(directory / "off", "detect_leaks=0\n");
  write_file(directory / "outer", "exitcode=7\ninclude=" + (directory / "inner.%b").native() + "\n");
  for (const char* name : {"inner.interface-lsan", "inner.interface-weak"}) {
    write_file(directory / name, "exitcode=8");
  }
  const std::map<std::string, int> statuses{{"leak_check_at_exit=0", 0},
                                            {"include=off", 0},
                                            {"include=off:detect_leaks=1:exitcode=6", 6},
                                            {"include_if_exists=off", 0},
                                            {"include_if_exists=absent:exitcode=6", 6},
                                            {"include=outer", 8}};
  for (const auto& [options, status] : statuses) {
    const Words environment{"SCENE=leak", "LSAN_OPTIONS=" + options};
    CHECK_MESSAGE(run({{program("interface-lsan")}, environment, directory.path()}).status == status, options);
    CHECK_MESSAGE(check({program("interface-weak")}, environment, directory.path()).status == status, options);
  }
  write_file(directory / "off",
             "\xef\xbb\xbf"
             "detect_leaks=0\r\n\r\n");
  CHECK(check({program("interface-weak")}, {"SCENE=leak", "LSAN_OPTIONS=include=off"}, directory.path()).status == 0);
  write_file(directory / "off", "include=off");
  for (const std::string path : {"absent", "off", "."}) {
    CHECK(is_error(check({"true"}, {"LSAN_OPTIONS=include=" + path}, directory.path()), "cannot include " + path));
  }
}

TEST_CASE("a key that would change the verdict and is not obeyed gets a warning") {
  const Checked checked = check({"env", "LSAN_OPTIONS=use_stacks=0:use_unaligned=1:use_tls=1:include=/absent", "true"});
  CHECK(contains(checked.err, "Warning: LSAN_OPTIONS: use_stacks=0 is not obeyed"));
  CHECK(contains(checked.err, "use_unaligned=1 is not obeyed"));
  CHECK(contains(checked.err, "/absent could not be included"));
  CHECK_FALSE(contains(checked.err, "use_tls"));
}

TEST_CASE("log_path gets a file only when there are findings") {
  const TempDir directory;
  const std::string option = "LSAN_OPTIONS=log_path=" + (directory / "log").string();
  CHECK(check({program("interface-weak")}, {"SCENE=clean", option}).status == 0);
  CHECK(files_in(directory).empty());

  const Checked checked = check({program("interface-weak")}, {"SCENE=leak", option});
  CHECK(checked.err.empty());
  CHECK(contains(read_file(directory / ("log." + checked.report["processes"][0]["pid"].dump())), "1 leak (10 B"));

  CHECK(run({.arguments = {program("interface-linked")}, .environment = {"SCENE=leak", option}}).err.empty());
  CHECK(files_in(directory).size() == 2);
}

TEST_CASE("a script can set LSAN_OPTIONS for one child only") {
  const TempDir directory;
  write_file(directory / "sub/all", "leak:open_zoo\n");
  const TempDir logs;
  const auto script = [&](const std::string& text) {
    return check({"sh", "-c", text + "; true", program("zoo"), logs / "log"}, {}, directory.path());
  };
  const Checked mixed = script("cd sub; LSAN_OPTIONS=suppressions=all $0; LSAN_OPTIONS=exitcode=5:log_path=$1 $0");
  CHECK(mixed.status == 5);
  CHECK(mixed.report["processes"][1]["leaked"]["bytes"] == 0);
  CHECK(mixed.report["processes"][2]["leaked"]["bytes"] == mixed.leaked());
  CHECK(mixed.report["totals"]["suppressed"]["bytes"] == mixed.leaked());
  CHECK(files_in(logs).size() == 1);

  CHECK(script("LSAN_OPTIONS=exitcode=0 $0; $0").status == 23);
  const Checked broken = script("LSAN_OPTIONS=suppressions=absent $0");
  CHECK(broken.status == 23);
  CHECK(contains(broken.err, "Warning: cannot read absent"));
}

}  // namespace bt::test
