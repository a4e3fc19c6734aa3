#pragma once

#include <string>
#include <string_view>

namespace bt::report {

/// Text of any origin, made safe for one line of a terminal: invalid UTF-8 becomes U+FFFD, and control characters
/// become escapes such as `\x1b`.
std::string printable(std::string_view text);

/// The code points in valid UTF-8.
std::size_t characters_in(const std::string& valid);

/// `text`, or as much as fits in `most` characters with `...` at its end.
std::string clipped(std::string_view text, std::size_t most);

}  // namespace bt::report
