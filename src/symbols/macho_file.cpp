#include "symbols/macho_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bt::symbols {
namespace {

// The magic numbers, as they stand in a file.
constexpr Bytes thin_64 = "\xcf\xfa\xed\xfe";
constexpr Bytes thin_32 = "\xce\xfa\xed\xfe";
constexpr Bytes fat_32 = "\xca\xfe\xba\xbe";
constexpr Bytes fat_64 = "\xca\xfe\xba\xbf";

constexpr std::uint32_t lc_symtab = 0x2;
constexpr std::uint32_t lc_dysymtab = 0xb;
constexpr std::uint32_t lc_segment_64 = 0x19;
constexpr std::uint32_t lc_uuid = 0x1b;
constexpr std::uint32_t lc_function_starts = 0x26;

constexpr std::size_t macho_header_size = 32;
constexpr std::size_t nlist_size = 16;
constexpr std::uint32_t instruction_attributes = 0x8000'0400;  // S_ATTR_PURE_INSTRUCTIONS, S_ATTR_SOME_INSTRUCTIONS.
constexpr std::uint8_t n_external = 0x01;
constexpr std::uint8_t n_kind_mask = 0xee;  // N_STAB and N_TYPE.
constexpr std::uint8_t n_in_section = 0x0e;

/// Java's class files begin as fat files do, and have their version, 45 or more, in place of the count.
constexpr std::uint64_t most_slices = 44;

std::uint64_t big_endian(Cursor& cursor, std::size_t size) {
  return __builtin_bswap64(cursor.fixed(size)) >> (64 - 8 * size);
}

std::string_view padded_name(Cursor& cursor) {
  const Bytes field = cursor.take(16);
  return field.substr(0, field.find('\0'));
}

/// A section's offset has 32 bits, and wraps in a dSYM of over 4 GiB. Of the offsets with those low bits, this is the
/// nearest to `estimate`, which comes from the section's place in its segment.
std::uint64_t unwrapped(std::uint64_t low_bits, std::uint64_t estimate) {
  const std::int64_t error = static_cast<std::int32_t>(low_bits - estimate);
  return estimate + static_cast<std::uint64_t>(error);
}

std::string architecture_name(std::uint64_t cpu, std::uint64_t subtype) {
  subtype &= 0x00ff'ffff;  // The rest is capabilities.
  if (cpu == 0x0100'0007) return subtype == 8 ? "x86_64h" : "x86_64";
  if (cpu == 0x0100'000c) return subtype == 2 ? "arm64e" : "arm64";
  return {};
}

std::vector<Bytes> slices_of(Bytes file) {
  if (!file.starts_with(fat_32) && !file.starts_with(fat_64)) return {file};
  const std::size_t width = file.starts_with(fat_64) ? 8 : 4;
  const std::size_t entry_size = width == 8 ? 32 : 20;
  Cursor header(file.substr(4));
  const std::uint64_t count = big_endian(header, 4);
  if (count * entry_size > header.remaining()) throw Error("the file is cut short");
  std::vector<Bytes> slices;
  while (slices.size() < count) {
    Cursor entry = header.part(entry_size);
    entry.take(8);  // The processor, which the slice repeats.
    const std::uint64_t offset = big_endian(entry, width);
    const std::uint64_t size = big_endian(entry, width);
    if (offset > file.size() || size > file.size() - offset) throw Error("the file is cut short");
    slices.push_back(file.substr(offset, size));
  }
  return slices;
}

}  // namespace

bool MachOFile::has_magic(Bytes start) {
  if (start.starts_with(thin_64) || start.starts_with(thin_32)) return true;
  if (start.size() < 8 || (!start.starts_with(fat_32) && !start.starts_with(fat_64))) return false;
  Cursor count(start.substr(4));
  return big_endian(count, 4) <= most_slices;
}

std::vector<std::unique_ptr<MachOFile>> MachOFile::open_slices(const std::string& path) {
  const auto file = std::make_shared<MappedFile>(path);
  if (!has_magic(file->bytes())) throw Error("not a Mach-O file");
  std::vector<std::unique_ptr<MachOFile>> slices;
  for (const Bytes slice : slices_of(file->bytes())) {
    if (slice.starts_with("!<arch>")) throw Unsupported("it is a static library, and not a linked image");
    if (!slice.starts_with(thin_32)) slices.push_back(std::make_unique<MachOFile>(path, file, slice));
  }
  if (slices.empty()) throw Unsupported("it has no 64-bit architecture, and 32-bit Mach-O is not supported");
  return slices;
}

MachOFile::MachOFile(const std::string& path, std::shared_ptr<MappedFile> file, Bytes slice)
    : file_(std::move(file)), slice_(slice) {
  Cursor header(part(0, macho_header_size, "the header"));
  if (header.take(4) != thin_64) throw Error("one of its architectures is not a Mach-O image");
  const std::uint64_t cpu = header.fixed(4);
  build_ = {.path = path, .format = Format::macho, .architecture = architecture_name(cpu, header.fixed(4))};
  header.take(4);  // The kind of file.
  const std::uint64_t count = header.fixed(4);
  Cursor commands(part(macho_header_size, header.fixed(4), "the list of load commands"));
  for (std::uint64_t index = 0; index < count; ++index) {
    if (commands.remaining() < 8) throw Error("it has fewer load commands than its header says");
    const auto kind = static_cast<std::uint32_t>(commands.fixed(4));
    const std::uint64_t size = commands.fixed(4);
    if (size < 8 || size - 8 > commands.remaining()) throw Error("a load command has an invalid size");
    read_command(kind, commands.part(size - 8));
  }
  if (!has_text_) throw Unsupported("it has no __TEXT segment, so it is not a linked image");
  if (dwarf_size() != 0) build_.detail = Detail::lines;
}

Bytes MachOFile::part(std::uint64_t offset, std::uint64_t size, std::string_view what) const {
  if (size == 0) return {};
  if (offset > slice_.size() || size > slice_.size() - offset) {
    throw Error(fmt::format("the file is cut short: {} runs past its end", what));
  }
  return slice_.substr(offset, size);
}

void MachOFile::read_command(std::uint32_t kind, Cursor command) {
  const auto table = [&](std::uint64_t entry_size, std::string_view what) {
    const std::uint64_t offset = command.fixed(4);
    return part(offset, command.fixed(4) * entry_size, what);
  };
  if (kind == lc_segment_64) {
    read_segment(command);
  } else if (kind == lc_uuid) {
    build_.id = to_hex(command.take(16));
  } else if (kind == lc_function_starts) {
    function_starts_ = table(1, "the table of function starts");
  } else if (kind == lc_symtab) {
    symbols_ = table(nlist_size, "the symbol table");
    strings_ = table(1, "the string table");
    if (!strings_.empty() && strings_.back() != '\0') strings_ = strings_.substr(0, strings_.rfind('\0') + 1);
  } else if (kind == lc_dysymtab) {
    command.take(4);
    // Apple's strip leaves one local symbol, as a mark.
    if (const std::uint64_t locals = command.fixed(4); locals > 1) build_.detail = Detail::symbols;
  }
}

void MachOFile::read_segment(Cursor command) {
  const auto range_of = [](Cursor& cursor) {
    const Address low = cursor.fixed(8);
    return Range{low, low + cursor.fixed(8)};
  };
  const std::string_view segment = padded_name(command);
  const Range extent = range_of(command);
  const std::uint64_t offset = command.fixed(8);
  const std::uint64_t size = part(offset, command.fixed(8), "a segment").size();
  command.take(8);  // Protections.
  const std::uint64_t count = command.fixed(4);
  command.take(4);  // Flags.

  if (segment == "__TEXT") {
    has_text_ = true;
    build_.extent.low = extent.low;
  }
  if (segment != "__DWARF" && segment != "__LINKEDIT") build_.extent.high = std::max(build_.extent.high, extent.high);

  for (std::uint64_t index = 0; index < count; ++index) {
    Cursor header = command.part(80);
    Section& section = sections_.emplace_back(Section{.name = padded_name(header)});
    header.take(16);  // The segment's name again.
    section.range = range_of(header);
    std::uint64_t contents = header.fixed(4);
    if (size != 0 && offset + size > UINT32_MAX)
      contents = unwrapped(contents, offset + section.range.low - extent.low);
    header.take(12);  // Alignment and relocations.
    section.has_code = (header.fixed(4) & instruction_attributes) != 0;
    if (segment == "__DWARF") {
      section.dwarf = part(contents, section.range.high - section.range.low, "a DWARF section");
    } else if (section.range.low < extent.low || section.range.high > extent.high) {
      throw Error("a section lies outside its segment");
    }
  }
}

/// `.debug_str_offsets` is `__debug_str_offs`: a name has 16 characters at most.
Bytes MachOFile::dwarf_section(std::string_view elf_name) const {
  const std::string name = fmt::format("__{}", elf_name.substr(1, 14));
  const auto section = std::ranges::find(sections_, name, &Section::name);
  return section == sections_.end() ? Bytes() : section->dwarf;
}

std::unique_ptr<dwarf::Image> MachOFile::dwarf_image() const {
  dwarf::StoredSections sections;
  std::ranges::transform(dwarf::section_names, sections.begin(), [&](std::string_view name) {
    const Bytes bytes = dwarf_section(name);
    return dwarf::StoredSection{bytes, Compression::none, bytes.size()};
  });
  return std::make_unique<dwarf::Image>(*file_, sections);
}

CodeRanges MachOFile::code_ranges() const {
  std::vector<Range> ranges;
  for (const Section& section : sections_) {
    if (section.has_code && section.range.low >= build_.origin()) ranges.push_back(section.range);
  }
  return CodeRanges(std::move(ranges));
}

/// They outlive stripping, and so keep an exported function from claiming the hidden ones after it.
std::vector<Address> MachOFile::function_starts() const {
  std::vector<Address> starts;
  Address address = build_.origin();
  for (Cursor steps(function_starts_); !steps.at_end();) {
    const std::uint64_t step = steps.uleb();
    if (step == 0) break;
    starts.push_back(address += step);
  }
  return starts;
}

void MachOFile::collect_symbols(SymbolKind kind, std::vector<Symbol>& symbols) {
  std::vector<Symbol> found;
  std::vector<Address> starts = function_starts();
  for (Cursor table(symbols_); !table.at_end();) {
    const std::uint64_t name = table.fixed(4);
    const std::uint8_t type = table.byte();
    const std::size_t number = table.byte();
    table.take(2);  // The description.
    const Address address = table.fixed(8);
    if ((type & n_kind_mask) != n_in_section || address < build_.origin()) continue;
    if (number == 0 || number > sections_.size() || name >= strings_.size()) throw Error("an entry is out of range");
    const Section& section = sections_[number - 1];
    if (!section.range.contains(address) || section.has_code != (kind == SymbolKind::function)) continue;
    starts.push_back(address);
    const char* text = strings_.data() + name + (strings_[name] == '_' ? 1 : 0);
    if (*text) found.push_back({{address, section.range.high}, text, (type & n_external) != 0});
  }

  std::ranges::sort(starts);
  for (Symbol& symbol : found) {
    const auto next = std::ranges::upper_bound(starts, symbol.range.low);
    if (next != starts.end()) symbol.range.high = std::min(symbol.range.high, *next);
    symbols.push_back(symbol);
  }
}

}  // namespace bt::symbols
