#include "report/build/merge.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "report/model/sorting.hpp"

namespace bt::report {
namespace {

Record record_of(Exemption exemption, std::optional<RuleIndex> rule) {
  if (rule) return {.suppressed_by = std::string(suppressed_by::suppression), .rule = rule};
  if (exemption == Exemption::none) return {};
  return {.suppressed_by =
              std::string(exemption == Exemption::ignored ? suppressed_by::program : suppressed_by::system_helper)};
}

void sort_owned(Leak& leak) {
  const std::vector<std::size_t> moved_to = sort_largest_first(leak.owns, &Blocks::amount);
  for (Ownership& link : leak.ownership) {
    link.owned = moved_to[link.owned];
    if (link.owner) link.owner = moved_to[*link.owner];
  }
}

std::vector<StackId> links_to(const RawReachable& raw, std::span<const RawReachable> found,
                              const StackSymbolizer& symbolizer) {
  std::vector<StackId> links;
  for (auto owner = raw.owner; owner && links.size() < Chain::most_links; owner = found[*owner].owner) {
    links.insert(links.begin(), symbolizer[found[*owner].stack]);
  }
  return links;
}

BadFree with_details(Error error, const snapshot::BadFree& seen, std::optional<StackId> stack) {
  return {std::move(error),       seen.kind,          stack.value(), seen.deallocator, seen.claimed_size,
          seen.claimed_alignment, seen.block_address, seen.size,     seen.alignment,   seen.allocator};
}

HeapError with_details(Error error, const snapshot::HeapError& seen, std::optional<StackId> stack) {
  return {std::move(error),
          {seen.kind, seen.access, seen.exact},
          stack,
          static_cast<std::int64_t>(seen.address - seen.block_address),
          seen.size,
          seen.allocator,
          seen.guarded};
}

template <class Merged, class Seen>
std::vector<Merged> merge_errors(std::span<const RawError<Seen>> found, const StackSymbolizer& symbolizer,
                                 std::span<const Process> processes) {
  const auto named = [&](std::optional<PendingStack> stack) {
    return stack ? std::optional(symbolizer[*stack]) : std::nullopt;
  };
  std::vector<Merged> records;
  Numbering<7> numbers;
  for (const RawError<Seen>& raw : found) {
    const Seen& seen = *raw.seen;
    std::optional<StackId> culprit = named(raw.stack);
    std::optional<snapshot::Access> access;
    if constexpr (std::is_same_v<Seen, snapshot::HeapError>) {
      access = seen.access;
      if (!seen.exact) culprit.reset();
    }
    const auto [number, fresh] = numbers.find_or_add(records.size(), raw.exemption, raw.rule, seen.kind, access,
                                                     culprit, named(raw.allocated), named(raw.freed));
    if (fresh) {
      Error first{record_of(raw.exemption, raw.rule)};
      first.allocated = named(raw.allocated);
      first.freed = named(raw.freed);
      first.address = seen.address;
      first.thread_id = seen.thread_id;
      first.thread_name = seen.thread_name;
      first.on_main_thread = !raw.stack || seen.thread_id == processes[static_cast<std::size_t>(raw.process)].pid;
      records.push_back(with_details(std::move(first), seen, named(raw.stack)));
    }
    Error& record = records[number];
    add_once(record.processes, raw.process);
    record.count += raw.count;
    record.aborted = record.aborted || seen.aborted;
  }
  return records;
}

}  // namespace

std::vector<Leak> merge_leaks(std::span<const RawLeak> found, const StackSymbolizer& symbolizer) {
  /// Where a raw leak's blocks were counted: in a leak's own blocks, or in one of the records that it owns.
  struct Destination {
    std::size_t leak = 0;
    std::optional<std::size_t> owned;
  };
  std::vector<Destination> destinations;
  destinations.reserve(found.size());
  std::vector<Leak> leaks;
  Numbering<5> leak_numbers;
  Numbering<4> owned_numbers;
  Numbering<3> link_numbers;

  const auto add_leader = [&](const RawLeak& raw, const Blocks& like) {
    const auto [number, fresh] =
        leak_numbers.find_or_add(leaks.size(), raw.exemption, raw.rule, like.stack, like.allocator, like.alignment);
    if (fresh) leaks.push_back({record_of(raw.exemption, raw.rule), like});
    add_once(leaks[number].processes, raw.process);
    leaks[number].blocks.amount += raw.group->amount;
    return Destination{number};
  };
  const auto add_owned = [&](const Destination& owner, const Blocks& like, const Amount& amount) {
    Leak& leak = leaks[owner.leak];
    const auto owned =
        owned_numbers.find_or_add(leak.owns.size(), owner.leak, like.stack, like.allocator, like.alignment);
    if (owned.fresh) leak.owns.push_back(like);
    leak.owns[owned.number].amount += amount;
    const auto link = link_numbers.find_or_add(leak.ownership.size(), owner.leak, owner.owned, owned.number);
    if (link.fresh) leak.ownership.push_back({owner.owned, owned.number});
    leak.ownership[link.number].amount += amount;
    return Destination{owner.leak, owned.number};
  };

  for (const RawLeak& raw : found) {
    const snapshot::Group& group = *raw.group;
    const Blocks like{symbolizer[raw.stack], group.allocator, group.alignment};
    destinations.push_back(raw.owner ? add_owned(destinations[*raw.owner], like, group.amount) : add_leader(raw, like));
    Leak& leak = leaks[destinations.back().leak];
    leak.total += group.amount;
    leak.shares.resize(leak.processes.size());
    leak.shares.back() += group.amount;
  }
  std::ranges::for_each(leaks, sort_owned);
  sort_largest_first(leaks, &Leak::total);
  return leaks;
}

std::vector<BadFree> merge_bad_frees(std::span<const RawBadFree> found, const StackSymbolizer& symbolizer,
                                     std::span<const Process> processes) {
  return merge_errors<BadFree>(found, symbolizer, processes);
}

std::vector<HeapError> merge_heap_errors(std::span<const RawHeapError> found, const StackSymbolizer& symbolizer,
                                         std::span<const Process> processes) {
  return merge_errors<HeapError>(found, symbolizer, processes);
}

void attribute_damage(std::span<RawHeapError> found, const StackSymbolizer& symbolizer) {
  const auto key_of = [&](const RawHeapError& raw) {
    return std::tuple(raw.process, raw.seen->kind, symbolizer[raw.allocated.value()]);
  };
  std::map<std::tuple<ProcessIndex, snapshot::HeapErrorKind, StackId>, const RawHeapError*> writes;
  for (const RawHeapError& raw : found) {
    if (raw.seen->exact && raw.seen->access == snapshot::Access::write) writes.try_emplace(key_of(raw), &raw);
  }
  for (RawHeapError& raw : found) {
    const auto write = writes.find(key_of(raw));
    if (raw.seen->exact || write == writes.end()) continue;
    raw.count = std::exchange(raw, *write->second).count;
  }
}

std::vector<Resource> merge_resources(std::span<const RawResource> found, const StackSymbolizer& symbolizer,
                                      const Stacks& stacks) {
  std::vector<Resource> records;
  Numbering<5> numbers;
  std::unordered_map<std::string_view, std::size_t> name_numbers;
  for (const RawResource& raw : found) {
    const StackId stack = symbolizer[raw.stack];
    const std::string_view name = stacks[stack].addresses.empty() ? std::string_view(raw.seen->what) : "";
    const auto [number, fresh] = numbers.find_or_add(records.size(), raw.exemption, raw.rule, raw.seen->kind, stack,
                                                     name_numbers.try_emplace(name, name_numbers.size()).first->second);
    if (fresh) records.push_back({record_of(raw.exemption, raw.rule), raw.seen->kind, {}, raw.seen->what, stack});
    add_once(records[number].processes, raw.process);
    records[number].amount += {raw.seen->bytes, 1};
  }
  sort_stably(records, [](const Resource& record) { return ~record.amount.blocks; });
  return records;
}

std::vector<Reachable> merge_reachable(std::span<const RawReachable> found, ReachablePart part,
                                       const StackSymbolizer& symbolizer) {
  std::vector<Reachable> records;
  Numbering<4> record_numbers;
  Numbering<3> holder_numbers;
  Numbering<3> chain_numbers;
  std::map<std::vector<StackId>, std::size_t> path_numbers;
  std::unordered_map<std::string_view, std::size_t> name_numbers;
  for (const RawReachable& raw : found) {
    if (part == ReachablePart::kept ? !raw.is_kept : raw.is_mapping() != (part == ReachablePart::mappings)) continue;
    if (raw.group->amount.blocks == 0) continue;  // Samples stand for it.
    const std::optional<RuleIndex> rule = part == ReachablePart::kept ? raw.rule : std::nullopt;
    const snapshot::Group& group = *raw.group;
    const Blocks like{symbolizer[raw.stack], group.allocator, group.alignment};
    const auto [number, fresh] =
        record_numbers.find_or_add(records.size(), rule, like.stack, like.allocator, like.alignment);
    if (fresh) records.push_back({record_of(Exemption::none, rule), like});
    Reachable& record = records[number];
    add_once(record.processes, raw.process);
    record.blocks.amount += group.amount;
    if (raw.root == nullptr) continue;

    const std::string& name = raw.variable ? symbolizer[*raw.variable] : raw.root->name;
    const std::size_t name_number = name_numbers.try_emplace(name, name_numbers.size()).first->second;
    const auto holder = holder_numbers.find_or_add(record.holders.size(), number, raw.root->kind, name_number);
    if (holder.fresh) record.holders.push_back({raw.root->kind, name});
    record.holders[holder.number].amount += group.amount;

    std::vector<Chain>& chains = record.holders[holder.number].chains;
    const auto& [links, path] = *path_numbers.try_emplace(links_to(raw, found, symbolizer), path_numbers.size()).first;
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
