#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>

#include "os/arena.hpp"
#include "os/cpu.hpp"
#include "os/stable_list.hpp"

namespace bt::heap {

/// A cell for each granule of the address space, in a tree of three levels whose lower two are made when first used.
/// Neighbouring granules have neighbouring cells. Reading takes no lock.
template <class Cell, unsigned GranuleBits>
class Tier {
 public:
  static constexpr std::size_t granule = std::size_t{1} << GranuleBits;
  static constexpr std::size_t leaf_cells = os::cpu::smallest_page_size / sizeof(Cell);
  static constexpr std::size_t leaf_span = leaf_cells * granule;

  struct Leaf {
    os::Address base;
    Cell* cells;
  };

  /// Null if its leaf was never made.
  Cell* find(os::Address address) const {
    if (address >= root_size * branch_span) [[unlikely]]
      return nullptr;
    const Branch* branch = root_[address / branch_span].load(std::memory_order_acquire);
    if (branch == nullptr) return nullptr;
    Cell* leaf = (*branch)[address % branch_span / leaf_span].load(std::memory_order_acquire);
    return leaf == nullptr ? nullptr : leaf + address % leaf_span / granule;
  }

  /// The caller holds the lock that guards the arenas. Null if there is no room.
  Cell* make(os::Address address, os::Arena& branches, os::Arena& leaves) {
    if (address >= root_size * branch_span) return nullptr;
    std::atomic<Branch*>& branch = root_[address / branch_span];
    if (branch == nullptr) branch = branches.make<Branch>(1, os::Arena::Use::sparse);
    if (branch == nullptr) return nullptr;

    std::atomic<Cell*>& leaf = (*branch)[address % branch_span / leaf_span];
    if (leaf == nullptr) {
      auto* const cells = static_cast<Cell*>(leaves.allocate(leaf_cells * sizeof(Cell), os::cpu::cache_line_size));
      if (cells == nullptr || leaves_.add({os::align_down(address, leaf_span), cells}, leaves) == nullptr)
        return nullptr;
      leaf = cells;
    }
    return find(address);
  }

  const os::StableList<Leaf>& leaves() const { return leaves_; }

 private:
  // The root and a branch are about as long as each other.
  static constexpr std::size_t branch_size = std::size_t{1}
                                             << (os::cpu::address_bits + 1 - std::countr_zero(leaf_span)) / 2;
  static constexpr std::size_t branch_span = branch_size * leaf_span;
  static constexpr std::size_t root_size = (std::size_t{1} << os::cpu::address_bits) / branch_span;
  using Branch = std::array<std::atomic<Cell*>, branch_size>;

  os::StableList<Leaf> leaves_;
  std::array<std::atomic<Branch*>, root_size> root_{};
};

}  // namespace bt::heap
