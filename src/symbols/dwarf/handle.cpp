#include "symbols/dwarf/handle.hpp"

#include <elfutils/libdw.h>

namespace bt::symbols::dwarf {

/// Each section claims the file's first byte, since libelf gives no data for an empty one.
struct Handle::BareElf {
  static constexpr Elf64_Half first_section = 2;  // After the null section and the names.

  explicit BareElf(const Sections& wanted) {
    sections[1] = {.sh_type = SHT_STRTAB, .sh_offset = offsetof(BareElf, names), .sh_size = names.size()};
    std::size_t name = 1;
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      if (wanted[index].empty()) continue;
      sections[header.e_shnum++] = {
          .sh_name = static_cast<Elf64_Word>(name), .sh_type = SHT_PROGBITS, .sh_size = 1, .sh_addralign = 1};
      name += section_names[index].copy(&names[name], names.size() - name) + 1;
    }
  }

  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_DYN,
                    .e_version = EV_CURRENT,
                    .e_shoff = sizeof(Elf64_Ehdr),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = first_section,
                    .e_shstrndx = 1};
  std::array<Elf64_Shdr, first_section + section_names.size()> sections{};
  std::array<char, 256> names{};
};

void Handle::End::operator()(Elf* elf) const { elf_end(elf); }
void Handle::End::operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }

Handle::Handle(const Sections& sections) : file_(std::make_unique<BareElf>(sections)) {
  [[maybe_unused]] static const unsigned initialised = elf_version(EV_CURRENT);
  elf_.reset(elf_memory(reinterpret_cast<char*>(file_.get()), sizeof(BareElf)));
  std::size_t number = BareElf::first_section;
  for (const Bytes bytes : sections) {
    if (bytes.empty()) continue;
    Elf_Scn* section = elf_getscn(elf_.get(), number++);
    // libdw 0.188 asks for the first of these, and 0.192 for the second.
    for (Elf_Data* data : {elf_getdata(section, nullptr), elf_rawdata(section, nullptr)}) {
      if (!data) throw Error(elf_errmsg(-1));
      data->d_buf = const_cast<char*>(bytes.data());
      data->d_size = bytes.size();
    }
  }
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (!dwarf_) throw Error(dwarf_errmsg(-1));
}

Handle::~Handle() = default;

}  // namespace bt::symbols::dwarf
