#pragma once

#include <string>

#include "snapshot/snapshot.hpp"

namespace bt::run {

/// A journal's record. Later calls make later records.
inline snapshot::Snapshot record(snapshot::Event event, std::uint32_t pid, std::uint32_t parent,
                                 const std::string& executable = "") {
  static std::uint64_t clock = 0;
  return {.process = {.event = event, .time = ++clock, .pid = pid, .parent_pid = parent, .executable = executable}};
}

}  // namespace bt::run
