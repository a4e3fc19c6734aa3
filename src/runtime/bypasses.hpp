// The ways by which a program reaches its allocator without passing the interposers. Each is closed by changing the
// allocator's own symbol table, which the loader reads at every lookup.
#pragma once

namespace bt::runtime {

/// To be called before a lookup of `name`. dlsym on a handle, as ctypes and its kin use it, would find the C library's
/// malloc.
void before_lookup(const char* name);

/// A library that is opened with RTLD_DEEPBIND looks in its own dependencies first, and would find it too.
void before_deep_binding();

/// Whether the program was linked to use entry points of its allocator's own, such as jemalloc's mallocx. Their blocks
/// would not be seen, and nor would the pointers in them.
bool imports_private_entry_points();

/// From now on, tracking stops as soon as a plugin binds to one of those.
void watch_private_entry_points();

}  // namespace bt::runtime
