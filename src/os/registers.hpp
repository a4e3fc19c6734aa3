// What the folders of all processors build on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "os/range.hpp"

namespace bt::os::cpu {

/// The registers of one frame. Those that are not known hold zero.
template <unsigned Count, unsigned ProgramCounter, unsigned StackPointer>
class RegisterFile {
 public:
  bool has(unsigned number) const { return number < Count && (known_ >> number & 1) != 0; }
  Address operator[](unsigned number) const { return values_[number]; }
  void set(unsigned number, Address value) {
    values_[number] = value;
    known_ |= std::uint64_t{1} << number;
  }
  void forget(unsigned number) {
    values_[number] = 0;
    known_ &= ~(std::uint64_t{1} << number);
  }

  Address pc() const { return values_[ProgramCounter]; }
  Address sp() const { return values_[StackPointer]; }
  std::span<const Address> values() const { return values_; }

 protected:
  /// For assembly to fill in, with a bit in `stored` for each register that it is going to.
  Address* room_for(std::uint64_t stored) {
    known_ = stored | std::uint64_t{1} << ProgramCounter | std::uint64_t{1} << StackPointer;
    return values_.data();
  }

 private:
  std::array<Address, Count> values_{};
  std::uint64_t known_ = 0;
};

/// A caller's registers as they will be when the call returns: all that most frames need to be unwound.
struct Caller {
  Address pc;
  Address sp;
  Address fp;
};

/// A frame pointer points at the caller's frame pointer, and the return address follows.
inline constexpr std::size_t frame_record_size = 16;

/// Distances below a frame's CFA, in bytes.
struct FrameShape {
  Address size;  ///< To the register that the CFA is found by.
  Address return_slot;
  Address fp_slot;  ///< Zero if the frame pointer was not saved.

  friend constexpr bool operator==(FrameShape, FrameShape) = default;
};

/// `pack` makes so many bits of a shape. `unpack` gives the same shape back if it is one of the processor's usual ones.
inline constexpr unsigned shape_bits = 24;

using SystemCallArguments = std::array<Address, 6>;

/// What the instruction that met a page fault was doing.
enum class FaultingAccess : std::uint8_t { read, write, fetch };

/// How the kernel goes on with a system call that a tracer has woken.
enum class Restart : std::uint8_t {
  none,  ///< It is over.
  always,
  if_asked,  ///< Unless a handler runs that has no SA_RESTART.
  unless_handled,
  with_deadline,  ///< The same, as restart_syscall.
};

}  // namespace bt::os::cpu
