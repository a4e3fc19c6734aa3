#include "growth/history.hpp"

#include <doctest/doctest.h>

#include <sstream>

#include "growth/watch_table.hpp"
#include "report/scene.hpp"
#include "viewers/samples.hpp"
#include "viewers/viewers.hpp"

namespace bt::growth {
namespace {

using report::Difference;

/// Blocks made in `function`, which `global` holds through a block made in `via`, if that is given.
struct Held {
  std::string global;
  std::string function;
  std::uint64_t bytes;
  std::string via;
};

/// Stacks and roots are numbered, and given addresses, in the order of `heap`.
report::Report report_of(const std::vector<Held>& heap) {
  report::test::Scene scene;
  for (const Held& held : heap) {
    const auto add = [&](snapshot::Group group, const std::string& function, std::uint64_t bytes) {
      group.reachability = snapshot::Reachability::reachable;
      group.stack = scene.stack({{function, "a.c", 1}, {"main", "a.c", 9}});
      group.amount = {bytes, 1};
      scene.last().totals.reachable += group.amount;
      return scene.add(group);
    };
    snapshot::Group place{.root = scene.global(held.global)};
    if (!held.via.empty()) place = {.owner = add(place, held.via, 8)};
    add(place, held.function, held.bytes);
  }
  scene.last().totals.reachable_listed = true;
  return scene.report({.reachable = true});
}

struct Compared {
  Compared(const std::vector<Held>& before, const std::vector<Held>& after) : report(report_of(after)) {
    History history;
    history.remember(report_of(before), 0);
    change = history.add(report, 2'000'000'000);
    report.change = std::make_shared<const report::Change>(change);
  }

  std::string function(report::StackId stack) const {
    return report.stacks[report.stacks[stack].addresses[0]].frames[0].function;
  }

  report::Report report;
  report::Change change;
};

}  // namespace

TEST_CASE("sites and holders are matched by name, whatever their order and addresses") {
  const Compared diff({{"pool", "big", 9000}, {"cache", "item", 100}, {"log", "line", 50}},
                      {{"log", "line", 20}, {"fresh", "node", 7}, {"cache", "item", 400}, {"pool", "big", 9000}});
  REQUIRE(diff.change.reachable.size() == 2);
  const report::Growth& first = diff.change.reachable[0];
  CHECK(diff.function(first.blocks.stack) == "item");
  CHECK(first.growth == Difference{300, 0});
  CHECK(first.sizes == std::vector<std::uint64_t>{100, 400});
  CHECK(first.holders.at(0).holder.name == "cache");
  CHECK(diff.change.grown == Difference{307, 1});
  CHECK(diff.change.net == Difference{277, 1});
}

TEST_CASE("a block that only passes to another holder is not news") {
  CHECK(Compared({{"one", "big", 9000}}, {{"other", "big", 9000}}).change.reachable.empty());

  const Compared diff({{"one", "item", 9000}}, {{"other", "item", 9100}, {"third", "item", 5}});
  std::int64_t sampled = 0;
  for (const viewers::Sample& sample : viewers::samples_of(diff.report)) {
    if (sample.measure == viewers::Measure::growth) sampled += sample.weight.bytes;
  }
  CHECK(sampled == 105);
}

TEST_CASE("the holder and the chain that grew are named, and not the largest") {
  const Compared diff({{"pool", "item", 9000}, {"cache", "item", 5000, "still"}, {"cache", "item", 10, "queue"}},
                      {{"pool", "item", 9000}, {"cache", "item", 5000, "still"}, {"cache", "item", 90, "queue"}});
  const std::vector<report::HolderGrowth>& holders = diff.change.reachable.at(0).holders;
  REQUIRE(holders.size() == 1);
  CHECK(holders[0].holder.name == "cache");
  CHECK(diff.function(holders[0].holder.chains.at(0).links.at(0)) == "queue");
}

TEST_CASE("a history forgets the moments beyond its limit") {
  History history(2);
  history.remember(report_of({{"cache", "item", 1}}), 1);
  history.remember(report_of({{"cache", "item", 50}}), 2);
  CHECK(history.add(report_of({{"cache", "item", 60}}), 3).grown.bytes == 10);
}

TEST_CASE("watch's table fits its screen, and names stay text") {
  std::vector<Held> heap{{std::string(200, 'g'), "evil\x1b\t" + std::string(200, 'f'), 4096}};
  for (std::uint64_t i = 1; i < 40; ++i) heap.push_back({"cache", "make" + std::to_string(i), i});
  const Compared diff({}, heap);
  for (const std::size_t columns : {50U, 80U, 300U}) {
    std::istringstream table(watch_table(diff.report, diff.change, "app", {.columns = columns, .rows = 12}));
    int lines = 0;
    for (std::string line; std::getline(table, line); ++lines) {
      CHECK(line.size() < columns);
      CHECK(line.find('\x1b') == std::string::npos);
    }
    CHECK(lines == 11);
  }
  const std::string lines = watch_lines(diff.report, diff.change);
  CHECK(lines.find("1970-01-01T00:00:02Z\tgrowth\t2048\t4096\t1\tevil\\x1b\\x09f") != std::string::npos);
}

TEST_CASE("folded stacks run from the outermost call, with no separator inside a name") {
  report::test::Scene scene;
  const auto leader = scene.leak({30, 1}, {{"a;b\nc", "a.c", 1}, {"main", "a.c", 9}});
  scene.leak({5, 1}, {{"part", "a.c", 2}, {"main", "a.c", 9}}, leader);
  scene.leak({6, 1}, {{"part", "a.c", 3}, {"main", "a.c", 9}}, leader);
  scene.last().totals.reachable = {70, 2};
  const auto folded = [&](bool reachable) {
    std::ostringstream out;
    viewers::write_folded(out, scene.report({.reachable = reachable}));
    return out.str();
  };
  CHECK(folded(false) == "leaked;main;a:b\\x0ac 30\nleaked;main;part 11\n");
  CHECK(folded(true) == folded(false) + "reachable;(not listed) 70\n");
}

}  // namespace bt::growth
