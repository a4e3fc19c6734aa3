#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "os/hash_map.hpp"
#include "os/range.hpp"

namespace bt::track {

/// Blocks of one kind can stand in for one another. Those of no kind cannot.
enum class Kind : std::uint32_t { none = 0 };

/// A few blocks of each kind that have served their time in the quarantine, and wait to be used again.
///
/// In a plain run a short-lived block takes the place of the one before it, so those that last lie side by side, in the
/// order in which they were made. If the quarantine gave all its blocks to the backing allocator, it would scatter the
/// lasting ones over the holes of the short-lived, and the program would wait for memory on every pass over its data.
/// So a block goes back to the site that made it. A site of lasting blocks gets none back, and takes fresh ones.
///
/// One thread at a time may change it.
class Spares {
 public:
  /// Any thread may ask, and gets an answer that was true a moment ago.
  bool has(Kind kind) const { return shelves_[place_of(kind)].kind.load(std::memory_order_relaxed) == kind; }

  /// Zero if there is none. `kind` is not `none`.
  os::Address take(Kind kind) { return has(kind) ? shelves_[place_of(kind)].pop() : 0; }

  /// Calls `release` for what it has no room for. `kind` is not `none`.
  void put(os::Address block, Kind kind, auto&& release) {
    Shelf& shelf = shelves_[place_of(kind)];
    if (shelf.count == 0) shelf.kind.store(kind, std::memory_order_relaxed);
    if (!has(kind)) {
      release(shelf.pop());  // This is how a kind that is no longer wanted makes way.
    } else if (shelf.count < shelf.blocks.size()) {
      shelf.blocks[shelf.count++] = block;
      return;
    }
    release(block);
  }

  void clear(auto&& release) {
    for (Shelf& shelf : shelves_) {
      while (shelf.count != 0) release(shelf.pop());
    }
  }

 private:
  struct Shelf {
    std::atomic<Kind> kind = Kind::none;  ///< `none` while it is empty.
    std::uint32_t count = 0;
    std::array<os::Address, 3> blocks{};

    os::Address pop() {
      if (--count == 0) kind.store(Kind::none, std::memory_order_relaxed);
      return blocks[count];
    }
  };

  static constexpr unsigned place_bits = 8;
  static std::size_t place_of(Kind kind) { return os::mix(static_cast<std::uint64_t>(kind)) >> (64 - place_bits); }

  std::array<Shelf, 1 << place_bits> shelves_{};
};

}  // namespace bt::track
