#include "scan/forest.hpp"

namespace bt::scan {
namespace {

constexpr std::uint32_t holder_bit = 1U << 31;
/// Blocks further than this from their holder are put beside their owner instead of under it.
constexpr std::uint32_t deepest = 8;
/// Past this many groups, new ones go straight under the top of their tree.
constexpr std::size_t many_groups = 1 << 18;
/// Past this many, a table of pointers in a module's data no longer gets a holder for each.
constexpr std::size_t many_holders = 1 << 14;

}  // namespace

Forest::Node Forest::add_holder(const Holder& holder) {
  const auto continues_last = [&] {
    const Holder& last = holders_.back();
    return last.reachability == holder.reachability && last.kind == holder.kind &&
           last.is_nothing == holder.is_nothing && last.name.data() == holder.name.data() &&
           (holder.address == last.address || (holders_.size() > many_holders && holder.address - last.address < 4096));
  };
  if (holders_.empty() || !continues_last()) holders_.push_back(holder);
  return Node{holder_bit | static_cast<std::uint32_t>(holders_.size() - 1)};
}

std::optional<std::uint32_t> Forest::group_for(std::uint64_t key, Node parent, track::SiteId site) {
  if (const std::uint32_t* known = children_.find(key)) return *known;
  const std::optional<std::uint32_t> group = choose_group(parent, site);
  if (group) children_.insert(key, *group);
  return group;
}

std::optional<std::uint32_t> Forest::choose_group(Node parent, track::SiteId site) {
  const auto index = static_cast<std::uint32_t>(parent);
  Group group{.holder = index & ~holder_bit, .depth = 0, .site = site};
  if ((index & holder_bit) == 0) {
    group = {.holder = groups_[index].holder, .owner = index, .depth = groups_[index].depth + 1, .site = site};
    // The leader of a leak stays apart from what it owns, even from the rest of its own list.
    const bool is_leak = holders_[group.holder].reachability != snapshot::Reachability::reachable;
    std::uint32_t top = index;
    for (std::optional<std::uint32_t> above = index; above; above = groups_[top].owner) {
      top = *above;
      if (groups_[top].site == site && (groups_[top].owner || !is_leak)) return top;
    }
    if (top != index && (group.depth > deepest || groups_.size() > many_groups)) {
      const std::uint32_t owner = groups_.size() > many_groups ? top : groups_[index].owner.value_or(top);
      return group_for(std::uint64_t{owner} << 32 | static_cast<std::uint64_t>(site), Node{owner}, site);
    }
  } else if (group.holder >= holders_.size()) {
    return std::nullopt;
  }
  return groups_.push_back(group) ? std::optional(static_cast<std::uint32_t>(groups_.size() - 1)) : std::nullopt;
}

}  // namespace bt::scan
