#include "attach/images.hpp"

#include <link.h>

#include <sys/mman.h>
#include <algorithm>
#include <cstring>

#include "attach/refusal.hpp"
#include "os/cpu.hpp"
#include "os/glibc/from_outside.hpp"
#include "os/page_size.hpp"
#include "os/text.hpp"
#include "run/live_process.hpp"

namespace bt::attach {
namespace {

using os::page_size;

constexpr Dwfl_Callbacks from_memory{.find_elf =
                                         [](Dwfl_Module* /*module*/, void** image, const char* /*name*/,
                                            Dwarf_Addr /*start*/, char** /*path*/, Elf** elf) {
                                           const Image& copy = *static_cast<const Image*>(*image);
                                           *elf = elf_memory(copy.file.get(), copy.file_size);
                                           return -1;
                                         },
                                     .find_debuginfo = [](auto... /*ignored*/) { return -1; }};

bool is_for_this_processor(const Elf64_Ehdr& header) {
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_machine == os::cpu::elf_machine;
}

bool is_code(const os::Mapping& mapping) { return (mapping.protection & PROT_EXEC) != 0; }

/// Whether it has the headers, the unwind tables or the symbols.
bool is_needed(const Elf64_Phdr& segment, std::span<const Elf64_Phdr> headers) {
  return segment.p_offset == 0 || std::ranges::any_of(headers, [&](const Elf64_Phdr& table) {
           return (table.p_type == PT_GNU_EH_FRAME || table.p_type == PT_DYNAMIC) &&
                  table.p_vaddr - segment.p_vaddr < segment.p_memsz;
         });
}

}  // namespace

std::optional<Symbol> Image::find(std::string_view name) const {
  for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr unused = 0;
    const char* const found = dwfl_module_getsym_info(module, i, &symbol, &unused, nullptr, nullptr, nullptr);
    if (found != nullptr && found == name && symbol.st_shndx != SHN_UNDEF)
      return Symbol{bias + symbol.st_value, symbol.st_value, symbol.st_size};
  }
  return std::nullopt;
}

Images::Images(const RemoteMemory& memory) : memory_(memory), session_(dwfl_begin(&from_memory), dwfl_end) {
  if (!session_) throw std::bad_alloc();
}

