#pragma once

#include <cstdint>
#include <type_traits>

#include "capture/stack.hpp"
#include "os/assert.hpp"
#include "snapshot/vocabulary.hpp"

namespace bt::heap {

/// Sites are numbered from 1, in the order in which they were first used.
enum class SiteId : std::uint32_t { none = 0 };
inline constexpr unsigned site_id_bits = 25;

/// What the tracker has a heap remember about a live block.
struct Label {
  SiteId site = SiteId::none;
  // These two repeat what the site says, so that a plain free need not look there.
  snapshot::Family family = snapshot::Family::malloc;
  bool needs_alignment = false;
  bool ignored = false;  ///< It is leaked on purpose.
};

enum class State : std::uint8_t {
  empty,
  freed,  ///< It stays until another block takes its place, so that a second free is recognised.
  live,
  seized,  ///< Live, but in the hands of a free or a realloc, which may have given the memory away already.
};

/// What a heap knows of one block. It is one word, so it changes all at once or not at all.
class Entry {
 public:
  template <class Value, unsigned Shift, unsigned Width>
  struct Field {
    static constexpr std::uint64_t mask = ((std::uint64_t{1} << Width) - 1) << Shift;
  };

  static constexpr Field<State, 0, 2> state{};
  /// The size of a block in a slab. A small wrapped one has its address within its granule there too, in words.
  static constexpr Field<std::size_t, 2, 12> size_in_slot{};
  static constexpr Field<std::size_t, 2, 2> offset{};
  static constexpr Field<std::size_t, 4, 10> size{};
  static constexpr Field<SiteId, 14, site_id_bits> site{};
  /// Its canary, or once it is freed its poison, is in place, and has not been found damaged.
  static constexpr Field<bool, 39, 1> sealed{};
  // A freed block:
  static constexpr Field<capture::StackId, 40, capture::stack_id_bits> freed_by{};
  // A live one:
  static constexpr Field<snapshot::Family, 40, 2> family{};
  static constexpr Field<bool, 42, 1> needs_alignment{};
  static constexpr Field<bool, 43, 1> ignored{};
  /// An overflow has run through its canary, and maybe into the backing allocator's own records.
  static constexpr Field<bool, 44, 1> overrun{};
  static constexpr Field<unsigned, 45, 3> mark{};
  /// Tells one seizure from another of a later block, with the same site and size, at the same address.
  static constexpr Field<std::uint16_t, 48, 16> ticket{};

  static constexpr Entry live(const Label& label, bool has_canary = true) {
    return Entry{}
        .with(sealed, has_canary)
        .with(state, State::live)
        .with(site, label.site)
        .with(family, label.family)
        .with(needs_alignment, label.needs_alignment)
        .with(ignored, label.ignored);
  }

  template <class Value, unsigned Shift, unsigned Width>
  constexpr Value operator[](Field<Value, Shift, Width> field) const {
    return static_cast<Value>((bits_ & field.mask) >> Shift);
  }

  template <class Value, unsigned Shift, unsigned Width>
  [[nodiscard]] constexpr Entry with(Field<Value, Shift, Width> field, std::type_identity_t<Value> value) const {
    BT_ASSERT(static_cast<std::uint64_t>(value) >> Width == 0);
    Entry changed;
    changed.bits_ = (bits_ & ~field.mask) | static_cast<std::uint64_t>(value) << Shift;
    return changed;
  }

  constexpr Entry freed(capture::StackId by, bool is_poisoned) const {
    return with(state, State::freed).with(freed_by, by).with(sealed, is_poisoned);
  }
  constexpr bool is_live() const { return (*this)[state] >= State::live; }
  friend constexpr bool operator==(Entry, Entry) = default;

 private:
  std::uint64_t bits_ = 0;
};
static_assert(sizeof(Entry) == 8);

}  // namespace bt::heap
