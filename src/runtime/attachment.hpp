// The runtime in a process that was not started with it. It only counts, and the program's allocator does the work.
#pragma once

#include <span>

#include "os/errand.hpp"

namespace bt::runtime {

/// What is to stand in front of the function `name`.
struct Replacement {
  enum class Of : std::uint8_t {
    allocator,  ///< It is needed, wherever it is defined.
    operators,  ///< All of these or none: the program's own forms may be made of one another.
    libc,       ///< Only where the C library's is the one in use.
  };

  const char* name;
  const void* address;  ///< Null if this processor has no need of it.
  Of of;
};

/// The runtime's half of an errand. Of the C library's locks, the calling thread holds that of dlopen alone.
/// Returns the answer.
const char* carry_out(const os::errand::Mailbox& mailbox, os::errand::Frame& frame,
                      std::span<const Replacement> replacements);

/// The loader's own calls of free pass us by, so this takes their place after a dlclose.
void notice_unloaded_images();

}  // namespace bt::runtime
