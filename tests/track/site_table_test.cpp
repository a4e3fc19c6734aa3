#include "track/site_table.hpp"

#include <doctest/doctest.h>

#include <array>
#include <memory>
#include <thread>
#include <vector>

namespace bt::track {
namespace {

constexpr Method by_calloc = snapshot::Allocator::calloc;

std::vector<capture::Stack> numbered_stacks(std::size_t count) {
  std::vector<capture::Stack> stacks(count);
  for (std::uint32_t i = 0; i < count; ++i) stacks[i].id = capture::StackId{i + 1};
  return stacks;
}

}  // namespace

TEST_CASE("a stack keeps its site through an epoch, and gets a later one in the next") {
  const auto sites = std::make_unique<SiteTable>();
  const std::vector<capture::Stack> stacks = numbered_stacks(1);
  const SiteId first = sites->site_for(stacks.data(), by_calloc);
  CHECK(sites->site_for(stacks.data(), by_calloc) == first);
  const SiteId mark = sites->begin_epoch();
  CHECK(first < mark);
  CHECK(sites->known_site(stacks.data()) == SiteId::none);
  CHECK(sites->site_for(stacks.data(), by_calloc) == mark);
  CHECK((*sites)[mark].stack == stacks[0].id);
}

TEST_CASE("threads that meet a stack at once agree on its site") {
  const auto sites = std::make_unique<SiteTable>();
  const std::vector<capture::Stack> stacks = numbered_stacks(20000);
  std::array<std::vector<SiteId>, 4> answers;
  std::vector<std::jthread> threads;
  threads.reserve(answers.size());
  for (std::vector<SiteId>& ids : answers) {
    threads.emplace_back([&] {
      for (const capture::Stack& stack : stacks) ids.push_back(sites->site_for(&stack, by_calloc));
    });
  }
  threads.clear();

  for (const std::vector<SiteId>& ids : answers) CHECK(ids == answers[0]);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const Site& site = (*sites)[answers[0][i]];
    if (site.stack != stacks[i].id || site.method.allocator() != by_calloc.allocator()) ++wrong;
  }
  CHECK(wrong == 0);
}

}  // namespace bt::track
