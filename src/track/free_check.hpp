// Whether a free fits the block that it is given. The preload and the library both ask here.
#pragma once

#include <cstddef>
#include <optional>

#include "snapshot/vocabulary.hpp"

namespace bt::track {

using snapshot::Allocator;
using snapshot::BadFreeKind;
using snapshot::Deallocator;
using snapshot::Family;

/// What the caller of a free says about the block.
struct Claim {
  Deallocator deallocator = Deallocator::free;
  std::optional<std::size_t> size;
  std::optional<std::size_t> alignment;
};

constexpr std::optional<BadFreeKind> find_mismatch(const Claim& claim, Allocator allocator, std::size_t size,
                                                   std::size_t alignment) {
  if (info(claim.deallocator).family != info(allocator).family) return BadFreeKind::mismatched_family;
  if (claim.size.value_or(size) != size) return BadFreeKind::mismatched_size;
  const bool fits = claim.alignment ? claim.alignment == alignment &&
                                          (needs_alignment_back(allocator) || info(allocator).family == Family::malloc)
                                    : !needs_alignment_back(allocator);
  if (!fits) return BadFreeKind::mismatched_alignment;
  return std::nullopt;
}

/// For a pointer at which no live block starts. Once a live block covers the address, an older free there says little.
constexpr BadFreeKind classify_wild_free(bool is_inside_live_block, bool was_freed) {
  if (is_inside_live_block) return BadFreeKind::interior_pointer;
  return was_freed ? BadFreeKind::double_free : BadFreeKind::unknown_pointer;
}

}  // namespace bt::track
