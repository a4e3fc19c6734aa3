#include "symbols/dwarf/line_table.hpp"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace bt::symbols::dwarf {
namespace {

struct EntryField {
  std::string_view text;
  std::uint64_t number = 0;
};

EntryField read_entry_field(Cursor& header, std::uint64_t form, Image& image) {
  switch (form) {
    case DW_FORM_string:
      return {.text = header.string()};
    case DW_FORM_strp:
    case DW_FORM_line_strp: {
      Cursor strings(image.whole(form == DW_FORM_strp ? Section::str : Section::line_str));
      strings.take(header.offset());
      return {.text = strings.string()};
    }
    case DW_FORM_udata:
      return {.number = header.uleb()};
    case DW_FORM_data1:
      return {.number = header.fixed(1)};
    case DW_FORM_data2:
      return {.number = header.fixed(2)};
    case DW_FORM_data4:
      return {.number = header.fixed(4)};
    case DW_FORM_data8:
      return {.number = header.fixed(8)};
    case DW_FORM_data16:
      return {.text = header.take(16)};
    case DW_FORM_block:
      return {.text = header.take(header.uleb())};
    default:
      throw Error(fmt::format("a line table uses the unknown form {:#x}", form));
  }
}

}  // namespace

/// How a table packs its instructions.
struct LineTable::Encoding {
  Encoding(Cursor& header, std::uint64_t version) : instruction_size(header.byte()) {
    header.take(version >= 4 ? 2 : 1);  // Operations in an instruction, and whether a row starts a statement.
    line_base = static_cast<std::int8_t>(header.byte());
    line_range = header.byte();
    first_special = header.byte();
    if (line_range == 0 || first_special == 0) throw Error("a line table has an invalid header");
    operand_counts = header.take(first_special - 1U);
  }

  Address address_step(unsigned opcode) const { return (opcode - first_special) / line_range * instruction_size; }

  std::uint32_t line_step(unsigned opcode) const {
    return static_cast<std::uint32_t>(line_base) + (opcode - first_special) % line_range;
  }

  Address instruction_size;
  std::int8_t line_base = 0;
  unsigned line_range = 0;
  unsigned first_special = 0;
  Bytes operand_counts;
};

LineTable::LineTable(Image& image, std::uint64_t offset, std::string_view compilation_directory,
                     const CodeRanges& code) {
  Cursor table = image.record(Section::line, offset);
  const std::uint64_t version = table.fixed(2);
  if (version < 2 || version > 5) throw Error(fmt::format("a line table has the unknown version {}", version));
  if (version == 5) table.take(2);  // The sizes of an address and of a segment.
  Cursor header = table.part(table.offset());
  const Encoding encoding(header, version);
  if (version == 5) {
    directories_ = read_entries(header, image);
    files_ = read_entries(header, image);
  } else {
    read_files_v4(header);
  }
  if (directories_.empty()) directories_.emplace_back();
  if (directories_[0].name.empty() || directories_[0].name == ".") directories_[0].name = compilation_directory;
  run(table, encoding, code);
}

std::vector<LineTable::File> LineTable::read_entries(Cursor& header, Image& image) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> layout(header.byte());
  for (auto& [content, form] : layout) {
    content = header.uleb();
    form = header.uleb();
  }
  const std::uint64_t count = header.uleb();
  if (count > header.remaining()) throw Error("a line table lists more files than it holds");
  std::vector<File> entries(count);
  for (File& entry : entries) {
    for (const auto& [content, form] : layout) {
      const EntryField field = read_entry_field(header, form, image);
      if (content == DW_LNCT_path) entry.name = field.text;
      if (content == DW_LNCT_directory_index) entry.directory = field.number;
    }
  }
  return entries;
}

void LineTable::read_files_v4(Cursor& header) {
  directories_.emplace_back();  // Both lists count from 1.
  files_.emplace_back();
  for (auto name = header.string(); !name.empty(); name = header.string()) directories_.push_back({name});
  for (auto name = header.string(); !name.empty(); name = header.string()) {
    files_.push_back({name, header.uleb()});
    header.uleb();  // The file's time,
    header.uleb();  // and its size.
  }
}

