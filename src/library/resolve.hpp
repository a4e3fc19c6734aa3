#pragma once

#include <backtrack/trace.hpp>
#include <vector>

#include "library/modules.hpp"

namespace bt::library {

/// Places the frames among the modules that the whole process shares. Safe across threads, and against dlclose.
std::vector<Placed> place(backtrack::Frames frames);

}  // namespace bt::library
