#pragma once

namespace bt::runtime {

/// Loads mimalloc and libunwind, if the options ask for them. That takes dlopen, so it has to wait for our constructor;
/// the few blocks made before then come from the system's allocator, with stacks from the fast unwinder.
void load_optional_libraries();

/// For a forked child. A thread that was in libunwind may have left its locks taken for good, so the fast unwinder
/// takes over.
void leave_libunwind_if_forked_inside();

}  // namespace bt::runtime
