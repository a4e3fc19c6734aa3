#include <doctest/doctest.h>

#include "report/scene.hpp"

namespace bt::report::test {

TEST_CASE("the same leak in many processes is one record") {
  Scene scene;
  for (int i = 0; i < 40; ++i) {
    scene.add_descendant(app);
    scene.leak({10, 1}, {{"work", "a.c", 3}, {"main", "a.c", 9}});
    scene.leak({10, 1}, {{"work", "a.c", 3}, {"main", "a.c", 9}});
  }
  scene.leak({5000, 1}, {{"work", "a.c", 3}, {"main", "a.c", 10}});
  const Report report = scene.report();
  REQUIRE(report.leaks.size() == 2);
  CHECK(report.leaks[0].processes == std::vector{ProcessIndex{40}});
  CHECK(report.leaks[1].processes.size() == 40);
  CHECK(report.leaks[1].blocks.amount == Amount{800, 80});
  CHECK(report.processes[0].leaked == Amount{});
  CHECK(report.processes[1].leaked == Amount{20, 2});
  CHECK(report.totals.leaked == Amount{5800, 81});
}

TEST_CASE("without lines, stacks are the same only if their addresses are") {
  Scene scene;
  scene.leak({1, 1}, {{"work"}});
  scene.leak({2, 1}, {{"work"}});
  scene.snapshots.push_back(scene.last());
  CHECK(scene.report().leaks.size() == 2);
}

TEST_CASE("the command comes first, wherever its snapshot stood") {
  Scene scene;
  scene.add_descendant("/home/ada/child");
  scene.leak({1, 1}, {{"work", "a.c", 3}});
  std::swap(scene.snapshots[0], scene.snapshots[1]);
  const Report report = scene.report();
  CHECK(report.processes[0].pid == 100);
  CHECK(report.leaks.at(0).processes == std::vector{ProcessIndex{1}});
}

TEST_CASE("all that a leak owns is folded under it by stack, and who owns whom is kept") {
  Scene scene;
  const auto table = scene.leak({8, 1}, {{"table", "a.c", 1}});
  const auto rows = scene.leak({20, 2}, {{"row", "a.c", 2}}, table);
  scene.leak({100, 4}, {{"text", "a.c", 3}}, rows);
  scene.leak({1, 1}, {{"text", "a.c", 3}}, table);
  const Report report = scene.report();
  REQUIRE(report.leaks.size() == 1);
  const Leak& leak = report.leaks[0];
  CHECK(leak.blocks.amount == Amount{8, 1});
  CHECK(leak.total == Amount{129, 8});
  REQUIRE(leak.owns.size() == 2);
  CHECK(leak.owns[0].amount == Amount{101, 5});
  CHECK(leak.owns[1].amount == Amount{20, 2});

  std::vector<std::tuple<int, std::size_t, std::uint64_t>> links;
  links.reserve(leak.ownership.size());
  for (const Ownership& link : leak.ownership) {
    links.emplace_back(link.owner ? static_cast<int>(*link.owner) : -1, link.owned, link.amount.bytes);
  }
  CHECK(links == decltype(links){{-1, 1, 20}, {1, 0, 100}, {-1, 0, 1}});
}

TEST_CASE("a very long chain of owners is one leak") {
  Scene scene;
  const auto stack = scene.stack({{"node", "a.c", 1}});
  std::optional<snapshot::GroupIndex> owner;
  for (int i = 0; i < 200'000; ++i) owner = scene.add({.owner = owner, .stack = stack, .amount = {1, 1}});
  const Report report = scene.report();
  REQUIRE(report.leaks.size() == 1);
  CHECK(report.leaks[0].owns.at(0).amount.blocks == 199'999);
  CHECK(report.leaks[0].ownership.size() == 2);
}

TEST_CASE("bad frees merge if their kind and all their stacks agree") {
  Scene scene;
  const auto add = [&](snapshot::BadFreeKind kind, std::uint32_t allocating_line) {
    scene.add_descendant(app);
    const snapshot::BadFree bad{.kind = kind,
                                .count = 2,
                                .stack = scene.stack({{"drop", "a.c", 5}}),
                                .allocated = scene.stack({{"make", "a.c", allocating_line}})};
    scene.last().bad_frees.push_back(bad);
  };
  add(snapshot::BadFreeKind::double_free, 1);
  add(snapshot::BadFreeKind::double_free, 2);
  add(snapshot::BadFreeKind::interior_pointer, 1);
  add(snapshot::BadFreeKind::double_free, 1);
  const Report report = scene.report();
  REQUIRE(report.bad_frees.size() == 3);
  CHECK(report.bad_frees[0].count == 4);
  CHECK(report.bad_frees[0].processes == std::vector{ProcessIndex{1}, ProcessIndex{4}});
}

TEST_CASE("reachable blocks are listed on request, with the roots at the top of their chains") {
  Scene scene;
  const auto keep = [&](snapshot::Group group) {
    group.reachability = snapshot::Reachability::reachable;
    return scene.add(group);
  };
  const auto item = scene.stack({{"item", "a.c", 2}});
  const auto table =
      keep({.root = scene.global("cache"), .stack = scene.stack({{"table", "a.c", 1}}), .amount = {8, 1}});
  keep({.root = scene.global(""), .stack = item, .amount = {10, 1}});
  keep({.owner = table, .stack = item, .amount = {90, 9}});
  scene.last().totals = {{108, 11}, true};

  CHECK_FALSE(scene.report().reachable);
  CHECK(scene.lookups == 0);

  const Report report = scene.report({.reachable = true});
  CHECK(report.verdict == Verdict::clean);
  CHECK(report.notes.empty());
  REQUIRE(report.reachable->size() == 2);
  const Reachable& items = report.reachable->front();
  CHECK(items.blocks.amount == Amount{100, 10});
  REQUIRE(items.holders.size() == 2);
  CHECK(items.holders[0].name == "cache");
  CHECK(items.holders[1].name == "app+0x1");
}

}  // namespace bt::report::test
