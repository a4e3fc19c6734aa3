#include "report/build/profile.hpp"

#include <algorithm>
#include <numeric>

#include "report/build/estimates.hpp"
#include "report/model/sorting.hpp"

namespace bt::report {
namespace {

using snapshot::Tally;

/// A stack has a site in each epoch, and a sampled one for each size.
std::vector<snapshot::ProfiledSite> join_alike(const std::vector<snapshot::ProfiledSite>& sites) {
  std::vector<snapshot::ProfiledSite> joined;
  Numbering<2> numbers;
  for (const snapshot::ProfiledSite& site : sites) {
    const auto [number, fresh] = numbers.find_or_add(joined.size(), site.stack, site.allocator);
    if (fresh) joined.push_back({site.stack, site.allocator});
    joined[number].tally += site.tally;
  }
  return joined;
}

std::vector<bool> choose_leaders(const std::vector<snapshot::ProfiledSite>& sites) {
  constexpr std::size_t most_by_measure = 50;
  std::vector<bool> chosen(sites.size());
  std::vector<std::size_t> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  const auto choose_by = [&](auto measure) {
    const auto leaders = std::span(order).first(std::min(order.size(), most_by_measure));
    std::ranges::partial_sort(order, order.begin() + std::ssize(leaders), {},
                              [&](std::size_t i) { return std::pair(~measure(sites[i].tally), i); });
    for (const std::size_t i : leaders) chosen[i] = true;
  };
  choose_by([](const Tally& tally) { return tally.at_peak.bytes; });
  choose_by([](const Tally& tally) { return tally.allocated.blocks; });
  choose_by([](const Tally& tally) { return tally.allocated.bytes; });
  choose_by([](const Tally& tally) { return tally.temporary; });
  return chosen;
}

}  // namespace

RawProfile gather_profile(const snapshot::Snapshot& snapshot, bool whole, StackSymbolizer& symbolizer) {
  constexpr std::size_t always_whole = 200;
  const std::vector<snapshot::ProfiledSite> sites =
      join_alike(snapshot.process.sample_interval != 0 ? estimate_profile(snapshot) : snapshot.profile);
  const std::vector<bool> chosen =
      whole || sites.size() <= always_whole ? std::vector(sites.size(), true) : choose_leaders(sites);
  RawProfile raw{{.timeline = snapshot.timeline.value_or(snapshot::Timeline{})}};
  for (const snapshot::ProfiledSite& exact : snapshot.profile) raw.profile.total += exact.tally;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (chosen[i]) {
      raw.sites.emplace_back(symbolizer.add(sites[i].stack), sites[i]);
    } else {
      raw.profile.unlisted += sites[i].tally;
    }
  }
  return raw;
}

Profile merge_profile(RawProfile raw, const StackSymbolizer& symbolizer) {
  std::vector<ProfiledSite>& sites = raw.profile.sites;
  Numbering<2> numbers;
  for (const auto& [stack, site] : raw.sites) {
    const auto [number, fresh] = numbers.find_or_add(sites.size(), symbolizer[stack], site.allocator);
    if (fresh) sites.push_back({{}, symbolizer[stack], site.allocator});
    sites[number].tally += site.tally;
  }
  sort_largest_first(sites, [](const ProfiledSite& site) { return site.tally.at_peak; });
  return std::move(raw.profile);
}

}  // namespace bt::report
