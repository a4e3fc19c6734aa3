// The general unwinder: it follows every register through every kind of rule, and reads the tables at each step.
// It takes no lock, allocates nothing and is safe in a signal handler.
#pragma once

#include <cstdint>

#include "capture/eh_frame.hpp"
#include "capture/stack_memory.hpp"
#include "os/cpu.hpp"

namespace bt::capture {

enum class Step : std::uint8_t {
  moved,
  finished,  ///< That was the outermost frame.
  lost,      ///< There may be more frames, but no way to them.
};

class Cursor {
 public:
  Cursor(const os::cpu::Registers& registers, StackMemory memory) : registers_(registers), memory_(memory) {}

  /// Moves to the caller's frame.
  Step step();
  /// The same, by a row that is already at hand.
  Step step_by(const Image& image, const Row& row);

  const os::cpu::Registers& registers() const { return registers_; }
  /// Where the function that the last step left begins, or 0 if it has no unwind tables.
  Address function_left() const { return function_left_; }

 private:
  Step step_in_generated_code();
  Step step_out_of_handler();
  Step step_by_frame_pointer();
  void find_stack_pointer();

  os::cpu::Registers registers_;
  StackMemory memory_;
  Address function_left_ = 0;
};

}  // namespace bt::capture
