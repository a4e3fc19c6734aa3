#include <doctest/doctest.h>
#include <fnmatch.h>

#include "report/line_reader.hpp"
#include "report/scene.hpp"
#include "report/suppressions/valgrind_names.hpp"
#include "report/suppressions/wildcard.hpp"
#include "support/property.hpp"

namespace bt::report::test {
namespace {

Settings with_rules(std::string_view text) { return {.suppressions = {parse_rules("rules", text)}}; }

std::string rules_error(std::string_view text) {
  try {
    parse_rules("rules", text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace

TEST_CASE("a rule that matches an owned block hides that and what it owns, but not its owner") {
  Scene scene;
  const auto table = scene.leak({1, 1}, {{"table"}});
  scene.leak({4, 1}, {{"food"}}, scene.leak({2, 1}, {{"bowl"}}, table));
  scene.leak({8, 1}, {{"cloth"}}, table);
  const Report report = scene.report(with_rules("leak:bowl\nleak:food"));
  CHECK(report.totals.leaked == Amount{9, 2});
  CHECK(report.processes[0].leaked == Amount{9, 2});
  CHECK(report.totals.suppressed == Amount{6, 2});
  CHECK(report.suppressed.leaks.at(0).total == Amount{6, 2});
  CHECK(scene.report(with_rules("leak:table")).verdict == Verdict::clean);
}

TEST_CASE("the text counts the uses of rules, and names the unused ones on request") {
  Scene scene;
  scene.leak({24, 3}, {{"cache_fill"}});
  const Settings settings =
      with_rules("leak:cache_\n{\n old\n Memcheck:Leak\n fun:gone\n}\n{\n n\n Memcheck:Cond\n fun:a\n}");
  const std::string used = "Suppressions used:\n    24 B in 3 blocks   rules:1   leak:cache_\n\n";
  const std::string summary =
      "backtrack: no leaks, no bad frees. Suppressed: 24 B in 3 blocks. The program exited 0.\n";
  CHECK(scene.text(settings) == used + summary);
  CHECK(scene.text(settings, {.unused_rules = true}) ==
        used + "Suppressions not used:\n    rules:2   old\n\n" + summary);
}

TEST_CASE("a program's own rules hold for it alone") {
  Scene scene;
  scene.leak({1, 1}, {{"start", "a.c", 1}});
  scene.add_descendant("/home/ada/child").process.suppressions = "leak:start";
  scene.leak({2, 1}, {{"start", "a.c", 1}});
  const Report report = scene.report();
  CHECK(report.totals.leaked == Amount{1, 1});
  CHECK(report.rules.at(0).leaked == Amount{2, 1});
}

TEST_CASE("a valgrind rule may go deeper than a stack that was cut, but a wildcard may not") {
  Scene scene;
  scene.add({.stack = scene.stack({{"inner"}}, /*truncated=*/true), .amount = {1, 1}});
  const auto hides = [&](const std::string& frames) {
    return scene.report(with_rules("{\nx\nMemcheck:Leak\nfun:malloc\n" + frames + "\n}")).leaks.empty();
  };
  CHECK(hides("fun:inner.part.0\nfun:outer"));
  CHECK(hides("fun:inner@@VERSION_1"));
  CHECK(!hides("fun:other\nfun:outer"));
  CHECK(!hides("...\nfun:outer"));
}

TEST_CASE("line ends, a byte-order mark, tabs and blank lines change no rule") {
  Scene scene;
  scene.leak({1, 1}, {{"one"}});
  scene.leak({2, 1}, {{"two"}});
  const Report report = scene.report(with_rules(
      "\xef\xbb\xbf{\r\n\tname \r\n\r\n\tMemcheck:Leak\t\r\n # why\r\n\t...\r\n\tfun:one\r\n}\r\n\r\n\tleak:^two$ "));
  CHECK(report.verdict == Verdict::clean);
  CHECK(report.rules.at(1).line == 10);
}

TEST_CASE("a malformed rule is an error with its line") {
  const std::pair<std::string_view, std::string_view> cases[]{
      {"\nlaek:a", "rules:2: expected 'leak:PATTERN'"},
      {"leak:", "rules:1: 'leak:' has no pattern"},
      {"leak:a\n=======\n", "rules:2: a merge-conflict marker"},
      {"{\nx\nHelgrind:Race\n>>>>>>> theirs\n}", "rules:4: a merge-conflict marker"},
      {"#\n{\nx\nMemcheck:Leak\nfun:a\n{\n", "rules:2: this '{' has no '}'"},
      {"{\nMemcheck:Leak\nfun:a\n}", "rules:3: expected a tool and a kind"},
      {"{\nx\nMemcheck:Laek\nfun:a\n}", "rules:3: expected one of Memcheck's kinds"},
      {"{\nx\nMemcheck:Leak\nmatch-leak-kinds: sure\nfun:a\n}", "rules:4: expected definite"},
      {"{\nx\nMemcheck:Leak\nmalloc\n}", "rules:4: expected 'fun:NAME'"},
      {"{\nx\nMemcheck:Leak\nsrc:a.c:x\n}", "rules:4: expected 'src:FILE'"},
      {"{\nx\nMemcheck:Leak\n...\n}", "rules:1: this entry has no 'fun:'"},
      {{"\xff\xfel\0e\0", 6}, "rules:1: this is not UTF-8"},
  };
  for (const auto& [text, error] : cases) CHECK(rules_error(text).substr(0, error.size()) == error);
}

TEST_CASE("globs match as fnmatch has it") {
  bt::test::check_property([] {
    const auto glob = *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::element('a', 'b', '*', '?')));
    const auto text = *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::element('a', 'b')));
    RC_ASSERT(matches_glob(glob, text, true) == (::fnmatch(glob.c_str(), text.c_str(), 0) == 0));
  });
}

TEST_CASE("a rule for a mismatched size or alignment hides that kind of bad free alone") {
  using enum snapshot::BadFreeKind;
  Scene scene;
  for (const snapshot::BadFreeKind kind : {double_free, mismatched_size, mismatched_alignment}) {
    scene.last().bad_frees.push_back(
        {.kind = kind, .deallocator = snapshot::Deallocator::delete_object, .stack = scene.stack({{"drop"}})});
  }
  for (const auto& [word, kind] :
       {std::pair("SizeMismatch", mismatched_size), {"AlignMismatch", mismatched_alignment}}) {
    const Report report =
        scene.report(with_rules(std::string("{\nsized\nMemcheck:") + word + "\nfun:_ZdlPvm\nfun:drop\n}"));
    REQUIRE(report.suppressed.bad_frees.size() == 1);
    CHECK(report.suppressed.bad_frees[0].kind == kind);
  }
}

TEST_CASE("the names that gcc keeps for its older manglings are the function's too") {
  CHECK(variants_of("_ZN4PoolIiE4growEiQ5SmallIT_E") == std::vector<std::string>{"_ZN4PoolIiE4growEi"});
  CHECK(is_abi_alias("_Z4callIN4fillMUliE_EEvRS1_", "_Z4callIN4fillMUliE_EEvRS2_"));
  CHECK_FALSE(is_abi_alias("_Z4callIN4pourMUliE_EEvRS1_", "_Z4callIN4fillMUliE_EEvRS2_"));
  CHECK_FALSE(is_abi_alias("_Z4copy1A1BS_", "_Z4copy1A1BS0_"));
}

TEST_CASE("a constructor's variants are its own, and not those of a name that only looks like one") {
  CHECK(std::ranges::count(variants_of("_ZN5CacheC2Ev"), "_ZN5CacheC1Ev") == 1);
  CHECK(std::ranges::count(variants_of("_ZN5CacheD2Ev"), "_ZN5CacheD0Ev") == 0);
  CHECK(variants_of("_ZN5CacheD0Ev").empty());
  CHECK(variants_of("_ZN3RC22D1Ev").empty());
  CHECK(glob_for_variants("_ZN3RC2C2Ev") == "_ZN3RC2C?Ev");
}

}  // namespace bt::report::test