Image* Images::read(Address start) {
  constexpr std::size_t largest_file = std::size_t{1} << 32;
  std::optional<Elf64_Ehdr> header = memory_.read<Elf64_Ehdr>(start);
  if (!header || !is_for_this_processor(*header)) return nullptr;
  std::vector<Elf64_Phdr> headers(header->e_phnum);
  if (!memory_.read(start + header->e_phoff, std::as_writable_bytes(std::span(headers)))) return nullptr;
  std::vector<Elf64_Phdr> segments = headers;
  std::erase_if(segments, [](const Elf64_Phdr& segment) { return segment.p_type != PT_LOAD; });
  if (segments.empty()) return nullptr;

  Image image{.bias = start - os::align_down(segments.front().p_vaddr, page_size()), .entry = header->e_entry};
  image.extent = {start, image.bias + segments.back().p_vaddr + segments.back().p_memsz};
  for (const Elf64_Phdr& segment : segments) {
    if ((segment.p_offset | segment.p_filesz) >= largest_file) return nullptr;
    image.file_size = std::max({image.file_size, segment.p_offset + segment.p_filesz, sizeof *header});
    const Address end = image.bias + segment.p_vaddr + segment.p_memsz;
    if ((segment.p_flags & (PF_X | PF_W)) == PF_X) image.padding = {end, os::align_up(end, page_size())};
  }
  image.file.reset(static_cast<char*>(std::calloc(1, image.file_size)));
  if (!image.file) throw std::bad_alloc();
  for (const Elf64_Phdr& segment : segments) {
    const auto bytes = std::as_writable_bytes(std::span(image.file.get() + segment.p_offset, segment.p_filesz));
    if (is_needed(segment, headers) && !memory_.read(image.bias + segment.p_vaddr, bytes)) return nullptr;
  }
  header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
  std::memcpy(image.file.get(), &*header, sizeof *header);

  dwfl_report_begin_add(session());
  image.module = dwfl_report_module(session(), "image", image.extent.begin, image.extent.end);
  dwfl_report_end(session(), nullptr, nullptr);
  if (image.module == nullptr) return nullptr;
  void** user_data = nullptr;
  dwfl_module_info(image.module, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  Image& kept = images_.emplace_back(std::move(image));
  *user_data = &kept;
  return &kept;
}

Image* Images::find_or_read(Address address) {
  const auto known = std::ranges::find_if(images_, [&](const Image& image) { return image.extent.contains(address); });
  if (known != images_.end()) return &*known;
  const os::Mapping* const inside = mappings_.containing(address);
  if (inside == nullptr || inside->name.empty()) return nullptr;
  // Small segments share the file's first page, so several mappings may begin with the header.
  const auto is_start = [&](const os::Mapping& mapping) { return mapping.offset == 0 && mapping.name == inside->name; };
  const std::span<const os::Mapping> up_to_it(mappings_.all().data(), inside + 1);
  auto start = std::find_if(up_to_it.rbegin(), up_to_it.rend(), is_start);
  if (start == up_to_it.rend()) return nullptr;
  while (start + 1 != up_to_it.rend() && is_start(start[1])) ++start;
  Image* const image = read(start->range.begin);
  if (image != nullptr && inside->name == "[vdso]") image->role = Role::libc;
  return image;
}

bool Images::read_first_images() {
  mappings_ = memory_.mappings();
  const std::span<const os::Mapping> all = mappings_.all();
  const auto named = [&](std::string_view prefix) {
    return std::ranges::find_if(all,
                                [&](const os::Mapping& one) { return os::file_name(one.name).starts_with(prefix); });
  };
  if (named("ld-") == all.end() && named("libc.so") == all.end())
    throw Refusal("it is a static program, which can load no library. Link it dynamically");
  // The loader's file is ld-linux-x86-64.so.2 or the like, and before 2.34 it was ld-2.31.so.
  for (const std::string_view prefix : {"ld-linux", "ld-2."}) {
    if (const auto found = named(prefix); found != all.end()) loader_ = find_or_read(found->range.begin);
  }
  const std::optional<Symbol> list = loader_ != nullptr ? loader_->find("_r_debug") : std::nullopt;
  if (!list) {
    throw Refusal(
        "it runs on another C library, such as musl, or is built for another processor. Build it for this "
        "machine's glibc");
  }
  loader_->role = Role::loader;
  const auto is_ours = [](const os::Mapping& one) {
    return is_code(one) && one.name.starts_with(run::attached_runtime_name);
  };
  if (const auto ours = std::ranges::find_if(all, is_ours); ours != all.end()) {
    runtime_ = find_or_read(ours->range.begin);
    if (runtime_ != nullptr) runtime_->role = Role::runtime;
  }

  constexpr std::size_t longest_list = 10'000;
  Address link = os::address_of(memory_.read<r_debug>(list->address).value_or(r_debug{}).r_map);
  for (std::size_t i = 0; link != 0 && libc_ == nullptr && i < longest_list; ++i) {
    const link_map entry = memory_.read<link_map>(link).value_or(link_map{});
    link = os::address_of(entry.l_next);
    Image* const image = find_or_read(os::address_of(entry.l_ld));
    if (i == 0) program_ = image;
    if (image == nullptr || image == loader_) continue;
    if (image->find("malloc")) image->role = Role::allocator;
    if (image->find(os::glibc::libc_marker)) libc_ = image;
  }
  if (libc_ == nullptr || program_ == nullptr) return false;
  libc_->role = Role::libc;
  if (!libc_->find(os::glibc::recent_libc_marker))
    throw Refusal("its C library is older than glibc 2.35. Run it on a newer one");
  if (program_->role == Role::allocator) {
    throw Refusal(
        "it has a malloc of its own, or a sanitizer's, whose calls cannot be redirected. Build it to use "
        "the system's malloc");
  }
  find_loader_locks();
  return true;
}

void Images::find_loader_locks() {
  const Symbol symbol = loader_->find(os::glibc::loader_state).value_or(Symbol{});
  std::vector<char> state(std::min(symbol.size, loader_->extent.size()));
  const std::optional<std::size_t> offset = memory_.read(symbol.address, std::as_writable_bytes(std::span(state)))
                                                ? os::glibc::find_loader_locks(state)
                                                : std::nullopt;
  if (!offset) throw Refusal("the locks of its loader are not as backtrack knows them. Use a newer backtrack");
  loader_locks_ = symbol.address + *offset;
}

std::optional<Role> Images::role_at(Address code) const {
  for (const Image& image : images_) {
    if (image.extent.contains(code)) return image.role;
  }
  const auto has_it = [&](os::Range range) { return range.contains(code); };
  return std::ranges::any_of(generated_code_, has_it) ? std::optional(Role::program) : std::nullopt;
}

bool Images::look_into(Address code) {
  mappings_ = memory_.mappings();
  const os::Mapping* const mapping = mappings_.containing(code);
  if (find_or_read(code) == nullptr && mapping != nullptr && is_code(*mapping))
    generated_code_.push_back(mapping->range);
  return role_at(code).has_value();
}

}  // namespace bt::attach
