#pragma once

#include <cstdint>
#include <functional>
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
  /// `supplement` is the file into which dwz moved what several files share, or null. `split_directories` are as
  /// for SplitUnits.
  Reader(std::unique_ptr<Image> image, std::unique_ptr<Image> supplement, CodeRanges code,
         std::vector<std::filesystem::path> split_directories);

  /// The unit that answers for `address`, or null. It is read when an address first falls in it, and then kept.
  Unit* unit_at(Address address);

  /// For going through a whole file in little memory: the addresses that each unit answers for, by the unit's offset.
  /// No address is listed twice. All sections are inflated first, so that their checksums have passed.
  std::map<std::uint64_t, std::vector<Range>> ranges_by_unit();
  Unit read_unit(std::uint64_t offset);

  Names& names() { return names_; }

  /// Why the search for units has passed over some, if it has. The others are found all the same.
  const std::optional<Error>& fault() const { return fault_; }

 private:
  using UnitRanges = RangeMap<std::uint64_t>;

  void link_supplement();
  void despite_faults(const std::function<void()>& read);
  std::optional<Dwarf_Die> root_at(std::uint64_t offset);
  UnitRanges read_address_table();
  UnitRanges read_unit_ranges();
  std::vector<std::uint64_t> unit_offsets();
  std::optional<std::uint64_t> unit_offset_at(Address address, Address& until);

  std::unique_ptr<Image> supplement_;
  std::unique_ptr<Image> image_;
  CodeRanges code_;
  SplitUnits split_units_;
  Names names_;
  std::uint64_t first_unvisited_ = 0;  ///< libdw has been led to every unit before this offset.
  std::optional<Error> fault_;
  std::optional<UnitRanges> listed_units_;
  std::optional<UnitRanges> all_units_;
  std::map<std::uint64_t, std::optional<Unit>> units_;  ///< A broken unit stays empty.
};

}  // namespace bt::symbols::dwarf
