#include "scan/census.hpp"

#include <doctest/doctest.h>
#include <malloc.h>

#include <memory>
#include <set>
#include <vector>

#include "support/property.hpp"

namespace bt::scan {
namespace {

using snapshot::Amount;
using snapshot::Reachability;
using test::any_below;
using Blocks = std::set<std::size_t>;

/// Real blocks under a tracker of their own, and the pointers between them as a plain graph.
class Heap {
 public:
  Heap() {
    tracker_->start({.depth = 1}, {{.malloc = std::malloc, .free = std::free, .usable_size = malloc_usable_size}});
  }
  Heap(const Heap&) = delete;
  ~Heap() {
    for (const Node& node : nodes_) std::free(node.words);
  }

  /// Each block has a site of its own, so that groups can be told apart, unless `same_site`.
  std::size_t add(std::size_t size, bool same_site = false) {
    const track::SiteId site = same_site ? track::SiteId::none : tracker_->sites().begin_epoch();
    void* block =
        tracker_->allocate(size, snapshot::Allocator::malloc, os::cpu::caller_of(backtrack::detail::own_frame()));
    nodes_.push_back({static_cast<os::Address*>(block), size, site});
    return nodes_.size() - 1;
  }

  os::Address pointer_into(std::size_t block, std::size_t offset) const {
    return os::address_of(nodes_[block].words) + offset % nodes_[block].size;
  }

  void link(std::size_t from, std::size_t to, std::size_t offset = 0) {
    Node& node = nodes_[from];
    if (node.targets.size() == node.size / 8) return;
    node.words[node.size / 8 - 1 - node.targets.size()] = pointer_into(to, offset);
    node.targets.push_back(to);
  }

  void hold(std::size_t block, std::size_t offset = 0) {
    root_words_.push_back(pointer_into(block, offset));
    held_.insert(block);
  }

  void ignore(std::size_t block) { tracker_->ignore(pointer_into(block, 5)); }

  Census count(bool list_reachable = true, track::SiteId first_site = track::SiteId::none) {
    os::RangeSet touched;
    touched.add({0, ~os::Address{1}});
    const Root root{os::Range::of(root_words_.data(), root_words_.size() * sizeof(os::Address))};
    return take_census(*tracker_, BlockFinder(tracker_->heap()), touched, {&root, 1}, {first_site, list_reachable});
  }

  Blocks closure(Blocks found) const {
    for (std::vector<std::size_t> open(found.begin(), found.end()); !open.empty();) {
      const Node& node = nodes_[open.back()];
      open.pop_back();
      std::ranges::copy_if(node.targets, std::back_inserter(open),
                           [&](std::size_t target) { return found.insert(target).second; });
    }
    return found;
  }

  Amount amount_of(const Blocks& blocks) const {
    Amount sum;
    for (const std::size_t block : blocks) sum += {nodes_[block].size, 1};
    return sum;
  }

  const Blocks& held() const { return held_; }
  track::SiteId site_of(std::size_t block) const { return nodes_[block].site; }
  std::size_t block_at(track::SiteId site) const {
    return static_cast<std::size_t>(std::ranges::find(nodes_, site, &Node::site) - nodes_.begin());
  }

 private:
  struct Node {
    os::Address* words;
    std::size_t size;
    track::SiteId site;
    std::vector<std::size_t> targets;
  };

