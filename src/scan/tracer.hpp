#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "heap/block_finder.hpp"
#include "os/cpu.hpp"
#include "os/fault_guard.hpp"
#include "os/range_set.hpp"
#include "scan/covered_memory.hpp"
#include "scan/forest.hpp"
#include "scan/mapping_holders.hpp"

namespace bt::scan {

/// Follows pointers from block to block, breadth first, so that each is found by a shortest chain. It keeps its own
/// queue, since a list can be millions of blocks long.
///
/// `reach(block, node, where)` is called for each word at `where`, in memory of `node`, that keeps `block` alive. To
/// have the block's contents followed, it returns the node for those. It must do so only once for each block, and
/// may not be asked about that block again.
class Tracer {
 public:
  Tracer(const heap::BlockFinder& finder, const os::RangeSet& touched, MappingHolders& mappings)
      : finder_(finder), touched_(touched), mappings_(mappings) {}

  [[gnu::always_inline]] void read(os::Range memory, Forest::Node node, auto&& reach) {
    read_words({os::align_up(memory.begin, word), memory.end}, node, reach);
  }

  [[gnu::always_inline]] void enqueue(const heap::Block& block, Forest::Node node) {
    const std::size_t size = block.size();
    if (size >= least_pool) [[unlikely]]
      return enqueue_pool(block.range(), node);
    if (size >= sizeof(os::Address)) next_.push_back({block.address(), static_cast<std::uint32_t>(size), node});
  }

  /// Reads what is queued, and what that leads to.
  void follow(auto&& reach) {
    constexpr std::size_t prefetch_distance = 8;
    while (!next_.empty()) {
      std::swap(present_, next_);
      next_.clear();
      for (std::size_t i = 0; i < present_.size(); ++i) {
        if (i + prefetch_distance < present_.size())
          __builtin_prefetch(os::pointer_to(present_[i + prefetch_distance].begin));
        const Piece piece = present_[i];
        // A guarded block may be misaligned. Its pointers are then aligned as it is, or as the program chose.
        for (os::Address begin = piece.begin;; begin = os::align_up(begin, word)) {
          read_words({begin, piece.begin + piece.size}, piece.node, reach);
          if (begin % word == 0) [[likely]]
            break;
        }
      }
    }
  }

  /// Every block may be reached once more.
  void start_over() { reached_ = {}; }

 private:
  static constexpr std::size_t word = sizeof(os::Address);
  /// A block of this size may well be a pool of objects, with many pointers into it, each of which would take a search.
  static constexpr std::size_t least_pool = 1024;

  struct Piece {
    os::Address begin;
    std::uint32_t size;
    Forest::Node node;
  };

  [[gnu::always_inline]] void read_words(os::Range memory, Forest::Node node, auto&& reach) {
    for (os::Address where = memory.begin; where + word <= memory.end; where += word) {
      const os::Address value = os::cpu::without_tag(os::cpu::peek(where));
      mappings_.note(value, node, where);
      if (!finder_.is_within_heap(value) || reached_.contains(value)) continue;
      const heap::Block block = finder_.target_of(value);
      if (!block) continue;
      if (const std::optional<Forest::Node> inner = reach(block, node, where)) enqueue(block, *inner);
    }
  }

  [[gnu::noinline]] void enqueue_pool(os::Range contents, Forest::Node node) {
    constexpr std::size_t largest_piece = 1 << 30;
    const auto enqueue_part = [&](os::Range part) {
      reached_.add(part);
      part.begin -= (part.begin - contents.begin) % word;
      for (; !part.empty(); part.begin += largest_piece) {
        next_.push_back({part.begin, static_cast<std::uint32_t>(std::min(part.size(), largest_piece)), node});
      }
    };
    if (contents.size() < os::cpu::smallest_page_size) return enqueue_part(contents);
    // A large block may be mostly untouched, or have a guard page.
    touched_.for_each_inside(contents, [&](os::Range touched) { os::for_each_readable(touched, enqueue_part); });
  }

  const heap::BlockFinder& finder_;
  const os::RangeSet& touched_;
  MappingHolders& mappings_;
  CoveredMemory reached_;
  os::Vector<Piece> present_;
  os::Vector<Piece> next_;
};

}  // namespace bt::scan
