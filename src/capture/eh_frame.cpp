#include "capture/eh_frame.hpp"

#include <dwarf.h>

#include <string_view>
#include <utility>

#include "capture/byte_reader.hpp"

namespace bt::capture {
namespace {

using Kind = Recovery::Kind;

/// A pointer in one of the DW_EH_PE encodings. An indirect one is not followed.
Address read_pointer(ByteReader& reader, unsigned encoding, Address data_base = 0) {
  const unsigned relative_to = encoding & 0x70;
  const Address base = relative_to == DW_EH_PE_pcrel     ? reader.address()
                       : relative_to == DW_EH_PE_datarel ? data_base
                                                         : 0;
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return base + reader.widened<std::uint64_t>();
    case DW_EH_PE_udata4:
      return base + reader.widened<std::uint32_t>();
    case DW_EH_PE_sdata4:
      return base + reader.widened<std::int32_t>();
    case DW_EH_PE_udata2:
      return base + reader.widened<std::uint16_t>();
    case DW_EH_PE_sdata2:
      return base + reader.widened<std::int16_t>();
    case DW_EH_PE_uleb128:
      return base + reader.uleb128();
    case DW_EH_PE_sleb128:
      return base + reader.sleb128();
    default:
      reader.fail();
      return 0;
  }
}

/// Searches .eh_frame_hdr for the last function that begins at or before `instruction`. Zero if there is none.
Address find_description(const Image& image, Address instruction) {
  const Elf64_Phdr* header = image.find_header(PT_GNU_EH_FRAME);
  if (header == nullptr) return 0;
  const Address base = image.range_of(*header).begin;
  ByteReader reader(image.bytes_from(base));
  const unsigned version = reader.byte();
  const unsigned pointer_encoding = reader.byte();
  const unsigned count_encoding = reader.byte();
  if (version != 1 || reader.byte() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return 0;
  read_pointer(reader, pointer_encoding, base);
  const std::size_t count = read_pointer(reader, count_encoding, base);

  constexpr std::size_t entry_size = 8;
  if (count > reader.rest().size() / entry_size) return 0;
  Address found = 0;
  for (std::size_t low = 0, high = count; low < high;) {
    const std::size_t middle = (low + high) / 2;
    ByteReader entry(reader.rest().subspan(middle * entry_size, entry_size));
    if (base + entry.widened<std::int32_t>() <= instruction) {
      found = base + entry.widened<std::int32_t>();
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

/// The body of the CIE or FDE at `address`.
ByteReader entry_at(const Image& image, Address address) {
  ByteReader reader(image.bytes_from(address));
  return ByteReader(reader.bytes(reader.fixed<std::uint32_t>()));
}

/// What several functions' descriptions share: DWARF's CIE.
struct CommonEntry {
  std::uint64_t code_factor = 1;
  std::uint64_t data_factor = 1;
  unsigned return_column = 0;
  unsigned pointer_encoding = DW_EH_PE_absptr;
  bool has_augmentation_data = false;
  bool signal_frame = false;
  Bytes instructions;
};

std::optional<CommonEntry> read_common_entry(ByteReader reader) {
  if (reader.fixed<std::uint32_t>() != 0) return std::nullopt;
  const unsigned version = reader.byte();
  const auto* letters = reinterpret_cast<const char*>(reader.rest().data());
  std::size_t letter_count = 0;
  while (reader.byte() != 0) ++letter_count;
  const std::string_view augmentation(letters, letter_count);

  CommonEntry common{.code_factor = reader.uleb128(), .data_factor = reader.sleb128()};
  common.return_column = os::cpu::register_for(version == 1 ? reader.byte() : reader.uleb128());
  if (common.return_column == os::cpu::register_count) return std::nullopt;
  common.has_augmentation_data = augmentation.starts_with('z');
  if (!augmentation.empty() && !common.has_augmentation_data) return std::nullopt;
  ByteReader data(reader.bytes(common.has_augmentation_data ? reader.uleb128() : 0));
  for (const char letter : augmentation) {
    if (letter == 'R') common.pointer_encoding = data.byte();
    if (letter == 'P') read_pointer(data, data.byte());
    if (letter == 'L') data.byte();
    if (letter == 'S') common.signal_frame = true;
  }
  common.instructions = reader.rest();
  return reader.failed() || data.failed() ? std::nullopt : std::optional(common);
}

/// One function's description: DWARF's FDE.
struct FunctionEntry {
  CommonEntry common;
  Address origin = 0;
  Range code;
  Bytes instructions;
};

std::optional<FunctionEntry> read_function_entry(const Image& image, Address address) {
  ByteReader reader = entry_at(image, address);
  const Address origin = reader.address();
  const std::optional<CommonEntry> common = read_common_entry(entry_at(image, origin - reader.fixed<std::uint32_t>()));
  if (!common) return std::nullopt;
  const Address begin = read_pointer(reader, common->pointer_encoding);
  const Address end = begin + read_pointer(reader, common->pointer_encoding & 0x0f);
  if (common->has_augmentation_data) reader.bytes(reader.uleb128());
  if (reader.failed() || end < begin) return std::nullopt;
  return FunctionEntry{*common, origin, {begin, end}, reader.rest()};
}

/// Runs call-frame instructions into a row, until they speak of code past the target.
class RowBuilder {
 public:
  RowBuilder(Row& row, const CommonEntry& common, Address target)
      : row_(row), common_(common), target_(target), location_(row.function) {}

  bool run(Bytes instructions) {
    initial_ = row_.recover;
    reader_ = ByteReader(instructions);
    while (!reader_.at_end() && location_ <= target_) execute(reader_.byte());
    return !reader_.failed();
  }

 private:
  void execute(unsigned opcode) {
    const unsigned packed = opcode & 0x3f;
    switch (opcode > 0x3f ? opcode - packed : opcode) {
      case DW_CFA_nop:
        break;
      case DW_CFA_GNU_args_size:
        reader_.uleb128();
        break;

      case DW_CFA_set_loc:
        location_ = read_pointer(reader_, common_.pointer_encoding);
        break;
      case DW_CFA_advance_loc:
        advance(packed);
        break;
      case DW_CFA_advance_loc1:
        advance(reader_.byte());
        break;
      case DW_CFA_advance_loc2:
        advance(reader_.fixed<std::uint16_t>());
        break;
      case DW_CFA_advance_loc4:
        advance(reader_.fixed<std::uint32_t>());
        break;

      case DW_CFA_def_cfa:
        set_cfa_base();
        set_cfa_offset(reader_.uleb128());
        break;
      case DW_CFA_def_cfa_sf:
        set_cfa_base();
        set_cfa_offset(scaled(reader_.sleb128()));
        break;
      case DW_CFA_def_cfa_register:
        set_cfa_base();
        break;
      case DW_CFA_def_cfa_offset:
        set_cfa_offset(reader_.uleb128());
        break;
      case DW_CFA_def_cfa_offset_sf:
        set_cfa_offset(scaled(reader_.sleb128()));
        break;
      case DW_CFA_def_cfa_expression:
        row_.recover.cfa = read_expression(Kind::expression);
        break;

      case DW_CFA_remember_state:
        remember();
        break;
      case DW_CFA_restore_state:
        recall();
        break;

      case DW_CFA_offset:
        set(packed, read_recovery(DW_CFA_offset_extended));
        break;
      case DW_CFA_restore:
        restore(packed);
        break;
      case DW_CFA_restore_extended:
        restore(reader_.uleb128());
        break;
      default: {
        if (os::cpu::speaks_of_signature(opcode)) break;  // It is stripped, whether it has one or not.
        const std::uint64_t number = reader_.uleb128();
        set(number, read_recovery(opcode));
      }
    }
  }

  Recovery read_recovery(unsigned opcode) {
    switch (opcode) {
      case DW_CFA_same_value:
        return {};
      case DW_CFA_undefined:
        return {.kind = Kind::undefined};
      case DW_CFA_register:
        return {.kind = Kind::register_offset, .base = read_register()};
      case DW_CFA_offset_extended:
        return with_operand(Kind::at_cfa_offset, scaled(reader_.uleb128()));
      case DW_CFA_offset_extended_sf:
        return with_operand(Kind::at_cfa_offset, scaled(reader_.sleb128()));
      case DW_CFA_val_offset:
        return with_operand(Kind::cfa_offset, scaled(reader_.uleb128()));
      case DW_CFA_val_offset_sf:
        return with_operand(Kind::cfa_offset, scaled(reader_.sleb128()));
      case DW_CFA_expression:
        return read_expression(Kind::at_expression);
      case DW_CFA_val_expression:
        return read_expression(Kind::expression);
      default:
        reader_.fail();
        return {};
    }
  }

  Recovery read_expression(Kind kind) {
    const Recovery recovery = with_operand(kind, reader_.address() - row_.origin);
    reader_.bytes(reader_.uleb128());
    return recovery;
  }

  Recovery with_operand(Kind kind, std::uint64_t operand) {
    if (!std::in_range<std::int32_t>(static_cast<std::int64_t>(operand))) reader_.fail();
    return {.kind = kind, .operand = static_cast<std::int32_t>(operand)};
  }

  std::uint8_t read_register() { return static_cast<std::uint8_t>(os::cpu::register_for(reader_.uleb128())); }
  std::uint64_t scaled(std::uint64_t offset) const { return offset * common_.data_factor; }
  void advance(std::uint64_t distance) { location_ += distance * common_.code_factor; }

  void set_cfa_base() {
    row_.recover.cfa.kind = Kind::register_offset;
    row_.recover.cfa.base = read_register();
  }
  void set_cfa_offset(std::uint64_t offset) { row_.recover.cfa.operand = with_operand({}, offset).operand; }

  void set(std::uint64_t dwarf_number, const Recovery& recovery) {
    const unsigned number = os::cpu::register_for(dwarf_number);
    if (number < os::cpu::register_count) row_.recover.registers[number] = recovery;
  }
  void restore(std::uint64_t dwarf_number) {
    set(dwarf_number, initial_.registers[os::cpu::register_for(dwarf_number) % os::cpu::register_count]);
  }

  void remember() {
    if (remembered_count_ == remembered_.size()) return reader_.fail();
    remembered_[remembered_count_++] = row_.recover;
  }
  void recall() {
    if (remembered_count_ == 0) return reader_.fail();
    row_.recover = remembered_[--remembered_count_];
  }

  Row& row_;
  const CommonEntry& common_;
  Address target_;
  Address location_;
  ByteReader reader_;
  Row::Recoveries initial_;
  std::array<Row::Recoveries, 3> remembered_;  // Compilers nest no deeper than one, and malloc may be on a tiny stack.
  std::size_t remembered_count_ = 0;
};

}  // namespace

Bytes Row::expression(const Image& image, const Recovery& recovery) const {
  ByteReader reader(image.bytes_from(origin + static_cast<Address>(recovery.operand)));
  return reader.bytes(reader.uleb128());
}

std::optional<Row> read_row(const Image& image, Address description, Address instruction) {
  const std::optional<FunctionEntry> function = read_function_entry(image, description);
  if (!function || !function->code.contains(instruction)) return std::nullopt;
  const CommonEntry& common = function->common;
  Row row{.function = function->code.begin,
          .origin = function->origin,
          .return_column = static_cast<std::uint8_t>(common.return_column),
          .signal_frame = common.signal_frame};
  RowBuilder builder(row, common, instruction);
  if (!builder.run(common.instructions) || !builder.run(function->instructions)) return std::nullopt;
  return row;
}

std::optional<Row> find_row(const Image& image, Address instruction) {
  return read_row(image, find_description(image, instruction), instruction);
}

Range described_code(const Image& image, Address description) {
  const std::optional<FunctionEntry> function = read_function_entry(image, description);
  return function ? function->code : Range{};
}

}  // namespace bt::capture
