#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "symbols/dwarf/image.hpp"
#include "symbols/dwarf/names.hpp"
#include "symbols/dwarf/unit.hpp"

namespace bt::symbols::dwarf {

/// One function at an address. `die` is for Names, and is absent where only the line is known.
struct Frame {
  std::optional<Dwarf_Die> die;
  std::string_view file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// The DWARF of one file. A unit is read when an address first falls in it, and then kept. To go through a whole file
/// in little memory, make a Unit for each of `unit_offsets` in turn. One thread at a time. Throws Error.
class Reader {
 public:
  /// `supplement` is the file into which dwz moved what several files share, or null.
  Reader(std::unique_ptr<Image> image, std::unique_ptr<Image> supplement, CodeRanges code);

  /// Innermost first. The text is valid as long as the reader.
  std::vector<Frame> find(Address address, Problems& problems);

  Names& names() { return names_; }

  std::vector<std::uint64_t> unit_offsets();
  Unit read_unit(std::uint64_t offset);

 private:
  using UnitRanges = RangeMap<std::uint64_t>;

  void link_supplement();
  UnitRanges read_address_table();
  UnitRanges read_unit_ranges();
  Unit* unit_at(Address address);

  std::unique_ptr<Image> supplement_;
  std::unique_ptr<Image> image_;
  CodeRanges code_;
  Names names_;
  std::optional<UnitRanges> listed_units_;
  std::optional<UnitRanges> all_units_;
  std::map<std::uint64_t, std::optional<Unit>> units_;  ///< A broken unit stays empty.
};

}  // namespace bt::symbols::dwarf
