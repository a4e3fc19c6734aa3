#include "growth/history.hpp"

#include <algorithm>

#include "report/build/stack_symbolizer.hpp"
#include "report/model/sorting.hpp"

namespace bt::growth {

using report::Difference;
using report::Growth;

/// Gives each site, holder and chain of one report a key that is the same in every report.
class History::Keys {
 public:
  Keys(History& history, const report::Stacks& stacks) : history_(history) {
    std::u32string addresses;
    for (const report::ReturnAddress& address : stacks.addresses)
      addresses += of_name(report::identity(address, stacks));
    for (const report::Stack& stack : stacks.stacks) {
      std::u32string parts{U's', stack.variety()};
      for (const report::AddressId address : stack.addresses) parts += addresses[static_cast<std::size_t>(address)];
      stacks_ += of_parts(std::move(parts));
    }
  }

  Key of(const report::Leak& leak) { return of_blocks(U'l', leak.blocks); }
  Key of(const report::Reachable& record) { return of_blocks(U'r', record.blocks); }
  Key of(const report::ProfiledSite& site) { return of_blocks(U'a', {site.stack, site.allocator}); }
  Key of(const report::Resource& resource, const report::Stacks& stacks) {
    return of_parts({U'd', stacks_[static_cast<std::size_t>(resource.stack)], static_cast<Key>(resource.kind),
                     of_name(stacks[resource.stack].addresses.empty() ? resource.what : "")});
  }
  Key of(Key site, const report::Holder& holder) {
    return of_parts({U'h', site, static_cast<Key>(holder.kind), of_name(holder.name)});
  }
  Key of(Key holder, const report::Chain& chain) {
    std::u32string parts{U't', holder};
    for (const report::StackId link : chain.links) parts += stacks_[static_cast<std::size_t>(link)];
    return of_parts(std::move(parts));
  }

 private:
  Key of_blocks(Key tag, const report::Blocks& blocks) {
    return of_parts({tag, stacks_[static_cast<std::size_t>(blocks.stack)], static_cast<Key>(blocks.allocator),
                     static_cast<Key>(blocks.alignment), static_cast<Key>(blocks.alignment >> 32)});
  }
  Key of_name(const std::string& name) {
    return history_.names_.try_emplace(name, static_cast<Key>(history_.names_.size())).first->second;
  }
  Key of_parts(std::u32string parts) {
    const auto next = static_cast<Key>(history_.combinations_.size());
    return history_.combinations_.try_emplace(std::move(parts), next).first->second;
  }

  History& history_;
  std::u32string stacks_;
};

namespace {

void sort_by_growth(auto& items) {
  report::sort_stably(items, [](const auto& item) { return ~item.growth.bytes; });
}

void for_each_held(const report::Report& report, auto&& visit) {
  std::ranges::for_each(report::all_reachable(report), visit);
  std::ranges::for_each(report.mappings, visit);
}

report::Amount whole_heap(const report::Moment& moment) {
  report::Amount heap = moment.reachable;
  return heap += moment.leaked;
}

}  // namespace

void History::remember(const report::Report& report, std::uint64_t time) {
  Keys keys(*this, report.stacks);
  remember(report, time, keys);
}

void History::remember(const report::Report& report, std::uint64_t time, Keys& keys) {
  if (tallies_.size() == most_moments_) tallies_.pop_front();
  Tally& tally = tallies_.emplace_back(Tally{{time, report.totals.leaked, report.totals.reachable}});
  const auto count = [&](Key key, const report::Amount& amount) {
    if (key >= tally.amounts.size()) tally.amounts.resize(combinations_.size());
    tally.amounts[key] += amount;
    return key;
  };
  for (const report::Leak& leak : report.leaks) count(keys.of(leak), leak.total);
  for_each_held(report, [&](const report::Reachable& record) {
    const Key site = count(keys.of(record), record.blocks.amount);
    for (const report::Holder& holder : record.holders) {
      const Key held = count(keys.of(site, holder), holder.amount);
      for (const report::Chain& chain : holder.chains) count(keys.of(held, chain), chain.amount);
    }
  });
  for (const report::Resource& resource : report.resources) count(keys.of(resource, report.stacks), resource.amount);

  const report::Process& process = report.processes.front();
  tally.moment.memory = process.memory;
  if (!process.profile) return;
  tally.moment.peak = process.profile->total.at_peak;
  for (const report::ProfiledSite& site : process.profile->sites) count(keys.of(site), site.tally.allocated);
}

Difference History::growth_of(Key key) const {
  return Difference::between(tallies_.front()[key], tallies_.back()[key]);
}

Growth History::site_growth(const report::Record& record, const report::Blocks& blocks, Key site) const {
  Growth growth{.id = record.id, .blocks = blocks, .growth = growth_of(site)};
  growth.blocks.amount = tallies_.back()[site];
  for (const Tally& tally : tallies_) growth.sizes.push_back(tally[site].bytes);
  return growth;
}

std::vector<report::HolderGrowth> History::holders_growth(const report::Reachable& record, Key site, Keys& keys) const {
  std::vector<report::HolderGrowth> holders;
  for (const report::Holder& holder : record.holders) {
    const Key held = keys.of(site, holder);
    if (growth_of(held).bytes <= 0) continue;
    const report::Chain& chain = *std::ranges::max_element(
        holder.chains, {}, [&](const report::Chain& one) { return growth_of(keys.of(held, one)).bytes; });
    holders.push_back({{holder.kind, holder.name, holder.amount, {chain}}, growth_of(held)});
  }
  sort_by_growth(holders);
  return holders;
}

void History::add_allocations(const report::Profile& profile, Keys& keys, report::Change& change) const {
  for (const report::ProfiledSite& site : profile.sites) {
    const Key key = keys.of(site);
    if (growth_of(key).blocks > 0) change.allocations.push_back(site_growth(site, {site.stack, site.allocator}, key));
  }
  report::sort_stably(change.allocations, [](const Growth& site) { return ~site.growth.blocks; });
}

report::Change History::add(const report::Report& report, std::uint64_t time) {
  Keys keys(*this, report.stacks);
  remember(report, time, keys);

  report::Change change;
  for (const Tally& tally : tallies_) change.moments.push_back(tally.moment);
  change.net = Difference::between(whole_heap(change.moments.front()), whole_heap(change.moments.back()));
  // It is the site that must grow. A block with two pointers to it may pass from one holder to the other.
  for_each_held(report, [&](const report::Reachable& record) {
    const Key site = keys.of(record);
    if (growth_of(site).bytes <= 0) return;
    change.reachable.push_back(site_growth(record, record.blocks, site));
    change.reachable.back().holders = holders_growth(record, site, keys);
    change.grown += growth_of(site);
  });
  for (const report::Leak& leak : report.leaks) {
    const Key site = keys.of(leak);
    if (growth_of(site).bytes <= 0) continue;
    change.leaks.push_back(site_growth(leak, leak.blocks, site));
    change.leaked += growth_of(site);
  }
  for (const report::Resource& resource : report.resources) {
    if (const std::int64_t more = growth_of(keys.of(resource, report.stacks)).blocks; more > 0)
      change.resources.push_back({resource, static_cast<std::uint64_t>(more)});
  }
  if (const auto& profile = report.processes.front().profile) add_allocations(*profile, keys, change);
  report::sort_stably(change.resources, [](const report::ResourceGrowth& resource) { return ~resource.more; });
  sort_by_growth(change.reachable);
  sort_by_growth(change.leaks);
  return change;
}

}  // namespace bt::growth
