#include "symbols/dwarf/reader.hpp"

#include <utility>

namespace bt::symbols::dwarf {

Reader::Reader(std::unique_ptr<Image> image, std::unique_ptr<Image> supplement, CodeRanges code)
    : supplement_(std::move(supplement)), image_(std::move(image)), code_(std::move(code)), names_(*image_) {}

std::vector<std::uint64_t> Reader::unit_offsets() {
  const Bytes info = image_->whole(Section::info);
  std::vector<std::uint64_t> offsets;
  for (Cursor cursor(info); !cursor.at_end(); cursor.take(cursor.initial_length())) {
    offsets.push_back(info.size() - cursor.remaining());
  }
  return offsets;
}

Unit Reader::read_unit(std::uint64_t offset) {
  link_supplement();
  return {*image_, offset, code_};
}

void Reader::link_supplement() {
  if (!supplement_) return;
  supplement_->whole(Section::info);
  dwarf_setalt(image_->handle(), supplement_->handle());
}

/// libdw's reader of .debug_aranges visits every unit, and so would need all of .debug_info inflated.
Reader::UnitRanges Reader::read_address_table() {
  std::vector<UnitRanges::Entry> entries;
  for (Cursor section(image_->whole(Section::aranges)); !section.at_end();) {
    Cursor table = section.part(section.initial_length());
    table.take(2);  // The version.
    const std::uint64_t unit = table.offset();
    const std::size_t address_size = table.byte();
    if (address_size != 4 && address_size != 8) throw Error(".debug_aranges has an invalid header");
    table.take(1);                                       // The size of a segment.
    table.take(table.remaining() % (2 * address_size));  // Padding.
    while (!table.at_end()) {
      const Address low = table.fixed(address_size);
      const Range range{low, low + table.fixed(address_size)};
      if (code_.is_live(range)) entries.push_back({range, unit});
    }
  }
  return UnitRanges(std::move(entries));
}

Reader::UnitRanges Reader::read_unit_ranges() {
  std::vector<UnitRanges::Entry> entries;
  for (const std::uint64_t offset : unit_offsets()) {
    Dwarf_Die root = unit_root(*image_, offset);
    for_each_range(root, code_, [&](Range range) { entries.push_back({range, offset}); });
  }
  return UnitRanges(std::move(entries));
}

/// .debug_aranges leads to a unit without touching the others, but clang's units are not in it.
/// Each result is stored as empty before it is read, so that what is broken throws once and is not read again.
std::optional<std::uint64_t> Reader::unit_offset_at(Address address, Address& until) {
  const auto find_in = [&](std::optional<UnitRanges>& ranges, UnitRanges (Reader::*read)()) {
    if (!ranges) {
      ranges.emplace();
      ranges = (this->*read)();
    }
    return ranges->find_until(address, until);
  };
  const auto* entry = find_in(listed_units_, &Reader::read_address_table);
  if (!entry) entry = find_in(all_units_, &Reader::read_unit_ranges);
  return entry ? std::optional(entry->value) : std::nullopt;
}

Unit* Reader::unit_at(Address address) {
  Address until = no_address;
  const std::optional<std::uint64_t> offset = unit_offset_at(address, until);
  if (!offset) return nullptr;
  const auto [entry, is_new] = units_.try_emplace(*offset);
  if (is_new) entry->second.emplace(read_unit(*offset));
  return entry->second ? &*entry->second : nullptr;
}

std::map<std::uint64_t, std::vector<Range>> Reader::ranges_by_unit() {
  image_->whole(Section::info);
  image_->whole(Section::line);
  std::map<std::uint64_t, std::vector<Range>> units;
  for (Address address = 0, until = 0; address != no_address; address = until) {
    until = no_address;
    if (const auto offset = unit_offset_at(address, until)) units[*offset].push_back({address, until});
  }
  return units;
}

}  // namespace bt::symbols::dwarf
