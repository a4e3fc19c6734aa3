// A tracker's findings, by way of a snapshot, as the report that `backtrack run` would print.
#pragma once

#include <backtrack/tracking_allocator.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace bt::library {

struct Findings {
  std::vector<backtrack::Allocation> blocks;
  std::vector<backtrack::BadFree> bad_frees;
  std::vector<backtrack::HeapError> heap_errors;
  std::uint64_t unrecorded_bad_frees = 0;
  bool aborted = false;  ///< The program is being stopped at the bad frees.
};

std::string describe(const Findings& findings, backtrack::Style style);

}  // namespace bt::library
