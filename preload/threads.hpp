#pragma once

namespace bt::preload {

/// Notes where the main thread's memory is, and gives it a signal stack.
void note_main_thread();

}  // namespace bt::preload
