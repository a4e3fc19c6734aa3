// JIT compilers name their code for profilers in /tmp/perf-PID.map, in lines of `START SIZE NAME`.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace bt::report {

/// Fills in the names of those addresses that the process's map covers, if it has one that we may trust.
void name_from_perf_map(std::uint32_t pid, std::map<std::uint64_t, std::string>& names);

}  // namespace bt::report
