#pragma once

#include <optional>

#include "capture/image.hpp"
#include "capture/stack_memory.hpp"
#include "os/cpu.hpp"

namespace bt::capture {

/// Evaluates a DWARF expression from the unwind tables, with `pushed` on its stack at the start. It knows the
/// operations that compilers, linkers and hand-written assembly put there, which do not branch.
std::optional<Address> evaluate(Bytes expression, std::optional<Address> pushed, const os::cpu::Registers& registers,
                                StackMemory& memory);

}  // namespace bt::capture
