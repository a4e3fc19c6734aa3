// One pass for each kind of text that is rewritten. Each returns all of `text`, and changes only its own frames.
#pragma once

#include <string>
#include <string_view>

#include "symbolize/lookups.hpp"

namespace bt::symbolize {

/// `#3 (/path/to/module+0x11a8) (BuildId: 3f2a…)`, as backtrack and the sanitizers write it.
std::string rewrite_raw_traces(std::string_view text, Lookups& lookups);

/// Apple's `.crash` text, and that of `sample` and `spindump`.
std::string rewrite_crash_reports(std::string_view text, Lookups& lookups);
bool needs_binary_images(std::string_view line);

/// Apple's `.ips` JSON.
std::string rewrite_ips_reports(std::string_view text, Lookups& lookups);
bool opens_ips_report(std::string_view line);

}  // namespace bt::symbolize
