#include "viewers/samples.hpp"

#include <array>

#include "report/model/holders.hpp"

namespace bt::viewers {
namespace {

using report::Difference;

Difference weight_of(const report::Amount& amount) { return Difference::between({}, amount); }

void add_leak(std::vector<Sample>& samples, const report::Leak& leak) {
  samples.push_back({Measure::leaked, leak.blocks.stack, weight_of(leak.blocks.amount)});
  // A record may have several owners. Its first link is from one that came before it, so those links make a tree.
  std::vector<std::vector<report::StackId>> chain_to(leak.owns.size());
  for (const report::Ownership& link : leak.ownership) {
    std::vector<report::StackId> chain{leak.blocks.stack};
    if (link.owner) {
      chain = chain_to[*link.owner];
      if (chain.size() == report::Chain::most_links) chain.erase(chain.begin() + 1);
      chain.push_back(leak.owns[*link.owner].stack);
    }
    if (chain_to[link.owned].empty()) chain_to[link.owned] = chain;
    samples.push_back({Measure::leaked, leak.owns[link.owned].stack, weight_of(link.amount), {}, std::move(chain)});
  }
}

void add_reachable(std::vector<Sample>& samples, const report::Report& report) {
  report::Amount listed;
  for (const report::Reachable& record : report::all_reachable(report)) {
    if (record.holders.empty()) {
      samples.push_back({Measure::reachable, record.blocks.stack, weight_of(record.blocks.amount)});
      listed += record.blocks.amount;
    }
    for (const report::Holder& holder : record.holders) {
      for (const report::Chain& chain : holder.chains) {
        samples.push_back(
            {Measure::reachable, record.blocks.stack, weight_of(chain.amount), describe_holder(holder), chain.links});
        listed += chain.amount;
      }
    }
  }
  // Estimates do not add up to the total.
  if (listed.blocks < report.totals.reachable.blocks && (listed.blocks == 0 || !is_sampled(report))) {
    samples.push_back({Measure::reachable, std::nullopt, Difference::between(listed, report.totals.reachable),
                       "a root that was not recorded"});
  }
}

/// Holders can gain more than their site did, by taking blocks over from others. They share out the site's growth.
void add_growth(std::vector<Sample>& samples, const report::Growth& site) {
  Difference rest = site.growth;
  for (const auto& [holder, growth] : site.holders) {
    const Difference share = growth.bytes < rest.bytes ? growth : rest;
    samples.push_back({Measure::growth, site.blocks.stack, share, describe_holder(holder), holder.chains[0].links});
    rest += {-share.bytes, -share.blocks};
    if (rest.bytes == 0) return;
  }
  samples.push_back({Measure::growth, site.blocks.stack, rest});
}

}  // namespace

std::string_view name(Measure measure) {
  constexpr std::array<std::string_view, 5> names{"leaked", "reachable", "growth", "allocated", "peak"};
  return names[static_cast<std::size_t>(measure)];
}

std::vector<Sample> samples_of(const report::Report& report) {
  std::vector<Sample> samples;
  for (const report::Leak& leak : report.leaks) add_leak(samples, leak);
  add_reachable(samples, report);
  if (report.change) {
    for (const report::Growth& site : report.change->reachable) add_growth(samples, site);
    for (const report::Growth& leak : report.change->leaks) add_growth(samples, leak);
  }
  return samples;
}

std::vector<Sample> profile_samples_of(const report::Report& report) {
  std::vector<Sample> samples;
  for (const report::Process& process : report.processes) {
    if (!process.profile) continue;
    for (const report::ProfiledSite& site : process.profile->sites) {
      if (!is_diff(report)) samples.push_back({Measure::allocated, site.stack, weight_of(site.tally.allocated)});
      if (site.tally.at_peak.blocks > 0) samples.push_back({Measure::peak, site.stack, weight_of(site.tally.at_peak)});
    }
  }
  if (!is_diff(report)) return samples;
  for (const report::Growth& site : report.change->allocations)
    samples.push_back({Measure::allocated, site.blocks.stack, site.growth});
  return samples;
}

}  // namespace bt::viewers
