#include "symbols/dwarf/reader.hpp"

#include <utility>

namespace bt::symbols::dwarf {
namespace {

/// Whether the unit has no entry: dsymutil leaves bare headers, and linkers pad with zeroes.
bool is_empty_unit(Cursor unit) {
  if (unit.at_end()) return true;
  const std::uint64_t version = unit.fixed(2);
  if (version < 2 || version > 5 || (version == 5 && unit.byte() != DW_UT_compile)) return false;
  unit.offset();  // With the next, the abbreviations and the size of an address, in either order.
  unit.byte();
  return unit.at_end() || unit.byte() == 0;
}

}  // namespace

Reader::Reader(std::unique_ptr<Image> image, std::unique_ptr<Image> supplement, CodeRanges code,
               std::vector<std::filesystem::path> split_directories)
    : supplement_(std::move(supplement)),
      image_(std::move(image)),
      code_(std::move(code)),
      split_units_(*image_, std::move(split_directories)),
      names_(*image_) {}

void Reader::despite_faults(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    if (!fault_) fault_ = error;
  }
}

std::vector<std::uint64_t> Reader::unit_offsets() {
  const Bytes info = image_->whole(Section::info);
  std::vector<std::uint64_t> offsets;
  despite_faults([&] {
    for (Cursor cursor(info); !cursor.at_end();) {
      const std::uint64_t offset = info.size() - cursor.remaining();
      cursor.take(cursor.initial_length());
      offsets.push_back(offset);
    }
  });
  return offsets;
}

/// Nothing for a unit that is empty.
std::optional<Dwarf_Die> Reader::root_at(std::uint64_t offset) {
  // libdw finds a unit by reading the headers before it, and gives up at one that it does not know. Its next search
  // starts after that one, so it is led to each in turn.
  Dwarf_Die root;
  while (first_unvisited_ < offset) {
    const std::uint64_t end = image_->end_of_record(Section::info, first_unvisited_);
    dwarf_offdie(image_->handle(), std::exchange(first_unvisited_, end), &root);
  }

  if (is_empty_unit(image_->record(Section::info, offset))) return std::nullopt;
  Dwarf_Off next = 0;
  std::size_t header_size = 0;
  if (dwarf_nextcu(image_->handle(), offset, &next, &header_size, nullptr, nullptr, nullptr) != 0 ||
      !dwarf_offdie(image_->handle(), offset + header_size, &root) || dwarf_tag(&root) == DW_TAG_invalid) {
    throw Error("a unit has an invalid header");
  }
  return root;
}

Unit Reader::read_unit(std::uint64_t offset) {
  link_supplement();
  const std::optional<Dwarf_Die> root = root_at(offset);
  if (!root) throw Error("a unit that is said to have code is empty");
  return {*image_, *root, code_, split_units_};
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
    if (table.at_end()) continue;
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
    despite_faults([&] {
      std::optional<Dwarf_Die> root = root_at(offset);
      if (root) for_each_range(*root, code_, [&](Range range) { entries.push_back({range, offset}); });
    });
  }
  return UnitRanges(std::move(entries));
}

/// .debug_aranges leads to a unit without touching the others, but clang's units are not in it.
/// Each result is stored as empty before it is read, so that what is broken is not read again.
std::optional<std::uint64_t> Reader::unit_offset_at(Address address, Address& until) {
  const auto find_in = [&](std::optional<UnitRanges>& ranges, UnitRanges (Reader::*read)()) {
    if (!ranges) {
      ranges.emplace();
      despite_faults([&] { ranges = (this->*read)(); });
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
