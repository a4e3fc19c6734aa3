#pragma once

#include <backtrack/runtime.h>

#include "track/error_log.hpp"

namespace bt::runtime {

/// Makes a bad free or a heap error known at once, so that no way of dying can lose it, and aborts if the user asked
/// for that.
void on_error(const track::Error& error, const track::Error& counted);

void set_bad_free_callback(backtrack_bad_free_callback callback, void* context);
void set_heap_error_callback(backtrack_heap_error_callback callback, void* context);

}  // namespace bt::runtime
