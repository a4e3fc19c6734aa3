#include "capture/image.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>

#include "os/cpu.hpp"
#include "os/page_size.hpp"

namespace bt::capture {
namespace {

/// The program headers of the ELF file whose first page is mapped at `start`.
std::span<const Elf64_Phdr> headers_at(Address start) {
  const auto& file = *os::pointer_to<const Elf64_Ehdr>(start);
  if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0) return {};
  if (file.e_phoff + file.e_phnum * sizeof(Elf64_Phdr) > os::cpu::smallest_page_size) return {};
  return {os::pointer_to<const Elf64_Phdr>(start + file.e_phoff), file.e_phnum};
}

}  // namespace

std::optional<Image> Image::containing(Address address) {
  dl_find_object found;
  if (_dl_find_object(os::pointer_to(address), &found) != 0) return std::nullopt;
  Image image{.link = found.dlfo_link_map, .bias = found.dlfo_link_map->l_addr};
  // The loader may describe an image with gaps segment by segment, so its start need not be the file's.
  if (image.is_main_program()) {
    image.headers = {os::pointer_to<const Elf64_Phdr>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  } else {
    image.headers = headers_at(os::address_of(found.dlfo_map_start));
    if (image.headers.empty() && image.bias != 0 && image.bias == getauxval(AT_BASE))
      image.headers = headers_at(image.bias);
  }
  return image.headers.empty() || image.gap().contains(address) ? std::nullopt : std::optional(image);
}

Range Image::gap() const {
  Range widest;
  Address end = ~Address{0};
  for (const Elf64_Phdr& header : headers) {
    if (header.p_type != PT_LOAD) continue;
    const Range between{end, os::align_down(range_of(header).begin, os::page_size())};
    if (!between.empty() && between.size() > widest.size()) widest = between;
    end = os::align_up(range_of(header).end, os::page_size());
  }
  return widest;
}

Range Image::extent(std::uint32_t segment_flags) const {
  Range whole{~Address{0}, 0};
  for (const Elf64_Phdr& header : headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & segment_flags) != segment_flags) continue;
    whole = {std::min(whole.begin, range_of(header).begin), std::max(whole.end, range_of(header).end)};
  }
  return whole;
}

const Elf64_Phdr* Image::find_header(std::uint32_t type) const {
  const auto found = std::ranges::find(headers, type, &Elf64_Phdr::p_type);
  return found == headers.end() ? nullptr : &*found;
}

Bytes Image::bytes_from(Address address) const {
  for (const Elf64_Phdr& header : headers) {
    if (header.p_type == PT_LOAD && (header.p_flags & PF_R) != 0 && range_of(header).contains(address)) {
      return {os::pointer_to<const std::uint8_t>(address), range_of(header).end - address};
    }
  }
  return {};
}

Bytes Image::build_id() const {
  for (const Elf64_Phdr& header : headers) {
    if (header.p_type != PT_NOTE) continue;
    const std::size_t alignment = header.p_align == 8 ? 8 : 4;
    Bytes notes = bytes_from(range_of(header).begin);
    notes = notes.first(std::min(notes.size(), header.p_memsz));
    while (notes.size() >= sizeof(Elf64_Nhdr)) {
      Elf64_Nhdr note;
      std::memcpy(&note, notes.data(), sizeof note);
      const std::size_t start = os::align_up(sizeof note + note.n_namesz, alignment);
      if (start + note.n_descsz > notes.size()) break;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(&notes[sizeof note], "GNU", 4) == 0) {
        return notes.subspan(start, note.n_descsz);
      }
      notes = notes.subspan(std::min(os::align_up(start + note.n_descsz, alignment), notes.size()));
    }
  }
  return {};
}

}  // namespace bt::capture
