#include "os/glibc/exports.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include "os/page_size.hpp"
#include "os/proc.hpp"
#include "os/system_call.hpp"

namespace bt::os::glibc {
namespace {

constinit std::array<Displaced, 96> displaced_symbols{};
constinit std::atomic<std::size_t> displaced_count = 0;

/// The loader adds the bias to the addresses in a dynamic section, unless that is read-only, as the vDSO's is (2.36 to
/// 2.43). The bias is negative for an image that was linked for higher addresses, as gVisor's vDSO is.
Address relocated(Address address, const link_map& image) {
  const auto distance = static_cast<std::intptr_t>(address - address_of(image.l_ld));
  const bool is_inside = distance == static_cast<std::int32_t>(distance) &&
                         static_cast<std::intptr_t>(address) >= static_cast<std::intptr_t>(image.l_addr);
  return is_inside ? address : address + image.l_addr;
}

/// A symbol table lies in the first segment, after the ELF header.
int protection_of_symbols(const link_map& image) {
  dl_find_object found;
  if (_dl_find_object(image.l_ld, &found) != 0) return PROT_READ | PROT_EXEC;
  const auto& file = *static_cast<const Elf64_Ehdr*>(found.dlfo_map_start);
  const auto* segment = pointer_to<const Elf64_Phdr>(address_of(&file) + file.e_phoff);
  while (segment->p_type != PT_LOAD) ++segment;
  return PROT_READ | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0) |
         ((segment->p_flags & PF_W) != 0 ? PROT_WRITE : 0);
}

}  // namespace

bool same_name(const char* left, const char* right) {
  while (*left != '\0' && *left == *right) ++left, ++right;
  return *left == *right;
}

Exports::Exports(const link_map& image) : bias_(image.l_addr) {
  Address data = 0;
  std::size_t data_size = 0;
  Address calls = 0;
  std::size_t calls_size = 0;
  for (const Elf64_Dyn* entry = image.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    const Address address = relocated(entry->d_un.d_ptr, image);
    if (entry->d_tag == DT_SYMTAB) symbols_ = pointer_to<Elf64_Sym>(address);
    if (entry->d_tag == DT_STRTAB) names_ = pointer_to<char>(address);
    if (entry->d_tag == DT_VERSYM) versions_ = pointer_to<Elf64_Half>(address);
    if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = pointer_to<std::uint32_t>(address);
    if (entry->d_tag == DT_HASH) sysv_hash_ = pointer_to<std::uint32_t>(address);
    if (entry->d_tag == DT_RELA) data = address;
    if (entry->d_tag == DT_RELASZ) data_size = entry->d_un.d_val;
    if (entry->d_tag == DT_JMPREL) calls = address;
    if (entry->d_tag == DT_PLTRELSZ) calls_size = entry->d_un.d_val;
    is_bound_ |= entry->d_tag == DT_BIND_NOW || (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_BIND_NOW) != 0) ||
                 (entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NOW) != 0);
  }
  relocations_[0] = {pointer_to<const Elf64_Rela>(data), data_size / sizeof(Elf64_Rela)};
  relocations_[1] = {pointer_to<const Elf64_Rela>(calls), calls_size / sizeof(Elf64_Rela)};
}

bool Exports::defines(std::uint32_t index, const char* name) const {
  constexpr Elf64_Half old_version = 0x8000;
  return symbols_[index].st_shndx != SHN_UNDEF && symbols_[index].st_value != 0 &&
         (versions_ == nullptr || (versions_[index] & old_version) == 0) &&
         same_name(names_ + symbols_[index].st_name, name);
}

