#pragma once

#include <backtrack/export.hpp>
#include <memory_resource>

namespace backtrack {

/// A thread-safe resource that mimalloc serves, and that is never destroyed. The first call loads mimalloc privately,
/// so malloc and new stay whose they were. Throws std::runtime_error if it is not installed.
[[nodiscard]] BACKTRACK_API std::pmr::memory_resource* mimalloc_resource();

}  // namespace backtrack
