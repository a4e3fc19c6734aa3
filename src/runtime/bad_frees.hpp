#pragma once

#include <backtrack/runtime.h>

#include "track/bad_free_log.hpp"

namespace bt::runtime {

/// Makes a bad free known at once, so that no way of dying can lose it, and aborts if the user asked for that.
void on_bad_free(const track::BadFree& bad, const track::BadFree& counted);

void set_bad_free_callback(backtrack_bad_free_callback callback, void* context);

}  // namespace bt::runtime
