#include "report/build/estimates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <tuple>

namespace bt::report {
namespace {

using snapshot::Amount;
using snapshot::Group;
using snapshot::Reachability;
using snapshot::Sampling;
using snapshot::Snapshot;

/// All that is known of an unsampled block's origin: the module and offset of the call, and the function called.
using CallSite = std::tuple<std::optional<snapshot::ModuleIndex>, std::uint64_t, snapshot::Allocator>;

CallSite call_site_of(const auto& record, const Snapshot& snapshot) {
  const std::vector<snapshot::Place>& frames = snapshot[record.stack].frames;
  const snapshot::Place caller = frames.empty() ? snapshot::Place{} : frames.front();
  return {caller.module, caller.offset, record.allocator};
}

/// How many blocks each of these stands for: one over its chance of being sampled.
double weight_of(const Amount& sampled, const Snapshot& snapshot) {
  const double size =
      static_cast<double>(sampled.bytes) / static_cast<double>(std::max<std::uint64_t>(sampled.blocks, 1));
  return -1 / std::expm1(-std::max(size, 1.0) / static_cast<double>(snapshot.process.sample_interval));
}

/// Rounds a row of numbers so that their sum is rounded only once.
class Rounding {
 public:
  std::uint64_t operator()(double number) {
    constexpr double most = 0x1p62;
    sum_ = std::min(sum_ + number, most);
    const std::uint64_t before = std::exchange(given_, static_cast<std::uint64_t>(std::llround(sum_)));
    return given_ - before;
  }
  std::uint64_t operator()(std::uint64_t count, double factor) { return (*this)(static_cast<double>(count) * factor); }

 private:
  double sum_ = 0;
  std::uint64_t given_ = 0;
};

struct AmountRounding {
  Rounding bytes;
  Rounding blocks;

  Amount operator()(const Amount& amount, double factor) {
    return {bytes(amount.bytes, factor), blocks(amount.blocks, factor)};
  }
};

/// Calls `scale` for each sampled record, and `drop` for each unsampled one whose call site has a sample.
void weigh(auto& records, const Snapshot& snapshot, auto&& counts, auto&& scale, auto&& drop) {
  std::set<CallSite> sampled;
  for (auto& record : records) {
    if (!counts(record) || snapshot[record.stack].sampling != Sampling::sampled) continue;
    sampled.insert(call_site_of(record, snapshot));
    scale(record);
  }
  for (auto& record : records) {
    if (counts(record) && snapshot[record.stack].sampling == Sampling::unsampled &&
        sampled.contains(call_site_of(record, snapshot)))
      drop(record);
  }
}

/// Groups that are sampled together, by the blocks of the first.
using Cluster = std::vector<Group*>;

/// Lost blocks that nothing but a sample can tell apart. Their sum is known, so the samples only share it out.
class Stratum {
 public:
  void add(const Cluster& cluster, const Snapshot& snapshot) {
    const Group& first = *cluster.front();
    const Sampling sampling = snapshot[first.stack].sampling;
    if (sampling == Sampling::unsampled) unsampled_.insert(unsampled_.end(), cluster.begin(), cluster.end());
    if (sampling != Sampling::sampled) return;
    sample_count_ += static_cast<double>(first.amount.blocks);
    const double others = weight_of(first.amount, snapshot) - 1;
    for (Group* group : cluster) {
      claims_.push_back({group, others * static_cast<double>(group->amount.bytes),
                         others * static_cast<double>(group->amount.blocks)});
      claimed_bytes_ += claims_.back().bytes;
      claimed_blocks_ += claims_.back().blocks;
    }
  }

  void share_out() {
    if (claimed_bytes_ < 1 || claimed_blocks_ <= 0) return;
    const Amount taken = take_what_is_explained();
    AmountRounding rounded;
    for (const Claim& claim : claims_) {
      claim.group->amount += {rounded.bytes(taken.bytes, claim.bytes / claimed_bytes_),
                              rounded.blocks(taken.blocks, claim.blocks / claimed_blocks_)};
    }
  }

 private:
  /// What a sampled group stands for beyond itself.
  struct Claim {
    Group* group;
    double bytes;
    double blocks;
  };

