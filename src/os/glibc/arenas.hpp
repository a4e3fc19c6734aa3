// glibc's malloc: its chunks, its arenas and their heaps.
#pragma once

#include "os/mappings.hpp"
#include "os/range_set.hpp"

namespace bt::os::glibc {

/// Whether a block has a mapping of its own, and so began as fresh pages. The word before a block has its chunk's size
/// and three flags (2.36 to 2.43).
inline bool is_mapped_chunk(Address block) { return (*pointer_to<std::size_t>(block - sizeof(std::size_t)) & 2) != 0; }

/// Its malloc sets itself up at the first call, with no lock, and until then fork takes none of its locks (2.36
/// to 2.41). That is safe only because pthread_create allocates, which with slabs it no longer does there. This maps
/// nothing.
void set_up_malloc();

/// Adds the memory of the arenas to `ranges`, but for the main one's heap, which lies below the program break.
/// False if they are not as described in arenas.cpp, or if malloc was never called.
///
/// With other threads stopped, and under a FaultGuard. `libc_data` is the C library's writable data.
bool list_arenas(Range libc_data, const Mappings& mappings, const RangeSet& touched, Vector<Range>& ranges);

}  // namespace bt::os::glibc
