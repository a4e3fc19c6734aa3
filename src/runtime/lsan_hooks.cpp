#include "runtime/lsan_hooks.hpp"

#include <elf.h>

#include "options/lsan.hpp"
#include "os/glibc/exports.hpp"
#include "os/immortal.hpp"
#include "os/proc.hpp"
#include "os/system_call.hpp"
#include "runtime/environment.hpp"
#include "runtime/process.hpp"

// Naming them here makes the linker export them from a program that is linked with us.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] [[gnu::visibility("default")]] const char* __lsan_default_options();
[[gnu::weak]] [[gnu::visibility("default")]] const char* __lsan_default_suppressions();
[[gnu::weak]] [[gnu::visibility("default")]] int __lsan_is_turned_off();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace bt::runtime {
namespace {

struct Hooks {
  const char* (*options)() = __lsan_default_options;
  const char* (*suppressions)() = __lsan_default_suppressions;
  int (*is_turned_off)() = __lsan_is_turned_off;

  LsanDefaults call() const {
    const auto text = [](const char* (*hook)()) { return hook != nullptr && hook() != nullptr ? hook() : ""; };
    return {text(options), text(suppressions)};
  }
};

/// Empty if the file has not that many.
template <class T>
os::Vector<T> read_array(const os::File& file, std::size_t offset, std::size_t count) {
  constexpr std::size_t largest = 1 << 30;
  os::Vector<T> items;
  if (count > largest / sizeof(T) || !items.resize(count) ||
      os::call(SYS_pread64, file.descriptor(), items.data(), count * sizeof(T), offset) !=
          static_cast<long>(count * sizeof(T))) {
    items.clear();
  }
  return items;
}

/// Calls `visit` with the name and address of each function in the program's symbol table.
void for_each_function(auto&& visit) {
  if (os::read_link_in_proc("thread-self/exe").view() != process.executable) return;
  const os::File file = os::open_in_proc("thread-self/exe");
  const auto header = read_array<Elf64_Ehdr>(file, 0, 1);
  if (header.empty()) return;
  const auto sections = read_array<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB || table.sh_link >= sections.size()) continue;
    auto names = read_array<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    if (!names.push_back('\0')) continue;
    for (const Elf64_Sym& symbol : read_array<Elf64_Sym>(file, table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size())
        continue;
      visit(std::string_view(&names[symbol.st_name]), glibc::first_image()->l_addr + symbol.st_value);
    }
  }
}

const Hooks& all_hooks() {
  static constinit os::Immortal<std::optional<Hooks>> found;
  if (found->has_value()) return **found;
  Hooks& hooks = found->emplace();
  for_each_function([&](std::string_view name, os::Address address) {
    if (name == "__lsan_default_options") hooks.options = os::pointer_to<const char*()>(address);
    if (name == "__lsan_default_suppressions") hooks.suppressions = os::pointer_to<const char*()>(address);
    if (name == "__lsan_is_turned_off") hooks.is_turned_off = os::pointer_to<int()>(address);
  });
  return hooks;
}

}  // namespace

LsanDefaults exported_lsan_defaults() {
  return process.unchecked || process.is_attached() ? LsanDefaults{} : Hooks{}.call();
}

LsanDefaults all_lsan_defaults() { return all_hooks().call(); }

bool program_turned_leak_checks_off(bool at_exit) {
  const Hooks& hooks = all_hooks();
  const os::Text text = lsan_options_over(hooks.call().options);
  return (hooks.is_turned_off != nullptr && hooks.is_turned_off() != 0) ||
         options::lsan_switch(text, "detect_leaks") == false ||
         (at_exit && options::lsan_switch(text, "leak_check_at_exit") == false);
}

os::Text lsan_options_over(std::string_view defaults) {
  const options::LsanReader reader{process.directory, process.executable, static_cast<std::uint32_t>(process.pid)};
  // Its files are read once, at the start. By the end they may be gone, or out of reach.
  static constinit std::optional<std::string_view> own;
  if (!own) own = keep_text(options::with_lsan_includes(variable_at_start(options::lsan_variable), reader));
  return {options::with_lsan_includes(defaults, reader), defaults.empty() || own->empty() ? "" : ":", *own};
}

}  // namespace bt::runtime
