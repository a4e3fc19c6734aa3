#pragma once

#include <cstdint>

namespace bt::test {

/// A port of 127.0.0.1 on which nobody listens, for a server that cannot choose its own. Throws if there is none.
std::uint16_t free_port();

}  // namespace bt::test
