#include <doctest/doctest.h>

#include <sstream>

#include "report/line_reader.hpp"
#include "report/scene.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/property.hpp"

namespace bt::report::test {
namespace {

using Routes = std::vector<std::string>;

/// A leak for each route, such as `xmalloc:3 main:9`. One that ends in `...` was cut.
Scene leaking_by(const Routes& routes, const std::string& file = "a.c") {
  Scene scene;
  for (const std::string& route : routes) {
    std::vector<At> frames;
    std::istringstream words(route);
    for (std::string word; words >> word && word != "...";) {
      const std::size_t colon = word.rfind(':');
      frames.push_back({word.substr(0, colon), file, static_cast<std::uint32_t>(std::stoul(word.substr(colon + 1)))});
    }
    scene.add({.stack = scene.stack(frames, route.ends_with("...")), .amount = {8, 1}});
  }
  return scene;
}

Settings knowing(const Routes& routes) {
  return {.baseline = parse_baseline(
              "known", format_baseline(*leaking_by(routes).report({.make_baseline = true}).new_baseline))};
}

std::size_t new_leaks(const Routes& before, const Routes& after, const std::string& file = "a.c") {
  return leaking_by(after, file).report(knowing(before)).leaks.size();
}

std::string baseline_error(std::string_view text) {
  try {
    parse_baseline("known", text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace

TEST_CASE("a known finding may lose or gain frames, but not exchange them") {
  CHECK(new_leaks({"xmalloc:1 load:2 main:3"}, {"load:7 main:8"}) == 0);
  CHECK(new_leaks({"load:2 main:3"}, {"xmalloc:1 load:2 main:3"}) == 0);
  CHECK(new_leaks({"xmalloc:1 load:2 main:3"}, {"xmalloc:1 save:2 main:3"}) == 1);
}

TEST_CASE("an entry excuses one line") {
  CHECK(new_leaks({"load:2 main:9"}, {"load:2 main:9", "load:3 main:9"}) == 1);
  CHECK(new_leaks({"load:2 main:9", "load:3 main:9"}, {"load:4 main:9", "load:5 main:9"}) == 0);
  CHECK(bt::test::contains(leaking_by({"load:2 main:9", "load:3 main:9"}).text(knowing({"load:2 main:9"})),
                           "from the known finding by way of a.c:2. One of them is new."));
}

TEST_CASE("findings share out the entries so that as many as can be are known") {
  CHECK(new_leaks({"a:1 b:2 main:3", "a:1 c:2 main:4"}, {"a:1 main:1", "b:2 main:2"}) == 0);
}

TEST_CASE("recursion, and callers beyond the eighth, make no new finding") {
  CHECK(new_leaks({"walk:1 walk:2 main:3"}, {"walk:1 main:3", "walk:1 walk:2 walk:4 main:3", "walk:1 walk:2 ..."}) ==
        0);
  const std::string inner = "b:1 c:1 d:1 e:1 f:1 g:1 h:1 ";
  CHECK(new_leaks({"a:1 " + inner + "main:1"}, {"a:1 " + inner + "main:1", "a:1 " + inner + "other:1 main:2"}) == 0);
  CHECK(new_leaks({"a:1 " + inner + "main:1"}, {inner + "main:1", inner + "main:2"}) == 0);
}

TEST_CASE("the source tells a direct call from one whose frame was lost, and twins apart") {
  const bt::test::TempDir directory;
  const std::string file = directory / "a.c";
  bt::test::write_file(file, "p = xmalloc(8);\nload();\np = malloc(8);\n");
  CHECK(new_leaks({"xmalloc:9 load:9 main:2"}, {"xmalloc:9 main:2"}, file) == 0);
  CHECK(new_leaks({"xmalloc:9 load:9 main:2"}, {"xmalloc:9 main:1"}, file) == 1);
  CHECK(new_leaks({"xmalloc:9 load:9 main:2"}, {"main:3"}, file) == 1);
  CHECK(new_leaks({"load:9 main:2"}, {"twin:9 main:2"}, file) == 0);
  CHECK(new_leaks({"load:9 main:2"}, {"twin:9 main:1"}, file) == 1);
}

TEST_CASE("any run passes the baseline that it wrote, and needs all of it") {
  bt::test::check_property([] {
    Routes routes(*rc::gen::inRange<std::size_t>(1, 12));
    for (std::string& route : routes) {
      route = *rc::gen::element<std::string>("", "k:1 l:1 m:1 n:1 o:1 p:1 ");
      for (int frames = *rc::gen::inRange(1, 7); frames > 0; --frames) {
        route += *rc::gen::element<std::string>("a", "b", "c", "d(int)", "d(char)") +
                 *rc::gen::element<std::string>(":1 ", ":2 ");
      }
      route += *rc::gen::element<std::string>("main:1", "main:2", "", "...");
    }
    const Report report = leaking_by(routes).report(knowing(routes));
    RC_ASSERT(report.leaks.empty());
    RC_ASSERT(report.baseline->stale.empty());
  });
}

TEST_CASE("a baseline leaves the ids alone") {
  Scene scene = leaking_by({"load:2 main:9", "load:3 main:9"});
  CHECK(scene.report(knowing({"load:2 main:9"})).leaks.at(0).id == scene.report().leaks.at(1).id);
}

TEST_CASE("line ends, a byte-order mark, tabs and blank lines change no entry") {
  const std::string clean =
      "backtrack baseline 1\nleak of 8 B from new[]\n  in operator new\n  ...\ndouble-free\n  in b\n";
  const std::string edited =
      "\xef\xbb\xbf\r\nbacktrack\tbaseline 1\r\nleak  of\t8 B from new[] \r\n\r\n\tin\toperator new\r\n...\r\n# "
      "why\r\ndouble-free\r\nin b";
  CHECK(parse_baseline("", clean).entries.size() == 2);
  CHECK(format_baseline(parse_baseline("", edited).entries) == format_baseline(parse_baseline("", clean).entries));
}

TEST_CASE("a malformed baseline is an error with its line") {
  CHECK(baseline_error("leak:a").starts_with("known:1: expected 'backtrack baseline 1'"));
  CHECK(baseline_error("backtrack baseline 3").starts_with("known:1: this baseline has version 3"));
  const std::string header = "backtrack baseline 1\n";
  CHECK(baseline_error(header + "in main").starts_with("known:2: expected the first line of an entry"));
  CHECK(baseline_error(header + "leak of many B from new").starts_with("known:2: expected 'leak of NUMBER"));
  CHECK(baseline_error(header + "double-free\nmain").starts_with("known:3: expected 'leak of ...'"));
  CHECK(baseline_error(header + "double-free\ndouble-free\nin a").starts_with("known:2: this entry has no"));
  CHECK(baseline_error(header + "double-free\nin a\n|||||||").starts_with("known:4: a merge-conflict marker"));
}

TEST_CASE("a new finding that differs from a stale entry only in names that are gone was probably renamed") {
  const auto remarks = [](const Routes& before, const Routes& after) {
    std::string all;
    for (const Leak& leak : leaking_by(after).report(knowing(before)).leaks)
      all += leak.remark.substr(0, leak.remark.find(" (")) + ';';
    return all;
  };
  CHECK(remarks({"xmalloc:1 load:2 main:3"}, {"xmalloc:1 read:2 main:3"}) == "probably renamed from load;");
  CHECK(remarks({"A::get:1 A::load:2 main:3"}, {"B::get:1 B::load:2 main:3"}) ==
        "probably renamed from A::get and A::load;");
  CHECK(remarks({"load:2 main:3"}, {"read:2 main:3", "write:4 main:5"}) == "probably renamed from load;;");
  CHECK_MESSAGE(remarks({"load:2 main:3"}, {"load:2 main:3", "read:4 main:5"}) == ";", "the entry is in use");
  CHECK_MESSAGE(remarks({"get:1 load:2 main:3", "load:4 main:3"}, {"get:1 read:2 main:3", "load:4 main:3"}) == ";",
                "so is the name");
  CHECK(bt::test::contains(leaking_by({"read:2 main:3"}).text(knowing({"load:2 main:3"})),
                           "\n  probably renamed from load (known:5)\n"));
}

TEST_CASE("with a limit on growth, a known leak fails once it and what it owns have too many blocks") {
  const auto leaking = [](std::uint64_t leaders, std::uint64_t owned) {
    Scene scene;
    const auto leader = scene.leak({8 * leaders, leaders}, {{"load", "a.c", 1}, {"main", "a.c", 2}});
    if (owned > 0) scene.leak({owned, owned}, {{"fill", "a.c", 3}}, leader);
    return scene;
  };
  const std::string text =
      format_baseline(*leaking(4, 6).report({.max_growth = 0, .make_baseline = true}).new_baseline);
  CHECK(text.ends_with("\nleak of 8 B from malloc, 10 blocks\n  in load\n  in main\n"));
  const Settings half{.baseline = parse_baseline("known", text), .max_growth = 50, .make_baseline = true};

  CHECK(leaking(15, 0).report(half).verdict == Verdict::clean);
  CHECK(leaking(4, 12).report(half).verdict == Verdict::findings);
  CHECK(leaking(10, 0).report({.baseline = half.baseline, .max_growth = 0}).verdict == Verdict::clean);
  CHECK(leaking(11, 0).report({.baseline = half.baseline, .max_growth = 0}).verdict == Verdict::findings);
  CHECK(leaking(10'000, 0).report({.baseline = half.baseline}).verdict == Verdict::clean);
  CHECK(bt::test::contains(leaking(10'000, 0).text(half), "known, but grown from 10 blocks to 10,000 (known:5)"));
  CHECK(leaking(15, 0).report(half).new_baseline->at(0).blocks == 10);
  CHECK(leaking(3, 0).report(half).new_baseline->at(0).blocks == 3);
  CHECK(bt::test::contains(baseline_error("backtrack baseline 2\nleak of 8 B from new, many blocks\n"),
                           "known:2: expected ', NUMBER blocks'"));
}

TEST_CASE("a Swift function has the same id and entry, whichever library names it") {
  const auto named = [](const std::string& function, const std::string& swift_name) {
    Scene scene;
    scene.leak({8, 1}, {{.function = function, .file = "Cart.swift", .line = 3, .swift_name = swift_name}});
    CHECK(bt::test::contains(scene.text(), function + "   Cart.swift:3"));
    const Report report = scene.report({.make_baseline = true});
    return std::pair(report.suppressed.leaks.at(0).id, report.new_baseline->at(0).functions);
  };
  for (const char* function : {"Shop.Cart.buy", "static Shop.Cart.buy() -> Swift.Int", "static Cart.buy()"}) {
    CHECK(named(function, "buy") == named("buy", ""));
  }
}

}  // namespace bt::report::test
