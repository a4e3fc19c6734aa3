#pragma once

#include "os/range.hpp"

namespace bt::os::glibc {

/// Does all that `exit` does between its last handler and _exit (2.36 to 2.43). That makes the streams forget buffers
/// which the program gave them, so this first calls `keep` with each.
void flush_streams_as_exit_does(void (*keep)(Address buffer));

}  // namespace bt::os::glibc
