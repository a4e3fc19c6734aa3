#include "track/judgement.hpp"

#include <doctest/doctest.h>

namespace bt::track {

TEST_CASE("a free must match its block's family, then its size, then its alignment") {
  constexpr Deallocator by_delete = Deallocator::delete_object;
  CHECK(!judge_mismatch({Deallocator::free}, Allocator::aligned_alloc, 64, 256));
  CHECK(!judge_mismatch({by_delete, 64}, Allocator::new_object_nothrow, 64, 16));
  CHECK(!judge_mismatch({by_delete, 64, 256}, Allocator::new_object_aligned, 64, 256));

  CHECK((judge_mismatch({by_delete, 1, 1}, Allocator::new_array, 64, 16) == BadFreeKind::mismatched_family));
  CHECK((judge_mismatch({Deallocator::realloc}, Allocator::new_object, 64, 16) == BadFreeKind::mismatched_family));
  CHECK((judge_mismatch({by_delete, 1, 1}, Allocator::new_object_aligned, 64, 256) == BadFreeKind::mismatched_size));
  CHECK((judge_mismatch({by_delete, 64, 32}, Allocator::new_object_aligned, 64, 256) ==
         BadFreeKind::mismatched_alignment));
  CHECK((judge_mismatch({by_delete}, Allocator::new_object_aligned, 64, 256) == BadFreeKind::mismatched_alignment));
  CHECK((judge_mismatch({by_delete, 64, 16}, Allocator::new_object, 64, 16) == BadFreeKind::mismatched_alignment));
}

}  // namespace bt::track
