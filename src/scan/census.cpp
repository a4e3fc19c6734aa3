#include "scan/census.hpp"

#include "scan/tracer.hpp"

namespace bt::scan {
namespace {

using heap::Block;
using snapshot::Reachability;
using snapshot::RootKind;
using Node = Forest::Node;

enum class Mark : std::uint8_t {
  unseen,
  settled,  // It is counted.
  lost,     // It is leaked, and not yet counted.
};

Mark mark_of(const Block& block) { return static_cast<Mark>(block.mark()); }
void set_mark(const Block& block, Mark mark) { block.set_mark(static_cast<unsigned>(mark)); }

class Counter {
 public:
  Counter(track::Tracker& tracker, const BlockFinder& finder, const os::RangeSet& touched, const ScanOptions& options)
      : tracker_(tracker),
        finder_(finder),
        touched_(touched),
        options_(options),
        mappings_(options.mappings, options.first_site),
        tracer_(finder, touched, mappings_) {}

  Census run(std::span<const Root> roots) {
    clear_marks();
    mark_from_roots(roots, false);
    const bool has_unseen = mark_from_blocks_that_are_roots();
    if (has_unseen || !mappings_.pieces().empty()) mark_from_exiting_stack(roots);
    if (options_.list_reachable) count_mappings();
    mark_from_ignored_blocks();
    list_lost_mappings();
    if (has_unseen) group_by_owner(find_candidate_leaders());
    return std::move(census_);
  }

  /// Other memory may be the allocator's, or the stack of a thread that has ended, and is full of stale pointers.
  Census run_attached(std::span<const Root> roots) {
    clear_marks();
    mark_from_roots(
        roots.first(roots.size() - static_cast<std::size_t>(std::ranges::count(roots, RootKind::mapping, &Root::kind))),
        false);
    count_mappings();
    const Node nothing = census_.forest.add_holder({.is_nothing = true});
    for_each_unseen([&](const Block& block) { count_reachable(block, nothing); });
    return std::move(census_);
  }

  std::optional<Census> run_quickly(std::span<const Root> roots, const os::RangeSet& written) {
    since_ = heap::Since::fork;
    clear_marks();
    os::Vector<Root> written_roots;
    for (const Root& root : roots) {
      written.for_each_inside(
          root.range, [&](os::Range part) { written_roots.push_back({part, root.kind, root.name, root.of_caller}); });
    }
    for (const os::Range range : written.all()) {
      finder_.for_each_in(range, [&](const Block& block) {
        if (is_inherited(block)) written_roots.push_back({block.range().clipped_to(range), RootKind::inherited});
      });
    }
    mark_from_roots(written_roots, false);
    bool all_found = true;
    if (mark_from_blocks_that_are_roots()) {
      mark_from_exiting_stack(written_roots);
      for_each_unseen([&](const Block& /*block*/) { all_found = false; });
    }
    return all_found ? std::optional(std::move(census_)) : std::nullopt;
  }

 private:
  void clear_marks() {
    if (!tracker_.heap().exchange_marked(true)) return;
    tracker_.heap().for_each_live(
        [](const Block& block) {
          if (mark_of(block) != Mark::unseen) set_mark(block, Mark::unseen);
        },
        since_);
  }

  /// A quick census does not follow inherited blocks.
  bool is_unseen(const Block& block) const {
    return mark_of(block) == Mark::unseen && (since_ == heap::Since::start || !is_inherited(block));
  }
  bool is_inherited(const Block& block) const { return block.label().site < options_.first_site; }

  bool is_from_loader_or_allocator(const Block& block) {
    const track::SiteId site = block.label().site;
    if (program_sites_[static_cast<std::size_t>(site) % program_sites_.size()] == site) return false;
    const capture::StackId stack = tracker_.sites()[site].stack;
    if (stack != capture::StackId::none) {
      const std::span<const capture::Slot> frames = tracker_.recorder().stacks()[stack].frames();
      const auto in_allocator = [&](capture::Slot frame) { return options_.allocator_code.contains(frame.value()); };
      if (options_.loader_code.contains(frames[0].value()) || std::ranges::any_of(frames, in_allocator)) return true;
    }
    program_sites_[static_cast<std::size_t>(site) % program_sites_.size()] = site;
    return false;
  }

