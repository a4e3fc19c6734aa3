// The real valgrind is the judge of these.
#include <doctest/doctest.h>

#include <set>

#include "gate/checked.hpp"

namespace bt::test {
namespace {

Outcome valgrind(const Words& arguments) {
  return run({.arguments = Words{"valgrind", "--leak-check=full", "--errors-for-leak-kinds=definite",
                                 "--error-exitcode=23", "--num-callers=30"} +
                           arguments});
}

std::string entry_of(const std::string& body) { return "{\n" + body + "\n}\n"; }

/// The names of the rules that were used, from the list that `valgrind -s` prints.
std::set<std::string> used_by_valgrind(const Outcome& outcome) {
  std::set<std::string> names;
  std::istringstream lines(outcome.err);
  for (std::string line; std::getline(lines, line);) {
    std::string pid, label, count, name;
    if (std::istringstream(line) >> pid >> label >> count >> name && label == "used_suppression:") names.insert(name);
  }
  return names;
}

std::set<std::string> used_by_us(const Checked& checked) {
  std::set<std::string> names;
  for (const auto& rule : checked.report.at("suppressions")) {
    if (rule["leaked"]["blocks"] != 0 || rule["bad_frees"] != 0) names.insert(rule["name"].get<std::string>());
  }
  return names;
}

}  // namespace

TEST_CASE("every suppression file that valgrind installs is read") {
  Words options;
  for (const char* directory : {"/usr/lib/valgrind", "/usr/libexec/valgrind"}) {
    for (const auto& file : std::filesystem::directory_iterator(directory)) {
      if (file.path().extension() == ".supp") options = options + Words{"--suppressions", file.path()};
    }
  }
  REQUIRE(options.size() >= 4);
  const Checked checked = check(options + Words{"--unused-suppressions", "true"});
  CHECK(checked.status == 0);
  CHECK(contains(checked.err, "rpmatch bug#350347"));
}

TEST_CASE("a valgrind file's rules match where they do there, and nowhere else") {
  const TempDir directory;
  const std::string rules = directory / "rules";
  const std::string leak = "\nMemcheck:Leak\n";
  const std::string definite = leak + "match-leak-kinds: definite\n";
  write_file(rules,
             entry_of("through-libc" + leak + "fun:malloc\nfun:strdup\nfun:name_keeper\nfun:_Z8open_zoov\nfun:main") +
                 entry_of("wildcards" + leak + "fun:*alloc\nfun:gro?_l*") +
                 entry_of("mangled" + leak + "fun:_Znam\nfun:_ZN3zoo4herdIiE*\n...\nfun:main") +
                 entry_of("source" + definite + "...\nsrc:zoo.cpp:20") +
                 entry_of("owned" + leak + "match-leak-kinds: indirect,possible\nfun:malloc\nfun:*fill_bowl*") +
                 entry_of("aligned" + leak + "fun:*memalign\n...\nfun:align_perch") +
                 entry_of("object" + leak + "obj:*/vgpreload_memcheck-*.so\nobj:*/libplugin.so.1.0") +
                 entry_of("bad-free\nMemcheck:Free\nfun:free\nfun:free_twice") +
                 entry_of("no-allocator" + leak + "fun:*lay_table*") +
                 entry_of("other-allocator" + leak + "fun:malloc\nfun:*lay_table*") +
                 entry_of("demangled" + leak + "fun:calloc\nfun:zoo::lay_table()") +
                 entry_of("gap" + leak + "fun:calloc\nfun:_Z8open_zoov") +
                 entry_of("other-kind" + leak + "match-leak-kinds: indirect\nfun:calloc\nfun:*lay_table*") +
                 entry_of("other-line" + leak + "fun:calloc\nsrc:zoo.cpp:1") +
                 entry_of("other-error\nMemcheck:Free\n...\nfun:*lay_table*") +
                 entry_of("other-tool\nHelgrind:Race\n...\nfun:main"));
  const Words arguments{"--suppressions=" + rules, program("zoo"), program("libplugin.so.1"), "free"};
  const Outcome theirs = valgrind(Words{"-s", "--show-leak-kinds=definite,indirect"} + arguments);
  const Checked ours = check(arguments);
  INFO(theirs.err, ours.err);
  CHECK(used_by_us(ours) == used_by_valgrind(theirs));
  CHECK(used_by_us(ours).size() == 8);
  CHECK(ours.report["leaks"][0]["bytes"].get<int>() + ours.report["leaks"][1]["bytes"].get<int>() ==
        std::stoi(between(theirs.err, "definitely lost:", "bytes")));
}

TEST_CASE("the rules that valgrind prints satisfy us, and those that we print satisfy both") {
  const TempDir directory;
  const std::string rules = directory / "rules";
  for (const Words& command : {Words{program("zoo-O2"), program("libplugin.so.1"), "free"},
                               Words{program("legacy-gcc-O2")}, Words{"sort", "/dev/null"}}) {
    INFO(command[0]);
    const Checked plain = check(Words{"--gen-suppressions", "valgrind"} + command);
    REQUIRE(plain.status == 23);
    const Words suppressed = Words{"--suppressions=" + rules} + command;

    write_file(rules, rules_in(valgrind(Words{"--gen-suppressions=all"} + command).err));
    const Checked with_theirs = check(suppressed);
    CHECK_MESSAGE(with_theirs.status == 0, with_theirs.err, read_file(rules));

    write_file(rules, rules_in(plain.err));
    CHECK(check(suppressed).status == 0);
    const Outcome with_ours = valgrind(suppressed);
    CHECK_MESSAGE(with_ours.status == 0, with_ours.err, read_file(rules));
  }
}

}  // namespace bt::test
