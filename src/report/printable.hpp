#pragma once

#include <string>
#include <string_view>

namespace bt::report {

/// Text of any origin, made safe for one line of a terminal: invalid UTF-8 becomes U+FFFD, and control characters
/// become escapes such as `\x1b`.
std::string printable(std::string_view text);

}  // namespace bt::report
