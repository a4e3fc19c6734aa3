#pragma once

namespace bt::runtime {

/// Loads mimalloc and libunwind, if the options ask for them. That takes dlopen, so it has to wait for our constructor;
/// the few blocks made before then come from the system's allocator, with stacks from the fast unwinder.
void load_optional_libraries();

}  // namespace bt::runtime
