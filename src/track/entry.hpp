#pragma once

#include <cstddef>
#include <cstdint>

#include "capture/stack.hpp"
#include "snapshot/vocabulary.hpp"
#include "track/site_table.hpp"

namespace bt::track {

enum class State : std::uint8_t {
  empty,
  freed,  ///< It stays until another block takes its place, so that a second free is recognised.
  live,
  resizing,  ///< Live, but in the hands of a free or a realloc, which may have given the memory away already.
};

/// What the map knows of one block. It is one word, so it changes all at once or not at all.
class Entry {
 public:
  template <class Value, unsigned Shift, unsigned Width>
  struct Field {
    static constexpr std::uint64_t mask = ((std::uint64_t{1} << Width) - 1) << Shift;
  };

  static constexpr Field<State, 0, 2> state{};
  /// The address within its granule, in words, and the size. Only small blocks keep them here.
  static constexpr Field<std::size_t, 2, 2> offset{};
  static constexpr Field<std::size_t, 4, 10> size{};
  static constexpr Field<SiteId, 14, site_id_bits> site{};

  // A freed block:
  static constexpr Field<capture::StackId, 40, capture::stack_id_bits> freed_by{};

  // A live one. The first two repeat what its site says, so that a plain free need not look there.
  static constexpr Field<snapshot::Family, 40, 2> family{};
  static constexpr Field<bool, 42, 1> needs_alignment{};
  static constexpr Field<bool, 43, 1> ignored{};
  /// The program has asked for the usable size, and may keep pointers past the size that it requested.
  static constexpr Field<bool, 44, 1> widened{};
  /// For the scan alone.
  static constexpr Field<unsigned, 45, 3> mark{};

  template <class Value, unsigned Shift, unsigned Width>
  constexpr Value operator[](Field<Value, Shift, Width> field) const {
    return static_cast<Value>((bits_ & field.mask) >> Shift);
  }

  /// `value` must fit.
  template <class Value, unsigned Shift, unsigned Width>
  [[nodiscard]] constexpr Entry with(Field<Value, Shift, Width> field, std::type_identity_t<Value> value) const {
    Entry changed;
    changed.bits_ = (bits_ & ~field.mask) | static_cast<std::uint64_t>(value) << Shift;
    return changed;
  }

  constexpr bool is_live() const { return (*this)[state] >= State::live; }

  friend constexpr bool operator==(Entry, Entry) = default;

 private:
  std::uint64_t bits_ = 0;
};
static_assert(sizeof(Entry) == 8);

}  // namespace bt::track
