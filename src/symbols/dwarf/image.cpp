#include "symbols/dwarf/image.hpp"

#include <elfutils/libdw.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>

namespace bt::symbols::dwarf {
namespace {

constexpr std::size_t largest_page = 64 << 10;
constexpr std::uint64_t largest_section = std::uint64_t{64} << 30;

constexpr std::size_t whole_pages(std::size_t size) { return (size + largest_page - 1) / largest_page * largest_page; }

struct ImageHeaders {
  Elf64_Ehdr file;
  std::array<Elf64_Shdr, 2 + section_names.size()> sections;  // The null section and the names come first.
  std::array<char, 256> names;
};

}  // namespace

void Image::End::operator()(Elf* elf) const { elf_end(elf); }
void Image::End::operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }

Image::Image(const MappedFile& file, const StoredSections& sections) {
  const std::size_t file_offset = whole_pages(sizeof(ImageHeaders));
  std::size_t size = file_offset + whole_pages(file.bytes().size());
  std::array<std::size_t, section_names.size()> offsets{};
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const StoredSection& stored = sections[index];
    if (stored.size > largest_section) throw Error(fmt::format("{} is larger than 64 GiB", section_names[index]));
    if (stored.compression != Compression::none) {
      offsets[index] = size;
      size += whole_pages(stored.size + 1);  // A zero after the end stops a string that lacks its own.
    } else if (stored.size != 0) {
      offsets[index] = file_offset + static_cast<std::size_t>(stored.bytes.data() - file.bytes().data());
    }
  }

  memory_ = map_zeroes(size + largest_page);
  file.map_at(memory_.get() + file_offset);
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const StoredSection& stored = sections[index];
    sections_[index] = {.stored = stored,
                        .start = memory_.get() + offsets[index],
                        .ready = stored.compression == Compression::none ? stored.size : 0};
  }
  write_headers();
}

void Image::write_headers() {
  auto& headers = *new (memory_.get()) ImageHeaders{};
  headers.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                  .e_type = ET_DYN,
                  .e_version = EV_CURRENT,
                  .e_shoff = offsetof(ImageHeaders, sections),
                  .e_ehsize = sizeof(Elf64_Ehdr),
                  .e_shentsize = sizeof(Elf64_Shdr),
                  .e_shnum = 2,
                  .e_shstrndx = 1};
  headers.sections[1] = {
      .sh_type = SHT_STRTAB, .sh_offset = offsetof(ImageHeaders, names), .sh_size = headers.names.size()};

  std::size_t name = 1;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    const Contents& contents = sections_[index];
    if (contents.stored.size == 0) continue;
    headers.sections[headers.file.e_shnum++] = {.sh_name = static_cast<Elf64_Word>(name),
                                                .sh_type = SHT_PROGBITS,
                                                .sh_offset = static_cast<Elf64_Off>(contents.start - memory_.get()),
                                                .sh_size = contents.stored.size,
                                                .sh_addralign = 1};
    name += section_names[index].copy(&headers.names[name], headers.names.size() - name) + 1;
  }
}

Bytes Image::prefix(Section section, std::uint64_t size) {
  Contents& contents = sections_[static_cast<std::size_t>(section)];
  size = std::min(size, contents.stored.size);
  if (contents.ready >= size) return {contents.start, size};

  const std::size_t goal = std::min<std::uint64_t>(whole_pages(size), contents.stored.size);
  try {
    if (!contents.inflater) contents.inflater = Inflater::create(contents.stored.compression, contents.stored.bytes);
    while (contents.ready < goal && !contents.corrupt) {
      const std::size_t read = contents.inflater->read({contents.start + contents.ready, goal - contents.ready});
      contents.ready += read;
      contents.corrupt = read == 0;
    }
    // One more read reaches the checksum, if the last stopped short of it.
    char beyond = 0;
    if (contents.ready == contents.stored.size) contents.corrupt |= contents.inflater->read({&beyond, 1}) != 0;
  } catch (const Error&) {
    contents.corrupt = true;
    contents.ready = 0;  // A checksum fails only at the end, and then all that was inflated before is invalid.
  }
  if (contents.corrupt) {
    throw Error(fmt::format("{} cannot be decompressed", section_names[static_cast<std::size_t>(section)]));
  }
  if (contents.ready == contents.stored.size) contents.inflater.reset();
  return {contents.start, size};
}

Bytes Image::whole(Section section) { return prefix(section, largest_section); }

Cursor Image::record(Section section, std::uint64_t offset) {
  constexpr std::uint64_t longest_length_field = 12;
  const auto at_record = [&](std::uint64_t length) {
    Cursor cursor(prefix(section, offset + longest_length_field + length));
    cursor.take(offset);
    return cursor;
  };
  Cursor cursor = at_record(at_record(0).initial_length());
  return cursor.part(cursor.initial_length());
}

Dwarf* Image::handle() {
  if (dwarf_) return dwarf_.get();
  using enum Section;
  // libdw reads these at offsets that only it knows.
  for (const Section section : {abbrev, str, str_offsets, line_str, addr, ranges, rnglists, types}) whole(section);
  elf_.reset(elf_memory(memory_.get(), memory_.get_deleter().size));
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (!dwarf_) throw Error(dwarf_errmsg(-1));
  return dwarf_.get();
}

}  // namespace bt::symbols::dwarf
