#pragma once

#include "os/range.hpp"
#include "os/vector.hpp"

namespace bt::os::glibc {

struct Stream {
  Address file;
  Address buffer;
  bool has_given_buffer;  ///< By the program. `exit` makes the stream forget it.
};

Vector<Stream> open_streams();

/// Does all that `exit` does between its last handler and _exit (2.36 to 2.43). Before 2.38 that does not wait for the
/// streams' locks, so a thread that is printing meanwhile may run over its stream's buffer.
void flush_streams_as_exit_does();

}  // namespace bt::os::glibc
