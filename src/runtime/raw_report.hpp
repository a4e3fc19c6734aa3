#pragma once

#include "os/text.hpp"
#include "runtime/leak_check.hpp"
#include "snapshot/vocabulary.hpp"

namespace bt::runtime {

/// The report of last resort, for when the reporter cannot be run. Its frames are in the form that `backtrack
/// symbolize` reads. Empty if there is nothing to say.
os::Text raw_report(const LeakCheck& check, std::uint32_t errors_since);

}  // namespace bt::runtime
