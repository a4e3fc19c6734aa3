#pragma once

#include <optional>

#include "heap/wrapped/backing.hpp"

namespace bt::heap {

/// mimalloc, behaving as glibc's malloc does where the two differ, and safe across fork. Nothing if it is not
/// installed.
///
/// Its blocks of up to 8 bytes are aligned to 8 only.
///
/// It is opened with RTLD_LOCAL and never linked, since as a dependency it would take over malloc and new.
/// Thread-safe. It calls dlopen.
std::optional<Backing> load_mimalloc();

}  // namespace bt::heap
