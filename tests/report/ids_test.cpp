#include "report/model/ids.hpp"

#include <doctest/doctest.h>

#include <set>

#include "report/scene.hpp"

namespace bt::report::test {
namespace {

std::string id_of(const std::vector<At>& frames, bool truncated = false) {
  Scene scene;
  scene.add({.stack = scene.stack(frames, truncated), .amount = {1, 1}});
  return to_string(scene.report().leaks.at(0).id);
}

}  // namespace

TEST_CASE("an id is the same in every release") {
  CHECK(id_of({{"open_session", "a.c", 1}, {"handle", "a.c", 2}, {"main", "a.c", 3}}) == "fa1283b5f28d96eb");
}

TEST_CASE("an id outlives moved lines, another checkout and another depth") {
  const std::string id = id_of({{"a", "x.c", 1}, {"b", "x.c", 2}, {"c", "x.c", 3}, {"main", "x.c", 4}});
  CHECK(id == id_of({{"a", "/new/y.c", 7, "/new/app"}, {"b", "y.c", 8, app, true}, {"c", "y.c", 9}}, true));
  CHECK(id != id_of({{"a", "x.c", 1}, {"b", "x.c", 2}, {"d", "x.c", 3}}));
}

TEST_CASE("an id leaves out generated numbering and the standard library") {
  CHECK(id_of({{"f.isra.0"}, {"g()::{lambda()#2}::operator()() const"}, {"DOCTEST_ANON_FUNC_13()"}}) ==
        id_of({{"f"}, {"g()::$_0::operator()() const"}, {"DOCTEST_ANON_FUNC_15()"}}));
  CHECK(id_of({{"std::vector<int>::reserve(unsigned long)"}, {"main"}, {.module = libc}, {"_start"}}) ==
        id_of({{"main"}}));
}

TEST_CASE("a frame with no name gives its module's file name") {
  CHECK(id_of({{.module = "/a/libx.so"}}) == id_of({{.module = "/b/libx.so"}}));
  CHECK(id_of({{.module = "/a/libx.so"}}) != id_of({{.module = "/a/liby.so"}}));
}

TEST_CASE("records with equal names are told apart by their order in the source, and not by their size") {
  Scene before;
  before.leak({1, 1}, {{"f", "a.c", 9}});
  before.leak({2, 1}, {{"f", "a.c", 10}});
  Scene after;
  after.leak({1, 1}, {{"f", "a.c", 120}});
  after.leak({2, 1}, {{"f", "a.c", 99}});
  const Report old_report = before.report();
  const Report new_report = after.report();
  CHECK(old_report.leaks[0].id != old_report.leaks[1].id);
  CHECK(old_report.leaks[0].id == new_report.leaks[1].id);
  CHECK(old_report.leaks[1].id == new_report.leaks[0].id);
  CHECK(to_string(old_report.leaks[1].id) == id_of({{"f", "a.c", 1}}));
}

TEST_CASE("the kind is part of an id") {
  Scene scene;
  const auto stack = scene.stack({{"f", "a.c", 1}});
  scene.last().bad_frees = {{.stack = stack}};
  const Id double_free = scene.report().bad_frees.at(0).id;
  scene.last().bad_frees[0].kind = snapshot::BadFreeKind::unknown_pointer;
  CHECK(scene.report().bad_frees.at(0).id != double_free);
}

TEST_CASE("the prefix that the text shows is as long as it takes to be unique") {
  Scene scene;
  for (std::uint32_t line = 1; line <= 20'000; ++line) scene.leak({1, 1}, {{"f", "a.c", line}});
  const Report report = scene.report();
  const std::size_t length = unique_id_length(report);
  std::set<std::string> prefixes;
  std::set<std::string> shorter;
  for (const Leak& leak : report.leaks) {
    prefixes.insert(to_string(leak.id).substr(0, length));
    shorter.insert(to_string(leak.id).substr(0, length - 1));
  }
  CHECK(prefixes.size() == 20'000);
  CHECK(shorter.size() < 20'000);
}

}  // namespace bt::report::test
