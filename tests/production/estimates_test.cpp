// The sampler, the sites and the weights together, on rows of allocations whose sums are known.
#include "report/build/estimates.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <random>

#include "track/byte_sampler.hpp"
#include "track/site_table.hpp"

namespace bt {
namespace {

using snapshot::Amount;
using snapshot::Reachability;
using snapshot::Sampling;
using snapshot::StackIndex;

constexpr std::uint64_t interval = 4096;
constexpr std::size_t stack_count = 2;
constexpr StackIndex caller_alone{stack_count};

/// The stack and the size of the allocation with that number.
using Pattern = std::function<std::pair<std::size_t, std::size_t>(std::size_t)>;
using Amounts = std::array<Amount, stack_count>;

/// Both stacks allocate through one wrapper, so only samples tell them apart.
snapshot::Snapshot empty_snapshot() {
  snapshot::Snapshot made{.process = {.sample_interval = interval}};
  for (std::uint64_t i = 0; i < stack_count; ++i)
    made.stacks.push_back({{{.offset = 1}, {.offset = 2 + i}}, false, Sampling::sampled});
  made.stacks.push_back({{{.offset = 1}}, true, Sampling::unsampled});
  return made;
}

snapshot::Snapshot sample(const Pattern& pattern, std::size_t count, Reachability reachability, std::uint64_t seed) {
  track::ByteSampler sampler;
  sampler.set_interval(interval);
  sampler.start(seed);
  const auto sites = std::make_unique<track::SiteTable>();
  std::array<capture::Stack, stack_count> stacks{};
  std::map<std::pair<StackIndex, std::size_t>, Amount> groups;
  for (std::size_t i = 0; i < count; ++i) {
    const auto [stack, size] = pattern(i);
    if (track::ByteSampler::passes_over(size) || !sampler.chooses(size)) {
      groups[{caller_alone, std::bit_width(size)}] += {size, 1};
    } else {
      const track::SiteId site = sites->site_for_sample(&stacks[stack], snapshot::Allocator::malloc, size);
      groups[{static_cast<StackIndex>(stack), static_cast<std::size_t>(site)}] += {size, 1};
    }
  }
  snapshot::Snapshot made = empty_snapshot();
  for (const auto& [key, amount] : groups)
    made.groups.push_back({.reachability = reachability, .stack = key.first, .amount = amount});
  return made;
}

/// The mean of many runs is within 2% of the truth, which is about four of its standard errors or more.
void check_unbiased(const Pattern& pattern, std::size_t count) {
  constexpr std::uint64_t runs = 150;
  Amounts truth{};
  Amount whole;
  for (std::size_t i = 0; i < count; ++i) {
    truth[pattern(i).first] += {pattern(i).second, 1};
    whole += {pattern(i).second, 1};
  }
  for (const Reachability reachability : {Reachability::reachable, Reachability::leaked}) {
    Amounts sums{};
    for (std::uint64_t seed = 0; seed < runs; ++seed) {
      Amount all;
      for (const snapshot::Group& group : report::estimate_groups(sample(pattern, count, reachability, seed))) {
        if (group.stack != caller_alone) sums[static_cast<std::size_t>(group.stack)] += group.amount;
        all += group.amount;
      }
      if (reachability == Reachability::leaked) REQUIRE(all == whole);
    }
    for (std::size_t stack = 0; stack < stack_count; ++stack) {
      CAPTURE(stack);
      const auto ratio = [&](std::uint64_t Amount::* part) {
        return static_cast<double>(sums[stack].*part) / static_cast<double>(runs * truth[stack].*part);
      };
      CHECK(std::abs(ratio(&Amount::bytes) - 1) < 0.02);
      CHECK(std::abs(ratio(&Amount::blocks) - 1) < 0.02);
    }
  }
}

}  // namespace

TEST_CASE("estimates are unbiased for small blocks") {
  check_unbiased([](std::size_t i) { return std::pair(i % 2, i % 2 == 0 ? 64 : 100); }, 30'000);
}

TEST_CASE("estimates are unbiased for blocks near the interval and far above it") {
  check_unbiased([](std::size_t i) { return std::pair(i % 2, i % 2 == 0 ? 3000 : 1 << 20); }, 1000);
}

TEST_CASE("estimates are unbiased for one stack's blocks of many sizes") {
  check_unbiased([](std::size_t i) { return std::pair(i % 2, 200 + i * 7919 % 9000); }, 2000);
}

TEST_CASE("estimates are unbiased for a period that equals the interval") {
  check_unbiased([](std::size_t i) { return std::pair(i % 8 == 0 ? 1 : 0, interval / 8); }, 16'000);
}

TEST_CASE("samples do not take what is far more than they can stand for") {
  snapshot::Snapshot made = empty_snapshot();
  // Among the leaders that were passed over are some that own much. No sampled one owns anything.
  made.groups = {{.stack = StackIndex{0}, .amount = {6400, 100}},
                 {.stack = caller_alone, .amount = {409'600, 6400}},
                 {.owner = snapshot::GroupIndex{1}, .stack = StackIndex{1}, .amount = {100 << 20, 10}}};
  const std::vector<snapshot::Group> groups = report::estimate_groups(made);
  REQUIRE(groups.size() == 3);
  CHECK(groups[0].amount.bytes < 500'000);
  CHECK(groups[2].amount.bytes > 99 << 20);
  CHECK(groups[2].owner == snapshot::GroupIndex{1});
}

}  // namespace bt
