#pragma once

#include <cstdint>

#include "capture/eh_frame.hpp"

namespace bt::capture {

/// A row of the unwind tables, reduced to what nearly every frame needs:
///
///     CFA = (sp or fp) + size;   pc = *(CFA - return_slot);   fp = *(CFA - fp_slot), if it was saved;   sp = CFA
class Rule {
 public:
  enum class Kind : std::uint8_t {
    general,  ///< It does not reduce: a signal frame, an expression, or no row at all.
    from_sp,
    from_fp,
    outermost,
  };
  static constexpr unsigned bit_count = 2 + os::cpu::shape_bits;

  constexpr explicit Rule(std::uint32_t bits = 0) : bits_(bits) {}
  static Rule reduce(const Row& row);
  static constexpr Rule outermost() { return Rule(static_cast<std::uint32_t>(Kind::outermost)); }

  constexpr std::uint32_t bits() const { return bits_; }
  constexpr Kind kind() const { return static_cast<Kind>(bits_ & 3); }
  [[gnu::always_inline]] constexpr os::cpu::FrameShape shape() const { return os::cpu::unpack(bits_ >> 2); }

 private:
  std::uint32_t bits_;
};

inline Rule Rule::reduce(const Row& row) {
  using How = Recovery::Kind;
  const Recovery& cfa = row.recover.cfa;
  const Recovery& pc = row.recover.registers[row.return_column];
  const Recovery& fp = row.recover.registers[os::cpu::frame_pointer];
  if (pc.kind == How::undefined) return outermost();

  const auto below_cfa = [](const Recovery& saved) { return static_cast<Address>(-std::int64_t{saved.operand}); };
  const os::cpu::FrameShape shape{static_cast<Address>(cfa.operand), below_cfa(pc), below_cfa(fp)};
  const bool reduces =
      !row.signal_frame && cfa.kind == How::register_offset &&
      (cfa.base == os::cpu::stack_pointer || cfa.base == os::cpu::frame_pointer) && pc.kind == How::at_cfa_offset &&
      shape.return_slot != 0 && shape.return_slot <= shape.size &&
      (fp.kind == How::unchanged || (fp.kind == How::at_cfa_offset && shape.fp_slot > shape.return_slot)) &&
      row.recover.registers[os::cpu::stack_pointer].kind == How::unchanged &&
      os::cpu::unpack(os::cpu::pack(shape)) == shape;
  if (!reduces) return Rule();
  const Kind kind = cfa.base == os::cpu::stack_pointer ? Kind::from_sp : Kind::from_fp;
  return Rule(os::cpu::pack(shape) << 2 | static_cast<std::uint32_t>(kind));
}

}  // namespace bt::capture
