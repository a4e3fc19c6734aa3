// The real valgrind is the judge of these.
#include <doctest/doctest.h>

#include <set>

#include "gate/checked.hpp"
#include "gate/generated_program.hpp"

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

TEST_CASE("the rules that valgrind writes for generated programs leave nothing, and each hides only its own leak") {
  constexpr int chains = 60;
  const TempDir directory;
  const std::string rules = directory / "rules";
  const Words suppressed{"--suppressions=" + rules, directory / "program"};
  std::uint32_t seed = 0;
  // Debian 12's valgrind cannot read clang's DWARF 5.
  for (const Words& compiler : {Words{"g++", "-O0"}, Words{"g++", "-O2"}, Words{"clang++", "-O2", "-gdwarf-4"}}) {
    write_file(directory / "program.cpp", generated_program(++seed, chains));
    const Outcome built = run({.arguments = compiler + Words{"-std=c++17", "-w", "-g", "program.cpp", "-o", "program"},
                               .directory = directory.path()});
    REQUIRE_MESSAGE(built.status == 0, built.err);
    const std::string theirs = rules_in(valgrind({"--gen-suppressions=all", directory / "program"}).err);
    write_file(rules, theirs);
    const Checked with_all = check(suppressed);
    CHECK_MESSAGE(with_all.status == 0, seed, with_all.err);
    CHECK(with_all.report["suppressed"].size() == chains);

    write_file(rules, theirs.substr(0, theirs.find("}\n", theirs.size() / 2) + 2));
    const Outcome half_theirs = valgrind(suppressed);
    std::string lost = between(half_theirs.err, "definitely lost:", "bytes");
    std::erase(lost, ',');
    // Rules name no lines, so valgrind's may match more than one leak too. Ours must not match more than that.
    CHECK_MESSAGE(check(suppressed).leaked() == std::stoull(lost), seed);

    write_file(rules,
               rules_in(check({"--full", "--gen-suppressions=valgrind", "--depth=32", directory / "program"}).err));
    CHECK_MESSAGE(check(suppressed).status == 0, seed);
    // With optimisation, valgrind has a clone's suffix in its name, which we do not know.
    if (compiler[1] == "-O0") CHECK_MESSAGE(valgrind(suppressed).status == 0, read_file(rules));
  }
}

TEST_CASE("fun:malloc hides what realloc made from nothing, but not what it resized") {
  const TempDir directory;
  write_file(directory / "a.c", R"(#include <stdlib.h>
void* volatile sink;
int main(void) {
  for (int round = 0; round < 2; ++round) {
    sink = round ? malloc(1) : 0;
    sink = realloc(sink, 10 + round);
    sink = round ? malloc(1) : 0;
    sink = reallocarray(sink, 100, 1 + round);
  }
  sink = 0;
})");
  REQUIRE(run({.arguments = {"gcc", "-g", "a.c"}, .directory = directory.path()}).status == 0);
  CHECK_MESSAGE(check({directory / "a.out"}).report["leaks"].size() == 2, "each line is still one leak");
  write_file(directory / "rules", entry_of("fresh\nMemcheck:Leak\nfun:malloc\n...\nfun:main"));
  CHECK(check({"--suppressions", directory / "rules", directory / "a.out"}).leaked() == 11 + 200);
  write_file(directory / "rules", entry_of("both\nMemcheck:Leak\nfun:realloc\n...\nfun:main"));
  CHECK(check({"--suppressions", directory / "rules", directory / "a.out"}).status == 0);
}

}  // namespace bt::test
