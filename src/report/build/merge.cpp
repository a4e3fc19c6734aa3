#include "report/build/merge.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_map>

#include "report/model/sorting.hpp"

namespace bt::report {
namespace {

Record record_of(Standing standing, std::optional<RuleIndex> rule) {
  if (rule) return {.suppressed_by = std::string(suppressed_by::suppression), .rule = rule};
  if (standing == Standing::counts) return {};
  return {.suppressed_by =
              std::string(standing == Standing::meant ? suppressed_by::program : suppressed_by::system_helper)};
}

void sort_owned(Leak& leak) {
  const std::vector<std::size_t> moved_to = sort_largest_first(leak.owns, &Blocks::amount);
  for (Ownership& link : leak.ownership) {
    link.owned = moved_to[link.owned];
    if (link.owner) link.owner = moved_to[*link.owner];
  }
}

std::vector<StackId> links_to(const ReachableSighting& sighting, std::span<const ReachableSighting> sightings,
                              const Catalogue& catalogue) {
  std::vector<StackId> links;
  for (auto owner = sighting.owner; owner && links.size() < Chain::most_links; owner = sightings[*owner].owner) {
    links.insert(links.begin(), catalogue[sightings[*owner].stack]);
  }
  return links;
}

BadFree first_of_its_kind(const BadFreeSighting& sighting, const Process& process) {
  const snapshot::BadFree& seen = *sighting.bad;
  BadFree bad{record_of(sighting.standing, sighting.rule)};
  bad.kind = seen.kind;
  bad.address = seen.address;
  bad.deallocator = seen.deallocator;
  bad.claimed_size = seen.claimed_size;
  bad.claimed_alignment = seen.claimed_alignment;
  bad.block_address = seen.block_address;
  bad.size = seen.size;
  bad.alignment = seen.alignment;
  bad.allocator = seen.allocator;
  bad.thread_id = seen.thread_id;
  bad.thread_name = seen.thread_name;
  bad.on_main_thread = seen.thread_id == process.pid;
  return bad;
}

}  // namespace

std::vector<Leak> merge_leaks(std::span<const LeakSighting> sightings, const Catalogue& catalogue) {
  /// Where a sighting's blocks went: to a leak's own, or to one of the records under it.
  struct Home {
    std::size_t leak = 0;
    std::optional<std::size_t> owned;
  };
  std::vector<Home> homes;
  homes.reserve(sightings.size());
  std::vector<Leak> leaks;
  Numbering<5> leak_numbers;
  Numbering<4> owned_numbers;
  Numbering<3> link_numbers;

  const auto add_leader = [&](const LeakSighting& sighting, const Blocks& like) {
    const auto [number, fresh] = leak_numbers.find_or_add(leaks.size(), sighting.standing, sighting.rule, like.stack,
                                                          like.allocator, like.alignment);
    if (fresh) leaks.push_back({record_of(sighting.standing, sighting.rule), like});
    add_once(leaks[number].processes, sighting.process);
    leaks[number].blocks.amount += sighting.group->amount;
    return Home{number};
  };
  const auto add_owned = [&](const Home& owner, const Blocks& like, const Amount& amount) {
    Leak& leak = leaks[owner.leak];
    const auto owned =
        owned_numbers.find_or_add(leak.owns.size(), owner.leak, like.stack, like.allocator, like.alignment);
    if (owned.fresh) leak.owns.push_back(like);
    leak.owns[owned.number].amount += amount;
    const auto link = link_numbers.find_or_add(leak.ownership.size(), owner.leak, owner.owned, owned.number);
    if (link.fresh) leak.ownership.push_back({owner.owned, owned.number});
    leak.ownership[link.number].amount += amount;
    return Home{owner.leak, owned.number};
  };

  for (const LeakSighting& sighting : sightings) {
    const snapshot::Group& group = *sighting.group;
    const Blocks like{catalogue[sighting.stack], group.allocator, group.alignment};
    homes.push_back(sighting.owner ? add_owned(homes[*sighting.owner], like, group.amount)
                                   : add_leader(sighting, like));
    Leak& leak = leaks[homes.back().leak];
    leak.total += group.amount;
    leak.shares.resize(leak.processes.size());
    leak.shares.back() += group.amount;
  }
  std::ranges::for_each(leaks, sort_owned);
  sort_largest_first(leaks, &Leak::total);
  return leaks;
}

std::vector<BadFree> merge_bad_frees(std::span<const BadFreeSighting> sightings, const Catalogue& catalogue,
                                     std::span<const Process> processes) {
  const auto named = [&](std::optional<PendingStack> stack) {
    return stack ? std::optional(catalogue[*stack]) : std::nullopt;
  };
  std::vector<BadFree> records;
  Numbering<6> numbers;
  for (const BadFreeSighting& sighting : sightings) {
    const auto [number, fresh] =
        numbers.find_or_add(records.size(), sighting.standing, sighting.rule, sighting.bad->kind,
                            catalogue[sighting.stack], named(sighting.allocated), named(sighting.freed));
    if (fresh) {
      BadFree& first =
          records.emplace_back(first_of_its_kind(sighting, processes[static_cast<std::size_t>(sighting.process)]));
      first.stack = catalogue[sighting.stack];
      first.allocated = named(sighting.allocated);
      first.freed = named(sighting.freed);
    }
    BadFree& record = records[number];
    add_once(record.processes, sighting.process);
    record.count += sighting.bad->count;
    record.aborted = record.aborted || sighting.bad->aborted;
  }
  return records;
}

std::vector<Reachable> merge_reachable(std::span<const ReachableSighting> sightings, const Catalogue& catalogue) {
  std::vector<Reachable> records;
  Numbering<3> record_numbers;
  Numbering<3> holder_numbers;
  Numbering<3> chain_numbers;
  std::map<std::vector<StackId>, std::size_t> path_numbers;
  std::unordered_map<std::string_view, std::size_t> name_numbers;
  for (const ReachableSighting& sighting : sightings) {
    const snapshot::Group& group = *sighting.group;
    const Blocks like{catalogue[sighting.stack], group.allocator, group.alignment};
    const auto [number, fresh] = record_numbers.find_or_add(records.size(), like.stack, like.allocator, like.alignment);
    if (fresh) records.push_back({{}, like});
    Reachable& record = records[number];
    add_once(record.processes, sighting.process);
    record.blocks.amount += group.amount;
    if (sighting.root == nullptr) continue;

    const std::string& name = sighting.variable ? catalogue[*sighting.variable] : sighting.root->name;
    const std::size_t name_number = name_numbers.try_emplace(name, name_numbers.size()).first->second;
    const auto holder = holder_numbers.find_or_add(record.holders.size(), number, sighting.root->kind, name_number);
    if (holder.fresh) record.holders.push_back({sighting.root->kind, name});
    record.holders[holder.number].amount += group.amount;

    std::vector<Chain>& chains = record.holders[holder.number].chains;
    const auto& [links, path] =
        *path_numbers.try_emplace(links_to(sighting, sightings, catalogue), path_numbers.size()).first;
    const auto chain = chain_numbers.find_or_add(chains.size(), number, holder.number, path);
    if (chain.fresh) chains.push_back({links});
    chains[chain.number].amount += group.amount;
  }
  for (Reachable& record : records) {
    for (Holder& holder : record.holders) sort_largest_first(holder.chains, &Chain::amount);
    sort_largest_first(record.holders, &Holder::amount);
  }
  sort_largest_first(records, [](const Reachable& record) { return record.blocks.amount; });
  return records;
}

}  // namespace bt::report
