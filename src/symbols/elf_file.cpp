#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>
#include <utility>

namespace bt::symbols {
namespace {

constexpr GElf_Word compressed_with_zstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks.

[[noreturn]] void throw_libelf_error() { throw Error(fmt::format("broken ELF file ({})", elf_errmsg(-1))); }

bool is_of_kind(const GElf_Sym& symbol, SymbolKind kind) {
  if (symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) return false;
  const int type = GELF_ST_TYPE(symbol.st_info);
  if (type == STT_NOTYPE) return true;  // Hand-written assembly often gives a size and no type.
  return kind == SymbolKind::variable ? type == STT_OBJECT : type == STT_FUNC || type == STT_GNU_IFUNC;
}

void collect_elf_symbols(Elf* elf, SymbolKind kind, std::vector<Symbol>& symbols) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header)) throw_libelf_error();
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    if (!table) throw_libelf_error();
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table, index, &symbol); ++index) {
      if (!is_of_kind(symbol, kind)) continue;
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (!name) throw_libelf_error();
      const Range range{symbol.st_value, symbol.st_value + symbol.st_size};
      if (*name) symbols.push_back({range, name, GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
    }
  }
}

}  // namespace

ElfFile::ElfFile(std::string path) : file_(path), elf_(parse(file_.bytes())) {
  build_.path = std::move(path);
  read_sections();
  read_build();
}

void ElfFile::read_build() {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id);
  if (size > 0) build_.id = to_hex({static_cast<const char*>(id), static_cast<std::size_t>(size)});

  GElf_Ehdr header;
  if (!gelf_getehdr(elf_.get(), &header)) throw_libelf_error();
  if (header.e_machine == EM_X86_64) build_.architecture = "x86_64";
  if (header.e_machine == EM_AARCH64) build_.architecture = "aarch64";

  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_.get(), index, &segment); ++index) {
    if (segment.p_type != PT_LOAD) continue;
    if (build_.extent.high == 0) build_.extent.low = segment.p_vaddr;
    build_.extent.high = segment.p_vaddr + segment.p_memsz;
  }

  if (has_section(".symtab") || has_section(".gnu_debugdata")) build_.detail = Detail::symbols;
  if (has_section(".debug_info") || has_section(".zdebug_info")) build_.detail = Detail::lines;
}

ElfFile::Handle ElfFile::parse(Bytes image) {
  [[maybe_unused]] static const unsigned initialised = elf_version(EV_CURRENT);
  if (!image.starts_with(ELFMAG)) throw Error("not an ELF file");
  Handle elf(elf_memory(const_cast<char*>(image.data()), image.size()), elf_end);
  GElf_Ehdr header;
  if (!gelf_getehdr(elf.get(), &header)) throw Error("the ELF header is cut short or corrupt");
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) throw Unsupported("big-endian files are not supported");
  // libelf takes a file that has lost its section headers for one that never had any.
  if (header.e_shoff > image.size() ||
      std::uint64_t{header.e_shnum} * header.e_shentsize > image.size() - header.e_shoff) {
    throw Error("the file is cut short");
  }
  return elf;
}

void ElfFile::read_sections() {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) throw_libelf_error();
  const Bytes image = file_.bytes();
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_.get(), handle));) {
    GElf_Shdr header;
    const char* name = gelf_getshdr(handle, &header) ? elf_strptr(elf_.get(), names, header.sh_name) : nullptr;
    if (!name) throw_libelf_error();
    Bytes bytes;
    if (header.sh_type != SHT_NOBITS) {
      bytes = image.substr(std::min(header.sh_offset, image.size()), header.sh_size);
      if (bytes.size() != header.sh_size) throw Error(fmt::format("{} runs past the end of the file", name));
    }
    sections_.push_back({name, handle, header, bytes});
  }
}

const ElfFile::Section* ElfFile::find(std::string_view name) const {
  const auto section = std::ranges::find(sections_, name, &Section::name);
  return section == sections_.end() || section->bytes.empty() ? nullptr : &*section;
}

std::uint32_t ElfFile::crc() const {
  return crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(file_.bytes().data()), file_.bytes().size());
}

std::optional<ElfFile::DebugLink> ElfFile::debug_link() const {
  GElf_Word crc = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_.get(), &crc);
  return name ? std::optional(DebugLink{name, crc}) : std::nullopt;
}

std::optional<ElfFile::SupplementLink> ElfFile::supplement_link() const {
  const Section* section = find(".gnu_debugaltlink");
  if (!section) return std::nullopt;
  const std::size_t end = section->bytes.find('\0');
  const Bytes id = section->bytes.substr(end + 1);  // With no end to the path, this is an id that no file has.
  return SupplementLink{section->bytes.substr(0, end), to_hex(id)};
}

CodeRanges ElfFile::code_ranges() const {
  std::vector<Range> ranges;
  for (const Section& section : sections_) {
    const GElf_Shdr& header = section.header;
    if ((header.sh_flags & SHF_EXECINSTR) && header.sh_addr != 0) {
      ranges.push_back({header.sh_addr, header.sh_addr + header.sh_size});
    }
  }
  return CodeRanges(std::move(ranges));
}

dwarf::StoredSection ElfFile::stored(std::string_view name) const {
  if (const Section* section = find(name)) {
    if (!(section->header.sh_flags & SHF_COMPRESSED)) return {section->bytes, Compression::none, section->bytes.size()};
    GElf_Chdr header;
    if (!gelf_getchdr(section->handle, &header)) throw_libelf_error();
    if (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != compressed_with_zstd) {
      throw Error(fmt::format("{} has the unknown compression {}", name, header.ch_type));
    }
    return {section->bytes.substr(gelf_fsize(elf_.get(), ELF_T_CHDR, 1, EV_CURRENT)),
            header.ch_type == ELFCOMPRESS_ZLIB ? Compression::zlib : Compression::zstd, header.ch_size};
  }
  // The older GNU form: .zdebug_NAME holds "ZLIB", a big-endian size, and the stream.
  if (const Section* section = find(fmt::format(".z{}", name.substr(1)))) {
    Cursor cursor(section->bytes);
    cursor.take(4);
    const std::uint64_t size = __builtin_bswap64(cursor.fixed(8));
    return {cursor.take(cursor.remaining()), Compression::zlib, size};
  }
  return {};
}

std::unique_ptr<dwarf::Image> ElfFile::dwarf_image() const {
  dwarf::StoredSections sections;
  std::ranges::transform(dwarf::section_names, sections.begin(), [&](std::string_view name) { return stored(name); });
  return std::make_unique<dwarf::Image>(file_, sections);
}

/// MiniDebugInfo is a whole ELF file, packed with xz, whose symbol table has the functions that .dynsym lacks.
Elf* ElfFile::mini_debug_info() {
  const Section* section = find(".gnu_debugdata");
  if (!section || mini_elf_) return mini_elf_.get();

  constexpr std::size_t largest = 1 << 30;
  const auto inflater = Inflater::create(Compression::xz, section->bytes);
  std::string image;
  std::string piece(64 << 10, '\0');
  while (const std::size_t size = inflater->read(piece)) {
    if (image.append(piece, 0, size).size() > largest) throw Error(".gnu_debugdata is larger than 1 GiB");
  }
  mini_image_ = std::move(image);
  mini_elf_ = parse(mini_image_);
  return mini_elf_.get();
}

void ElfFile::collect_symbols(SymbolKind kind, std::vector<Symbol>& symbols) {
  collect_elf_symbols(elf_.get(), kind, symbols);
  if (Elf* mini = mini_debug_info()) collect_elf_symbols(mini, kind, symbols);
}

}  // namespace bt::symbols