  std::unique_ptr<track::Tracker> tracker_ = std::make_unique<track::Tracker>();
  std::vector<Node> nodes_;
  std::vector<os::Address> root_words_;
  Blocks held_;
};

std::size_t fill_at_random(Heap& heap) {
  const std::size_t count = 1 + any_below(40);
  for (std::size_t i = 0; i < count; ++i)
    heap.add(*rc::gen::element<std::size_t>(1, 16, 24, 100, 1023, 1024, 5000, 40000));
  for (std::size_t i = any_below(2 * count); i > 0; --i)
    heap.link(any_below(count), any_below(count), any_below(2) * any_below(50000));
  for (std::size_t i = any_below(3); i > 0; --i) heap.hold(any_below(count), any_below(50000));
  return count;
}

}  // namespace

TEST_CASE("on random heaps, each block gets the verdict and an owner that a model allows") {
  test::check_property([] {
    Heap heap;
    const std::size_t count = fill_at_random(heap);
    Blocks ignored = heap.held();
    if (any_below(2) == 0) {
      const std::size_t block = any_below(count);
      heap.ignore(block);
      ignored.insert(block);
    }
    const Blocks reachable = heap.closure(heap.held());
    const Blocks excused = heap.closure(ignored);
    RC_ASSERT((heap.count(false).reachable == heap.amount_of(reachable)));

    const Census census = heap.count();
    Blocks seen;
    Blocks leaders;
    for (const Forest::Group& group : census.forest.groups()) {
      const std::size_t block = heap.block_at(group.site);
      const Reachability expected = reachable.contains(block) ? Reachability::reachable
                                    : excused.contains(block) ? Reachability::ignored
                                                              : Reachability::leaked;
      RC_ASSERT(seen.insert(block).second);
      RC_ASSERT((group.amount == heap.amount_of({block})));
      RC_ASSERT(census.forest.holders()[group.holder].reachability == expected);
      if (group.owner)
        RC_ASSERT(heap.closure({heap.block_at(census.forest.groups()[*group.owner].site)}).contains(block));
      if (!group.owner && expected == Reachability::leaked) leaders.insert(block);
    }
    RC_ASSERT(seen.size() == count);
    RC_ASSERT(census.has_leaks == !leaders.empty());
    // One bug, one record: no leader leads to another.
    for (const std::size_t leader : leaders) {
      for (const std::size_t block : heap.closure({leader})) RC_ASSERT(block == leader || !leaders.contains(block));
    }
  });
}

TEST_CASE("blocks from before a mark are roots, and are not counted") {
  test::check_property([] {
    Heap heap;
    const std::size_t count = fill_at_random(heap);
    const std::size_t first = any_below(count);
    Blocks roots = heap.held();
    for (std::size_t block = 0; block < first; ++block) roots.insert(block);
    Blocks reachable = heap.closure(roots);
    reachable.erase(reachable.begin(), reachable.lower_bound(first));

    const Census census = heap.count(true, heap.site_of(first));
    RC_ASSERT((census.reachable == heap.amount_of(reachable)));
    RC_ASSERT(census.has_leaks == (reachable.size() < count - first));
  });
}

TEST_CASE("a block that points into a lost cycle owns all of it, whichever member it points to") {
  for (std::size_t outsider = 0; outsider < 3; ++outsider) {
    for (const std::size_t entered : {(outsider + 1) % 3, (outsider + 2) % 3}) {
      Heap heap;
      for (std::size_t i = 0; i < 3; ++i) heap.add(16);
      heap.link((outsider + 1) % 3, (outsider + 2) % 3);
      heap.link((outsider + 2) % 3, (outsider + 1) % 3);
      heap.link(outsider, entered);
      const Census census = heap.count();
      CHECK(std::ranges::count_if(census.forest.groups(), [](const Forest::Group& group) { return !group.owner; }) ==
            1);
      CHECK(heap.block_at(census.forest.groups()[0].site) == outsider);
    }
  }
}

TEST_CASE("a lost list is its head, which owns one group with all the rest") {
  Heap heap;
  for (std::size_t i = 0; i < 1000; ++i) heap.add(16, true);
  for (std::size_t i = 1; i < 1000; ++i) heap.link(i, i - 1);
  const Census census = heap.count();
  REQUIRE(census.forest.groups().size() == 2);
  CHECK((census.forest.groups()[0].amount == Amount{16, 1}));
  CHECK((census.forest.groups()[1].amount == Amount{15984, 999}));
}

}  // namespace bt::scan