  /// If there is more than chance could have kept from the samples, the rest is something else, and stays.
  Amount take_what_is_explained() {
    constexpr double standard_errors = 4;
    double bytes = 0;
    for (const Group* group : unsampled_) bytes += static_cast<double>(group->amount.bytes);
    const bool is_all = bytes <= claimed_bytes_ * (1 + standard_errors / std::sqrt(sample_count_));
    const auto take = [share = is_all ? 1 : claimed_bytes_ / bytes](std::uint64_t& count) {
      const auto part = static_cast<std::uint64_t>(static_cast<double>(count) * share);
      count -= part;
      return part;
    };
    Amount taken;
    for (Group* group : unsampled_) taken += {take(group->amount.bytes), take(group->amount.blocks)};
    return taken;
  }

  std::vector<Group*> unsampled_;
  std::vector<Claim> claims_;
  double sample_count_ = 0;
  double claimed_bytes_ = 0;
  double claimed_blocks_ = 0;
};

/// Each leader first, and then all that it owns.
std::vector<Cluster> lost_trees(std::span<Group> groups) {
  std::vector<Cluster> trees;
  std::vector<std::size_t> tree_of(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Group& group = groups[i];
    if (group.reachability == Reachability::reachable) continue;
    tree_of[i] = group.owner ? tree_of[static_cast<std::size_t>(*group.owner)] : trees.size();
    trees.resize(std::max(trees.size(), tree_of[i] + 1));
    trees[tree_of[i]].push_back(&group);
  }
  return trees;
}

void share_out_leaks(std::span<Group> groups, const Snapshot& snapshot) {
  std::map<std::tuple<Reachability, CallSite, int>, Stratum> of_leaders;
  for (const Cluster& tree : lost_trees(groups)) {
    std::map<CallSite, Stratum> of_owned;
    for (Group* owned : std::span(tree).subspan(1)) of_owned[call_site_of(*owned, snapshot)].add({owned}, snapshot);
    for (auto& [site, stratum] : of_owned) stratum.share_out();

    const Group& leader = *tree.front();
    const auto size =
        static_cast<int>(std::bit_width(leader.amount.bytes / std::max<std::uint64_t>(leader.amount.blocks, 1)));
    of_leaders[{leader.reachability, call_site_of(leader, snapshot), size}].add(tree, snapshot);
  }
  for (auto& [key, stratum] : of_leaders) stratum.share_out();
}

/// What such a group owned passes to its own owner.
std::vector<Group> without_emptied_leaks(std::span<const Group> groups) {
  std::vector<Group> kept;
  std::vector<std::optional<snapshot::GroupIndex>> successors;
  for (Group group : groups) {
    if (group.owner) group.owner = successors[static_cast<std::size_t>(*group.owner)];
    const bool stays = group.reachability == Reachability::reachable || group.amount != Amount{};
    successors.push_back(stays ? static_cast<snapshot::GroupIndex>(kept.size()) : group.owner);
    if (stays) kept.push_back(group);
  }
  return kept;
}

}  // namespace

/// Reachable groups are weighted and no more. Sharing out their sum would make one site grow with its neighbours.
std::vector<Group> estimate_groups(const Snapshot& snapshot) {
  std::vector<Group> groups = snapshot.groups;
  std::map<snapshot::StackIndex, AmountRounding> rounded;
  weigh(
      groups, snapshot, [](const Group& group) { return group.reachability == Reachability::reachable; },
      [&](Group& group) { group.amount = rounded[group.stack](group.amount, weight_of(group.amount, snapshot)); },
      [](Group& group) { group.amount = {}; });
  share_out_leaks(groups, snapshot);
  return without_emptied_leaks(groups);
}

std::vector<snapshot::ProfiledSite> estimate_profile(const Snapshot& snapshot) {
  using snapshot::ProfiledSite;
  std::vector<ProfiledSite> sites = snapshot.profile;
  const auto scale = [&](ProfiledSite& site) {
    const auto [allocated, temporary, at_peak] = site.tally;
    const double weight = weight_of(allocated, snapshot);
    site.tally = {AmountRounding()(allocated, weight), Rounding()(temporary, weight),
                  AmountRounding()(at_peak, weight)};
  };
  weigh(
      sites, snapshot, [](const ProfiledSite& /*site*/) { return true; }, scale,
      [](ProfiledSite& site) { site.tally = {}; });
  std::erase_if(sites, [](const ProfiledSite& site) { return site.tally.allocated.blocks == 0; });
  return sites;
}

}  // namespace bt::report
