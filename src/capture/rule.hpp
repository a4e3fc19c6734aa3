#pragma once

#include <cstdint>

#include "capture/eh_frame.hpp"

namespace bt::capture {

/// A row of the unwind tables, reduced to what nearly every frame needs:
///
///     CFA = (sp or fp) + frame_size;   pc = *(CFA - return_slot);   fp = *(CFA - fp_slot), if it was saved;   sp = CFA
class Rule {
 public:
  enum class Kind : std::uint8_t {
    general,  ///< It does not reduce: a signal frame, an expression, or no row at all.
    from_sp,
    from_fp,
    outermost,
  };
  static constexpr unsigned bit_count = 26;

  constexpr explicit Rule(std::uint32_t bits = 0) : bits_(bits) {}
  static Rule reduce(const Row& row);
  static constexpr Rule outermost() { return Rule(static_cast<std::uint32_t>(Kind::outermost)); }

  constexpr std::uint32_t bits() const { return bits_; }
  constexpr Kind kind() const { return static_cast<Kind>(bits_ & 3); }
  constexpr Address fp_slot() const { return Address{bits_ >> 2 & 0x3f} * 8; }
  constexpr Address frame_size() const { return Address{bits_ >> 8} * 8; }

 private:
  std::uint32_t bits_;
};

inline Rule Rule::reduce(const Row& row) {
  using How = Recovery::Kind;
  const Recovery& cfa = row.recover.cfa;
  const Recovery& pc = row.recover.registers[os::cpu::program_counter];
  const Recovery& fp = row.recover.registers[os::cpu::frame_pointer];
  if (pc.kind == How::undefined) return outermost();

  const auto words = [](std::int64_t bytes, unsigned width) {
    return bytes > 0 && bytes % 8 == 0 && bytes / 8 >> width == 0 ? static_cast<std::uint32_t>(bytes / 8) : 0;
  };
  const std::uint32_t frame_words = cfa.kind == How::register_offset ? words(cfa.operand, bit_count - 8) : 0;
  const std::uint32_t fp_words = fp.kind == How::at_cfa_offset ? words(-std::int64_t{fp.operand}, 6) : 0;
  const bool reduces = !row.signal_frame && pc.kind == How::at_cfa_offset &&
                       -std::int64_t{pc.operand} == os::cpu::return_slot && frame_words != 0 &&
                       (cfa.base == os::cpu::stack_pointer || cfa.base == os::cpu::frame_pointer) &&
                       (fp.kind == How::unchanged || fp_words != 0) &&
                       row.recover.registers[os::cpu::stack_pointer].kind == How::unchanged;
  if (!reduces) return Rule();
  const Kind kind = cfa.base == os::cpu::stack_pointer ? Kind::from_sp : Kind::from_fp;
  return Rule(frame_words << 8 | fp_words << 2 | static_cast<std::uint32_t>(kind));
}

}  // namespace bt::capture
