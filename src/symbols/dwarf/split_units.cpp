#include "symbols/dwarf/split_units.hpp"

namespace bt::symbols::dwarf {
namespace {

namespace fs = std::filesystem;

struct UnitHeader {
  Dwarf_Half version = 0;
  std::uint8_t type = 0;
  std::uint64_t id = 0;
  std::uint8_t address_size = 0;
};

UnitHeader header_of(Dwarf_Die& root) {
  UnitHeader header;
  if (dwarf_cu_info(root.cu, &header.version, &header.type, nullptr, nullptr, &header.id, &header.address_size,
                    nullptr) != 0) {
    throw_libdw_error();
  }
  return header;
}

fs::path split_name_of(Dwarf_Die& skeleton) {
  return text_of(skeleton, dwarf_hasattr(&skeleton, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
}

/// libdw opens the file, and checks its id.
std::optional<Dwarf_Die> split_root_of(Dwarf_Die& skeleton) {
  Dwarf_Die split{};
  if (dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr) != 0) {
    throw_libdw_error();
  }
  return split.addr ? std::optional(split) : std::nullopt;
}

std::string little_endian(std::uint64_t value, std::size_t size) {
  return {reinterpret_cast<const char*>(&value), size};
}

/// A LEB128 of two bytes, which holds any tag, attribute or form.
std::string code(unsigned value) { return {static_cast<char>(value | 0x80), static_cast<char>(value >> 7)}; }

}  // namespace

bool is_skeleton(Dwarf_Die& root) { return header_of(root).type == DW_UT_skeleton; }

fs::path split_file_of(Dwarf_Die& skeleton) { return text_of(skeleton, DW_AT_comp_dir) / split_name_of(skeleton); }

SplitUnits::Copy::Copy(Image& image, Dwarf_Die& skeleton, const std::string& path) {
  using namespace std::string_literals;
  const UnitHeader original = header_of(skeleton);
  const bool is_standard = original.version >= 5;  // Before that, split DWARF was an extension of GNU's.

  abbreviations = "\1" + code(is_standard ? DW_TAG_skeleton_unit : DW_TAG_compile_unit) + char{DW_CHILDREN_no};
  std::string entry = "\1";
  const auto add = [&](unsigned attribute, unsigned form, const std::string& value) {
    abbreviations += code(attribute) + code(form);
    entry += value;
  };
  add(is_standard ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, DW_FORM_string, path + '\0');
  if (Dwarf_Addr base = 0; dwarf_lowpc(&skeleton, &base) == 0) {
    add(DW_AT_low_pc, DW_FORM_addr, little_endian(base, original.address_size));
  }
  for (const unsigned attribute :
       {DW_AT_addr_base, DW_AT_rnglists_base, DW_AT_GNU_addr_base, DW_AT_GNU_ranges_base, DW_AT_GNU_dwo_id}) {
    if (const auto number = number_of(skeleton, attribute)) add(attribute, DW_FORM_data8, little_endian(*number, 8));
  }
  abbreviations += "\0\0\0"s;

  const std::string address_size = little_endian(original.address_size, 1);
  const std::string table_offset = little_endian(0, 4);
  const std::string header =
      little_endian(original.version, 2) +
      (is_standard ? char{DW_UT_skeleton} + address_size + table_offset + little_endian(original.id, 8)
                   : table_offset + address_size);
  unit = little_endian(header.size() + entry.size(), 4) + header + entry;

  Sections sections;
  sections[static_cast<std::size_t>(Section::info)] = unit;
  sections[static_cast<std::size_t>(Section::abbrev)] = abbreviations;
  for (const Section shared : {Section::addr, Section::ranges, Section::rnglists}) {
    sections[static_cast<std::size_t>(shared)] = image.whole(shared);
  }
  if (!dwarf_offdie(handle.emplace(sections).get(), unit.size() - entry.size(), &root)) throw_libdw_error();
}

/// A relative path starts where the build ran, which is most often a directory that holds the program.
std::vector<fs::path> SplitUnits::candidates(Dwarf_Die& skeleton) const {
  const fs::path recorded = split_file_of(skeleton);
  const fs::path name = split_name_of(skeleton);
  std::vector<fs::path> paths;
  for (const fs::path& directory : directories_) {
    for (const fs::path& path : {directory / recorded, directory / name, directory / name.filename()}) {
      if (std::ranges::count(paths, path) == 0) paths.push_back(path);
    }
  }
  return paths;
}

std::optional<Dwarf_Die> SplitUnits::find(Dwarf_Die& skeleton) {
  for (const fs::path& path : candidates(skeleton)) {
    if (std::error_code unreachable; !fs::is_regular_file(path, unreachable)) continue;
    if (const auto split = split_root_of(copies_.emplace_back(image_, skeleton, path).root)) return split;
    copies_.pop_back();
  }
  return std::nullopt;
}

}  // namespace bt::symbols::dwarf
