#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "os/cpu.hpp"
#include "os/range_set.hpp"
#include "scan/block_finder.hpp"
#include "scan/forest.hpp"
#include "track/backing.hpp"

namespace bt::scan {

/// Follows pointers from block to block, breadth first, so that each is found by a shortest chain. It keeps its own
/// queue, since a list can be millions of blocks long.
///
/// `claim(block, node, where)` is called for each word at `where`, in memory of `node`, that keeps `block` alive. To
/// have the block's contents followed, it returns the node for those. It must do so only once for each block.
class Tracer {
 public:
  Tracer(const BlockFinder& finder, const os::RangeSet& touched, const track::Backing& backing)
      : finder_(finder), touched_(touched), backing_(backing) {}

  [[gnu::always_inline]] void read(os::Range memory, Forest::Node node, auto&& claim) {
    constexpr std::size_t word = sizeof(os::Address);
    for (os::Address where = os::align_up(memory.begin, word); where + word <= memory.end; where += word) {
      const track::Block block = finder_.target_of(os::cpu::peek(where));
      if (!block) continue;
      if (const std::optional<Forest::Node> inner = claim(block, node, where)) enqueue(block, *inner);
    }
  }

  [[gnu::always_inline]] void enqueue(const track::Block& block, Forest::Node node) {
    std::size_t size = block.size;
    if (block.entry[track::Entry::widened] && block.entry[track::Entry::state] == track::State::live) [[unlikely]] {
      size = backing_.usable_size(os::pointer_to(block.address));
    }
    if (size >= os::cpu::page_size) [[unlikely]]
      return enqueue_touched_parts({block.address, block.address + size}, node);
    if (size >= sizeof(os::Address)) next_.push_back({block.address, static_cast<std::uint32_t>(size), node});
  }

  /// Reads what is queued, and what that leads to.
  void follow(auto&& claim) {
    constexpr std::size_t prefetch_distance = 8;
    while (!next_.empty()) {
      std::swap(present_, next_);
      next_.clear();
      for (std::size_t i = 0; i < present_.size(); ++i) {
        if (i + prefetch_distance < present_.size())
          __builtin_prefetch(os::pointer_to(present_[i + prefetch_distance].begin));
        const Piece piece = present_[i];
        read({piece.begin, piece.begin + piece.size}, piece.node, claim);
      }
    }
  }

 private:
  struct Piece {
    os::Address begin;
    std::uint32_t size;
    Forest::Node node;
  };

  /// A large block may be mostly untouched, or have a guard page.
  [[gnu::noinline]] void enqueue_touched_parts(os::Range contents, Forest::Node node) {
    constexpr std::size_t largest_piece = 1 << 30;
    touched_.for_each_inside(contents, [&](os::Range part) {
      for (; !part.empty(); part.begin += largest_piece) {
        next_.push_back({part.begin, static_cast<std::uint32_t>(std::min(part.size(), largest_piece)), node});
      }
    });
  }

  const BlockFinder& finder_;
  const os::RangeSet& touched_;
  const track::Backing& backing_;
  os::Vector<Piece> present_;
  os::Vector<Piece> next_;
};

}  // namespace bt::scan