void LineTable::run(Cursor program, const Encoding& encoding, const CodeRanges& code) {
  constexpr Row initial{.position = {.file = 1, .line = 1}};
  std::vector<RangeMap<Sequence>::Entry> sequences;
  std::size_t first = 0;
  Row row = initial;

  const auto add_row = [&] {
    rows_.push_back(row);
    row.position.discriminator = 0;
  };
  const auto end_sequence = [&] {
    const Sequence sequence{first, rows_.size() - first};
    const Range range{sequence.count ? rows_[first].address : row.address, row.address};
    if (code.is_live(range) && std::ranges::is_sorted(rows(sequence), {}, &Row::address)) {
      sequences.push_back({range, sequence});
      first = rows_.size();
    }
    rows_.resize(first);
    row = initial;
  };

  while (!program.at_end()) {
    const unsigned opcode = program.byte();
    if (opcode >= encoding.first_special) {
      row.address += encoding.address_step(opcode);
      row.position.line += encoding.line_step(opcode);
      add_row();
      continue;
    }
    switch (opcode) {
      case 0: {
        Cursor extended = program.part(program.uleb());
        const unsigned operation = extended.at_end() ? 0 : extended.byte();
        if (operation == DW_LNE_set_address) row.address = extended.fixed(extended.remaining());
        if (operation == DW_LNE_set_discriminator) {
          row.position.discriminator = static_cast<std::uint32_t>(extended.uleb());
        }
        if (operation == DW_LNE_end_sequence) end_sequence();
        break;
      }
      case DW_LNS_copy:
        add_row();
        break;
      case DW_LNS_advance_pc:
        row.address += program.uleb() * encoding.instruction_size;
        break;
      case DW_LNS_const_add_pc:
        row.address += encoding.address_step(255);
        break;
      case DW_LNS_fixed_advance_pc:
        row.address += program.fixed(2);
        break;
      case DW_LNS_advance_line:
        row.position.line += static_cast<std::uint32_t>(program.sleb());
        break;
      case DW_LNS_set_file:
        row.position.file = static_cast<std::uint32_t>(program.uleb());
        break;
      case DW_LNS_set_column:
        row.position.column = static_cast<std::uint32_t>(program.uleb());
        break;
      default:
        for (auto left = static_cast<std::uint8_t>(encoding.operand_counts[opcode - 1]); left > 0; --left)
          program.uleb();
    }
  }
  sequences_ = RangeMap<Sequence>(std::move(sequences));
}

Position LineTable::find(Address address, LineRule rule, Address function_start, Address& until) const {
  const auto* sequence = sequences_.find_until(address, until);
  if (!sequence) {
    const auto* ended = rule == LineRule::atos ? sequences_.last_started(address) : nullptr;
    return ended && ended->range.high > function_start ? rows(ended->value).back().position : Position{};
  }
  const std::span<const Row> all = rows(sequence->value);
  const auto next = std::ranges::upper_bound(all, address, {}, &Row::address);
  if (next != all.end()) until = std::min(until, next->address);
  auto row = std::prev(next);
  if (rule == LineRule::atos) row = std::ranges::lower_bound(all.begin(), row, row->address, {}, &Row::address);
  return row->position;
}

std::string_view LineTable::path(std::uint32_t file) {
  if (file >= files_.size() || files_[file].name.empty()) return {};
  File& entry = files_[file];
  if (entry.path.empty()) {
    std::filesystem::path path = directories_[0].name;  // Appending an absolute path replaces what came before.
    if (entry.directory != 0 && entry.directory < directories_.size()) path /= directories_[entry.directory].name;
    entry.path = (path / entry.name).lexically_normal().native();
  }
  return entry.path;
}

}  // namespace bt::symbols::dwarf
