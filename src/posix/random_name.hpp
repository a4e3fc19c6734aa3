#pragma once

#include <string>

namespace bt::posix {

/// Sixteen random bytes, in hex.
std::string unguessable_name();

}  // namespace bt::posix
