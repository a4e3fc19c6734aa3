#pragma once

#include <optional>

#include "snapshot/vocabulary.hpp"
#include "track/backing.hpp"

namespace bt::preload {

/// The allocator that the program would use without us. It is set before anything else at the start.
extern constinit track::Backing next_allocator;

/// Sets `next_allocator`, and returns it in the form that the tracker is to call.
track::Backing find_backing();

/// Nothing if all of the program's blocks will pass through us.
std::optional<snapshot::Unchecked> why_malloc_is_not_ours();

}  // namespace bt::preload
