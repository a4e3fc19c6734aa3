// Writes a rule that hides a finding.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/model/origin.hpp"
#include "report/model/report.hpp"

namespace bt::report {

enum class RuleFormat : std::uint8_t { lsan, valgrind };

/// The rule's lines. LeakSanitizer's can name only one frame, so it may hide more than this leak.
std::vector<std::string> rule_for(const Leak& leak, Calls& calls, RuleFormat format);
std::vector<std::string> rule_for(const Reachable& kept, Calls& calls, RuleFormat format);

/// In LeakSanitizer's format.
std::vector<std::string> rule_for(const Resource& resource, Calls& calls);

/// In valgrind's format, since LeakSanitizer's has no rules for errors.
std::vector<std::string> rule_for(const BadFree& bad, Calls& calls);
std::vector<std::string> rule_for(const HeapError& error, Calls& calls);

}  // namespace bt::report