const Elf64_Sym* Exports::find(const char* name) const {
  if (gnu_hash_ == nullptr) {
    const std::uint32_t symbol_count = sysv_hash_ != nullptr ? sysv_hash_[1] : 0;
    for (std::uint32_t index = 1; index < symbol_count; ++index) {
      if (defines(index, name)) return &symbols_[index];
    }
    return nullptr;
  }

  std::uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter) hash = hash * 33 + static_cast<unsigned char>(*letter);
  const std::uint32_t bucket_count = gnu_hash_[0];
  const std::uint32_t first_hashed = gnu_hash_[1];
  const std::uint32_t* buckets = gnu_hash_ + 4 + std::size_t{2} * gnu_hash_[2];
  for (std::uint32_t index = bucket_count == 0 ? 0 : buckets[hash % bucket_count]; index != 0; ++index) {
    // The lowest bit marks the end of a chain.
    const std::uint32_t chained = buckets[bucket_count + index - first_hashed];
    if ((chained | 1) == (hash | 1) && defines(index, name)) return &symbols_[index];
    if ((chained & 1) != 0) break;
  }
  return nullptr;
}

bool Exports::imports(std::string_view name) const {
  // Undefined symbols are not hashed, and stand before those that are.
  const std::uint32_t* table = gnu_hash_ != nullptr ? gnu_hash_ : sysv_hash_;
  for (const Elf64_Sym& symbol : std::span(symbols_, table != nullptr ? table[1] : 0)) {
    if (symbol.st_shndx == SHN_UNDEF && names_ + symbol.st_name == name) return true;
  }
  return false;
}

void Exports::bind_own_calls(const Elf64_Sym& symbol, void* address) const {
  if (is_bound_) return;
  for (const Elf64_Rela& call : relocations_[1]) {
    if (&symbols_[ELF64_R_SYM(call.r_info)] == &symbol) *pointer_to<void*>(bias_ + call.r_offset) = address;
  }
}

void* Definition::address() const {
  if (symbol == nullptr) return nullptr;
  void* const address = pointer_to(image->l_addr + symbol->st_value);
  return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? cpu::resolve_indirect(address) : address;
}

bool Definition::rewrite(const void* target, unsigned type) const {
  const Range pages{align_down(address_of(symbol), page_size()), address_of(symbol + 1)};
  const int protection = protection_of_symbols(*image);
  Elf64_Sym changed = *symbol;
  changed.st_value = target != nullptr ? address_of(target) - image->l_addr : 0;
  changed.st_info = static_cast<unsigned char>(ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), type));
  if (call(SYS_mprotect, pages.begin, pages.size(), protection | PROT_WRITE) != 0) {
    // The table may share its segment with code, which a service can be forbidden to make writable.
    const File memory = open_in_proc("thread-self/mem", O_WRONLY);
    return call(SYS_pwrite64, memory.descriptor(), &changed, sizeof changed, symbol) == long{sizeof changed};
  }
  auto& writable = const_cast<Elf64_Sym&>(*symbol);
  writable.st_value = changed.st_value;
  writable.st_info = changed.st_info;
  call(SYS_mprotect, pages.begin, pages.size(), protection);
  return true;
}

Definition find_definition(const char* name, const link_map* image) {
  for (; image != nullptr; image = image->l_next) {
    if (const Elf64_Sym* symbol = Exports(*image).find(name)) return {image, symbol};
  }
  return {};
}

Displaced* displace(const char* name, const Definition& definition) {
  const std::size_t index = displaced_count;
  if (index == displaced_symbols.size()) return nullptr;
  displaced_symbols[index] = {name, definition, *definition.symbol};
  displaced_count = index + 1;
  return &displaced_symbols[index];
}

Definition next_definition(const char* name) {
  for (const Displaced& displaced : std::span(displaced_symbols).first(displaced_count)) {
    if (same_name(displaced.name, name)) return displaced.original();
  }
  if (const Definition next = displaced_count == 0 ? find_definition(name, own_image()->l_next) : Definition{})
    return next;
  // We came too late in the order, as a dependency's dependency does, or were attached.
  const Definition first = find_definition(name);
  return first.image != own_image() ? first : Definition{};
}

Definition next_definition_under_lock(const char* name) {
  struct Search {
    const char* name;
    Definition found;
  } search{name, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* /*image*/, std::size_t /*size*/, void* erased) {
        auto& wanted = *static_cast<Search*>(erased);
        wanted.found = next_definition(wanted.name);
        return 1;
      },
      &search);
  return search.found;
}

}  // namespace bt::os::glibc
