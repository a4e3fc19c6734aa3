#include "symbols/debug_info.hpp"

#include <fmt/core.h>

#include <utility>

#include "symbols/demangle.hpp"
#include "symbols/swift.hpp"

namespace bt::symbols {

std::unique_ptr<DebugInfo> DebugInfo::open(const Module& module, Places places, Problems& problems) {
  if (module.format == Format::elf) places.debug_dirs.emplace_back(system_debug_dir);
  Problems met;
  ModuleFiles files = (module.format == Format::elf ? find_elf_files : find_macho_files)(module, places, met);
  for (const std::string& problem : met) note(problems, problem);
  if (!files.binary && !files.debug) return nullptr;
  return std::make_unique<DebugInfo>(std::move(files), !met.empty(), problems);
}

DebugInfo::DebugInfo(ModuleFiles files, bool incomplete, Problems& problems) : files_(std::move(files)) {
  const bool debug_is_better =
      !files_.binary || (files_.debug && files_.debug->build().detail > files_.binary->build().detail);
  const ObjectFile& best = debug_is_better ? *files_.debug : *files_.binary;
  build_ = best.build();
  if (best.has_dwarf()) {
    if (incomplete) build_.detail = Detail::some_lines;
    try {
      dwarf_.emplace(best.dwarf_image(), files_.supplement ? files_.supplement->dwarf_image() : nullptr,
                     best.code_ranges(), files_.split_directories);
      dwarf_size_ = best.dwarf_size();
    } catch (const Error& error) {
      build_.detail = Detail::symbols;
      note_broken_dwarf(error, problems);
    }
  }
  for (ObjectFile* file : {files_.binary.get(), files_.debug.get(), files_.supplement.get()}) {
    if (file) file->close_descriptor();
  }
}

const SymbolTable& DebugInfo::symbols(SymbolKind kind, Problems& problems) {
  std::optional<SymbolTable>& table = kind == SymbolKind::function ? functions_ : variables_;
  if (table) return *table;
  std::vector<Symbol> symbols;
  for (ObjectFile* file : {files_.binary.get(), files_.debug.get()}) {
    try {
      if (file) file->collect_symbols(kind, symbols);
    } catch (const Error& error) {
      broken_ = true;
      note(problems, fmt::format("{} has a broken symbol table: {}", file->path(), error.what()));
    }
  }
  return table.emplace(symbols);
}

Name DebugInfo::name_of(Dwarf_Die function) {
  dwarf::Names& names = dwarf_->names();
  const std::string_view linkage = names.linkage_name(function);
  if (is_mangled(linkage)) {
    const auto [demangles, is_new] = demangles_.try_emplace(linkage);
    if (is_new) demangles->second = demangle(linkage, SymbolKind::function).has_value();
    return {linkage, demangles->second ? std::string_view() : names.qualified_name(function)};
  }
  const std::string_view plain = names.plain_name(function);
  if (is_swift(linkage) && !plain.empty()) {
    const std::string_view qualified = names.qualified_name(function);
    return {linkage, qualified.empty() ? plain : qualified};
  }
  // A C function with an assembler name.
  if (!linkage.empty()) return {linkage, plain};

  const std::string_view qualified = names.qualified_name(function);
  const std::size_t scope_length = qualified.ends_with(plain) && !plain.empty() ? qualified.size() - plain.size() : 0;
  return {.shown = qualified, .scope_length = static_cast<std::uint32_t>(scope_length)};
}

void DebugInfo::note_broken_dwarf(const Error& error, Problems& problems) {
  broken_ = true;
  note_broken_unit(error, problems);
}

void DebugInfo::note_broken_unit(const Error& error, Problems& problems) const {
  note(problems, fmt::format("{} has broken debug information: {}", build_.path, error.what()));
}

void DebugInfo::note_missing_parts(const dwarf::Unit& unit, Problems& problems) {
  if (const std::string& split = unit.missing_split_file(); !split.empty()) {
    note(problems, split + " is missing, unreadable or from another build, so inlined functions are not shown");
  }
}

}  // namespace bt::symbols