  std::optional<RootKind> as_root(const Block& block) {
    if (is_inherited(block)) return RootKind::inherited;
    if (block.state() == heap::State::seized) return RootKind::stack;
    return is_from_loader_or_allocator(block) ? std::optional(RootKind::loader) : std::nullopt;
  }

  Node count(const Block& block, Node parent) {
    BT_ASSERT(mark_of(block.reloaded()) != Mark::settled);
    set_mark(block, Mark::settled);
    return census_.forest.add_block(parent, block.label().site, block.size());
  }

  [[gnu::always_inline]] Node count_reachable(const Block& block, Node parent) {
    if (!is_inherited(block)) {
      census_.reachable += {block.size(), 1};
      if (options_.list_reachable) return count(block, parent);
    }
    set_mark(block, Mark::settled);
    return parent;
  }

  Node holder(RootKind kind, os::Address address = 0, std::string_view name = {}) {
    return options_.list_reachable ? census_.forest.add_holder({Reachability::reachable, kind, address, name}) : Node{};
  }

  Node holder_of(const Root& root, os::Address where) {
    return holder(root.kind, root.kind == RootKind::global ? where : 0, root.name);
  }

  /// Only resident bytes count, since runtimes reserve far more.
  void count_mappings() {
    for (const MappingHolders::Piece& piece : mappings_.pieces()) {
      std::size_t resident = 0;
      touched_.for_each_inside(piece.range, [&](os::Range part) { resident += part.size(); });
      if (resident == 0) continue;
      const MappingHolders::Pointer* const pointer = mappings_.first_pointer_to(piece);
      const Node parent = pointer == nullptr         ? census_.forest.add_holder({.is_nothing = true})
                          : pointer->root != nullptr ? holder_of(*pointer->root, pointer->where)
                                                     : pointer->node;
      census_.forest.add_block(parent, piece.site, resident);
    }
  }

  void list_lost_mappings() {
    mappings_.stop();
    for (const MappingHolders::Piece& piece : mappings_.pieces()) {
      if (piece.family != ProgramMappings::Family::of_break && mappings_.first_pointer_to(piece) == nullptr)
        census_.lost_mappings.push_back(piece);
    }
  }

  void follow_reachable() {
    mappings_.set_root(nullptr);
    tracer_.follow([&](const Block& block, Node parent, os::Address /*where*/) {
      return is_unseen(block) ? std::optional(count_reachable(block, parent)) : std::nullopt;
    });
  }

  void mark_from_exiting_stack(std::span<const Root> roots) {
    const snapshot::Amount before = census_.reachable;
    mark_from_roots(roots, true);
    census_.held_by_exit = {census_.reachable.bytes - before.bytes, census_.reachable.blocks - before.blocks};
  }

  /// The stack that called exit is read in a later pass, so that what only it holds can be summed up.
  void mark_from_roots(std::span<const Root> roots, bool of_exiting_stack) {
    for (std::size_t i = 0; i < roots.size(); ++i) {
      const Root& root = roots[i];
      const auto reach = [&](const Block& block, Node /*parent*/, os::Address where) -> std::optional<Node> {
        // malloc's cache of freed blocks hangs on a thread-local pointer.
        const bool may_be_cache = root.kind == RootKind::tls && block.label().site == options_.older_site;
        if (!is_unseen(block) || may_be_cache) return std::nullopt;
        return count_reachable(block, holder_of(root, where));
      };
      mappings_.set_root(&root);
      if ((root.of_caller && options_.caller_is_exiting) == of_exiting_stack) {
        os::for_each_readable(root.range, [&](os::Range part) { tracer_.read(part, Node{}, reach); });
      }
      // What a global leads to is the global's, however near a passing local variable has come to it.
      if (i + 1 == roots.size() || roots[i + 1].kind != root.kind || options_.first_roots.contains(root.range.begin))
        follow_reachable();
    }
  }

  /// Returns whether any other block was met that is still unseen.
  bool mark_from_blocks_that_are_roots() {
    bool met_others = false;
    for_each_unseen([&](const Block& block) {
      if (const std::optional<RootKind> kind = as_root(block)) {
        tracer_.enqueue(block, count_reachable(block, holder(*kind)));
        follow_reachable();
      } else {
        met_others = true;
        met_ignored_ |= block.label().ignored;
      }
    });
    return met_others;
  }

