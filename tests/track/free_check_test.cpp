#include "track/free_check.hpp"

#include <doctest/doctest.h>

namespace bt::track {

TEST_CASE("a free must match its block's family, then its size, then its alignment") {
  constexpr Deallocator by_delete = Deallocator::delete_object;
  CHECK(!find_mismatch({Deallocator::free}, Allocator::aligned_alloc, 64, 256));
  CHECK(!find_mismatch({by_delete, 64}, Allocator::new_object_nothrow, 64, 16));
  CHECK(!find_mismatch({by_delete, 64, 256}, Allocator::new_object_aligned, 64, 256));

  CHECK((find_mismatch({by_delete, 1, 1}, Allocator::new_array, 64, 16) == BadFreeKind::mismatched_family));
  CHECK((find_mismatch({Deallocator::realloc}, Allocator::new_object, 64, 16) == BadFreeKind::mismatched_family));
  CHECK((find_mismatch({by_delete, 1, 1}, Allocator::new_object_aligned, 64, 256) == BadFreeKind::mismatched_size));
  CHECK((find_mismatch({by_delete, 64, 32}, Allocator::new_object_aligned, 64, 256) ==
         BadFreeKind::mismatched_alignment));
  CHECK((find_mismatch({by_delete}, Allocator::new_object_aligned, 64, 256) == BadFreeKind::mismatched_alignment));
  CHECK((find_mismatch({by_delete, 64, 16}, Allocator::new_object, 64, 16) == BadFreeKind::mismatched_alignment));
}

TEST_CASE("a pointer into a live block is an interior one, even if an earlier block was freed there") {
  CHECK((classify_wild_free(true, true) == BadFreeKind::interior_pointer));
  CHECK((classify_wild_free(false, true) == BadFreeKind::double_free));
  CHECK((classify_wild_free(false, false) == BadFreeKind::unknown_pointer));
}

}  // namespace bt::track
