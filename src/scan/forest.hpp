#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "os/hash_map.hpp"
#include "os/vector.hpp"
#include "snapshot/vocabulary.hpp"
#include "track/site_table.hpp"

namespace bt::scan {

/// The top of a tree: a root for reachable blocks, and no more than the reachability for the others.
struct Holder {
  snapshot::Reachability reachability = snapshot::Reachability::reachable;
  snapshot::RootKind kind = snapshot::RootKind::global;
  os::Address address = 0;  ///< Of a global. For the others, it only tells one holder from another.
  std::string_view name;
  bool is_nothing = false;  ///< For mappings that no pointer leads to.
};

/// Sums blocks up by where they were made and by what holds them, in trees that stay small whatever the heap's shape.
class Forest {
 public:
  /// A holder or a group: what the blocks found from some memory are put under.
  enum class Node : std::uint32_t {};

  struct Group {
    std::uint32_t holder;
    std::optional<std::uint32_t> owner;
    std::uint32_t depth;
    track::SiteId site;
    snapshot::Amount amount;
  };

  Node add_holder(const Holder& holder);

  /// Counts a block that `parent` points to, and returns the node for what that block points to.
  Node add_block(Node parent, track::SiteId site, std::size_t size) {
    const std::uint64_t key = static_cast<std::uint64_t>(parent) << 32 | static_cast<std::uint64_t>(site);
    if (key != last_key_) {
      const std::optional<std::uint32_t> group = group_for(key, parent, site);
      if (!group) return parent;
      last_key_ = key;
      last_group_ = *group;
    }
    groups_[last_group_].amount += {size, 1};
    return Node{last_group_};
  }

  std::span<const Holder> holders() const { return holders_; }
  /// An owner stands before what it owns.
  std::span<const Group> groups() const { return groups_; }

 private:
  std::optional<std::uint32_t> group_for(std::uint64_t key, Node parent, track::SiteId site);
  std::optional<std::uint32_t> choose_group(Node parent, track::SiteId site);

  os::Vector<Holder> holders_;
  os::Vector<Group> groups_;
  os::HashMap<std::uint32_t> children_;
  std::uint64_t last_key_ = 0;
  std::uint32_t last_group_ = 0;
};

}  // namespace bt::scan