  void mark_from_ignored_blocks() {
    if (!met_ignored_) return;
    const Node top = census_.forest.add_holder({Reachability::ignored});
    for_each_unseen([&](const Block& block) {
      if (block.label().ignored) count_with_all_it_owns(block, top, Mark::unseen);
    });
  }

  /// Marks all that is left as lost, and returns the blocks that it had to start from, since no earlier one led to
  /// them.
  os::Vector<os::Address> find_candidate_leaders() {
    os::Vector<os::Address> candidates;
    for_each_unseen([&](const Block& candidate) {
      candidates.push_back(candidate.address());
      set_mark(candidate, Mark::lost);
      tracer_.enqueue(candidate, Node{});
      tracer_.follow([&](const Block& block, Node node, os::Address /*where*/) -> std::optional<Node> {
        if (mark_of(block) != Mark::unseen) return std::nullopt;
        set_mark(block, Mark::lost);
        return node;
      });
    });
    return candidates;
  }

  /// Only a later candidate can own an earlier one. So going backwards, each that is still uncounted has no owner,
  /// unless it is one of a cycle that has none.
  void group_by_owner(os::Vector<os::Address> candidates) {
    census_.has_leaks = !candidates.empty();
    tracer_.start_over();
    std::array<std::optional<Node>, os::cpu::address_bits + 1> tops{};
    for (; !candidates.empty(); candidates.pop_back()) {
      const Block leader = tracker_.heap().find_live(candidates.back());
      if (mark_of(leader) != Mark::lost) continue;
      const auto part = static_cast<std::size_t>(options_.parts_leaks_by_size ? std::bit_width(leader.size()) : 0);
      std::optional<Node>& top = tops[part];
      if (!top) top = census_.forest.add_holder({.reachability = Reachability::leaked, .address = part});
      count_with_all_it_owns(leader, *top, Mark::lost);
    }
  }

  void count_with_all_it_owns(const Block& first, Node top, Mark owned) {
    tracer_.enqueue(first, count(first, top));
    tracer_.follow([&](const Block& block, Node parent, os::Address /*where*/) {
      return mark_of(block) == owned ? std::optional(count(block, parent)) : std::nullopt;
    });
  }

  void for_each_unseen(auto&& visit) {
    tracker_.heap().for_each_live(
        [&](const Block& block) {
          if (is_unseen(block)) visit(block);
        },
        since_);
  }

  track::Tracker& tracker_;
  const BlockFinder& finder_;
  const os::RangeSet& touched_;
  const ScanOptions& options_;
  MappingHolders mappings_;
  Tracer tracer_;
  Census census_;
  bool met_ignored_ = false;
  heap::Since since_ = heap::Since::start;
  /// A cache of sites that are not the loader's.
  std::array<track::SiteId, 256> program_sites_{};
};

}  // namespace

void Census::write_to(track::SnapshotBuilder& builder, bool reachable_listed) const {
  builder.add_totals({reachable, reachable_listed, held_by_exit});
  // The reachable holders come first, so they keep their numbers.
  for (const Holder& holder : forest.holders()) {
    if (holder.reachability == Reachability::reachable) builder.add_root(holder.kind, holder.address, holder.name);
  }
  for (const Forest::Group& group : forest.groups()) {
    snapshot::Group record{.reachability = forest.holders()[group.holder].reachability, .amount = group.amount};
    if (group.owner) {
      record.owner = snapshot::GroupIndex{*group.owner};
    } else if (record.reachability == Reachability::reachable && !forest.holders()[group.holder].is_nothing) {
      record.root = snapshot::RootIndex{group.holder};
    }
    builder.add_group(record, group.site);
  }
}

Census take_census(track::Tracker& tracker, const BlockFinder& finder, const os::RangeSet& touched,
                   std::span<const Root> roots, const ScanOptions& options) {
  Counter counter(tracker, finder, touched, options);
  return options.is_attached ? counter.run_attached(roots) : counter.run(roots);
}

std::optional<Census> take_quick_census(track::Tracker& tracker, const BlockFinder& finder, const os::RangeSet& touched,
                                        const os::RangeSet& written, std::span<const Root> roots,
                                        const ScanOptions& options) {
  BT_ASSERT(options.is_forked && !options.list_reachable);
  return Counter(tracker, finder, touched, options).run_quickly(roots, written);
}

}  // namespace bt::scan
