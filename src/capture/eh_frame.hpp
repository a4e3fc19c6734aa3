// Reads an image's unwind tables. They may be wrong or damaged: nothing is read outside the image's own segments.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "capture/image.hpp"
#include "os/cpu.hpp"

namespace bt::capture {

/// How to get one value of the caller. The CFA is the caller's stack pointer.
struct Recovery {
  enum class Kind : std::uint8_t {
    unchanged,
    undefined,
    at_cfa_offset,    ///< *(CFA + operand)
    cfa_offset,       ///< CFA + operand
    register_offset,  ///< base + operand
    at_expression,    ///< *expression
    expression,       ///< expression
  };
  Kind kind = Kind::unchanged;
  std::uint8_t base = 0;
  std::int32_t operand = 0;  ///< For an expression, where it lies, from Row::origin.
};

/// What the tables say about one instruction.
struct Row {
  struct Recoveries {
    Recovery cfa{.kind = Recovery::Kind::undefined};
    std::array<Recovery, os::cpu::register_count> registers;
  };
  Recoveries recover;
  Address function = 0;  ///< Where its entry in the tables begins.
  Address origin = 0;
  std::uint8_t return_column = 0;  ///< The register whose value in the caller is its program counter.
  bool signal_frame = false;       ///< The caller was interrupted: its program counter is no return address.

  Bytes expression(const Image& image, const Recovery& recovery) const;
};

/// Nothing if the tables do not cover `instruction`, or make no sense.
std::optional<Row> find_row(const Image& image, Address instruction);

/// The same, from the FDE at `description`.
std::optional<Row> read_row(const Image& image, Address description, Address instruction);

/// The code that the FDE at `description` is for. Empty if it makes no sense.
Range described_code(const Image& image, Address description);

}  // namespace bt::capture
