#pragma once

#include <backtrack/resolve.hpp>
#include <cstdio>
#include <string_view>

namespace bt::library {

/// In one piece, so that the traces of several threads do not mix.
inline void print_text(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::fflush(stderr);
}

/// What BACKTRACK_TRACE said when it was first read: a style, or nothing if it turns traces off.
std::optional<backtrack::Style> requested_style();

}  // namespace bt::library
