// Under `backtrack run`, all processes append what they have to say to one file, a whole record with each write.
#pragma once

#include <string_view>

#include "track/snapshot_builder.hpp"

namespace bt::runtime {

bool is_under_run();

/// These do nothing unless it is under `run`. Both are safe in a signal handler, and in a child of vfork.
bool append_to_journal(std::string_view snapshot);
bool append_to_journal(const track::ProcessRecord& record);

/// Keeps the journal open, for a process that is about to lose the means of opening it.
void hold_journal();

}  // namespace bt::runtime
