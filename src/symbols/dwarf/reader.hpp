#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "symbols/dwarf/image.hpp"
#include "symbols/dwarf/names.hpp"
#include "symbols/dwarf/unit.hpp"

namespace bt::symbols::dwarf {

/// The DWARF of one file. One thread at a time. Throws Error.
class Reader {
 public:
  /// `supplement` is the file into which dwz moved what several files share, or null.
  Reader(std::unique_ptr<Image> image, std::unique_ptr<Image> supplement, CodeRanges code);

  /// The unit that answers for `address`, or null. It is read when an address first falls in it, and then kept.
  Unit* unit_at(Address address);

  /// For going through a whole file in little memory: the addresses that each unit answers for, by the unit's offset.
  /// No address is listed twice. All sections are inflated first, so that their checksums have passed.
  std::map<std::uint64_t, std::vector<Range>> ranges_by_unit();
  Unit read_unit(std::uint64_t offset);

  Names& names() { return names_; }

 private:
  using UnitRanges = RangeMap<std::uint64_t>;

  void link_supplement();
  UnitRanges read_address_table();
  UnitRanges read_unit_ranges();
  std::vector<std::uint64_t> unit_offsets();
  std::optional<std::uint64_t> unit_offset_at(Address address, Address& until);

  std::unique_ptr<Image> supplement_;
  std::unique_ptr<Image> image_;
  CodeRanges code_;
  Names names_;
  std::optional<UnitRanges> listed_units_;
  std::optional<UnitRanges> all_units_;
  std::map<std::uint64_t, std::optional<Unit>> units_;  ///< A broken unit stays empty.
};

}  // namespace bt::symbols::dwarf
