#include "symbols/file_source.hpp"

#include <fmt/core.h>

#include <unordered_map>
#include <utility>

#include "symbols/demangle.hpp"
#include "symbols/dwarf/reader.hpp"
#include "symbols/module_files.hpp"

namespace bt::symbols {
namespace {

std::string readable_name(const Symbol& symbol, SymbolKind kind) {
  return demangle(symbol.name(), kind).value_or(std::string(without_clone_suffix(symbol.name())));
}

/// Answers from DWARF, and from the symbol tables where that is missing, broken or less helpful.
class FileSymbols final : public ModuleSymbols {
 public:
  FileSymbols(ModuleFiles files, Problems& problems) : files_(std::move(files)) {
    if (const ElfFile* file = files_.with_dwarf()) {
      try {
        dwarf_.emplace(file->dwarf_image(), files_.supplement ? files_.supplement->dwarf_image() : nullptr,
                       file->code_ranges());
      } catch (const Error& error) {
        note_broken_dwarf(error, problems);
      }
    }
    for (ElfFile* file : {files_.binary.get(), files_.debug.get(), files_.supplement.get()}) {
      if (file) file->close_descriptor();
    }
  }

  std::vector<InlineChain> find_code(std::span<const Address> addresses, Problems& problems) override {
    std::vector<InlineChain> chains;
    chains.reserve(addresses.size());
    for (const Address address : addresses) {
      InlineChain& chain = chains.emplace_back(chain_from_dwarf(address, problems));
      if (chain.empty() || !is_mangled(chain.back().linkage_name)) {
        if (!functions_) functions_ = read_symbols(SymbolKind::function, problems);
        if (const Symbol* symbol = functions_->find(address)) improve_with(*symbol, chain);
      }
    }
    return chains;
  }

  std::vector<std::optional<Variable>> find_data(std::span<const Address> addresses, Problems& problems) override {
    if (!variables_) variables_ = read_symbols(SymbolKind::variable, problems);
    std::vector<std::optional<Variable>> variables;
    for (const Address address : addresses) {
      std::optional<Variable>& variable = variables.emplace_back();
      if (const Symbol* symbol = variables_->find(address)) {
        variable = {readable_name(*symbol, SymbolKind::variable), symbol->range.low,
                    symbol->range.high - symbol->range.low};
      }
    }
    return variables;
  }

 private:
  void note_broken_dwarf(const Error& error, Problems& problems) const {
    note(problems, fmt::format("{} has broken debug information: {}", files_.with_dwarf()->path(), error.what()));
  }

  SymbolTable read_symbols(SymbolKind kind, Problems& problems) const {
    std::vector<Symbol> symbols;
    for (ElfFile* file : {files_.binary.get(), files_.debug.get()}) {
      try {
        if (file) file->collect_symbols(kind, symbols);
      } catch (const Error& error) {
        note(problems, fmt::format("{} has a broken symbol table: {}", file->path(), error.what()));
      }
    }
    return SymbolTable(symbols);
  }

  InlineChain chain_from_dwarf(Address address, Problems& problems) {
    if (!dwarf_) return {};
    try {
      InlineChain chain;
      for (const dwarf::Frame& frame : dwarf_->find(address, problems)) {
        Location& location = chain.emplace_back(
            Location{.file = std::string(frame.file), .line = frame.line, .column = frame.column, .inlined = true});
        if (frame.die) name_from_dwarf(*frame.die, location);
      }
      if (!chain.empty()) chain.back().inlined = false;
      return chain;
    } catch (const Error& error) {
      note_broken_dwarf(error, problems);
      return {};
    }
  }

  void name_from_dwarf(Dwarf_Die function, Location& location) {
    const std::string_view linkage_name = dwarf_->names().linkage_name(function);
    const auto [demangled, is_new] = demangled_.try_emplace(linkage_name);
    if (is_new) demangled->second = demangle(linkage_name, SymbolKind::function);
    location.function = demangled->second ? *demangled->second : dwarf_->names().qualified_name(function);
    if (location.function.empty()) location.function = linkage_name;
    location.linkage_name = linkage_name.empty() ? location.function : linkage_name;
  }

  /// A symbol speaks of the outermost function only.
  static void improve_with(const Symbol& symbol, InlineChain& chain) {
    Location& outermost = chain.empty() ? chain.emplace_back() : chain.back();
    const bool mangled = is_mangled(symbol.name());
    // A C library defines a function under a reserved name, and exports it under the one that people know.
    const bool is_public_alias = !mangled && symbol.global && outermost.function.starts_with('_');
    if (outermost.function.empty() || is_public_alias) {
      outermost.function = readable_name(symbol, SymbolKind::function);
    } else if (!mangled && symbol.name() != outermost.function) {
      return;
    }
    outermost.linkage_name = without_clone_suffix(symbol.name());
  }

  ModuleFiles files_;
  std::optional<dwarf::Reader> dwarf_;
  std::optional<SymbolTable> functions_;
  std::optional<SymbolTable> variables_;
  std::unordered_map<std::string_view, std::optional<std::string>> demangled_;
};

class FileSource final : public Source {
 public:
  explicit FileSource(std::vector<std::string> debug_dirs) : debug_dirs_(std::move(debug_dirs)) {}

  std::unique_ptr<ModuleSymbols> open(const Module& module, Problems& problems) override {
    ModuleFiles files = find_module_files(module, debug_dirs_, problems);
    if (!files.binary && !files.debug) return nullptr;
    return std::make_unique<FileSymbols>(std::move(files), problems);
  }

 private:
  std::vector<std::string> debug_dirs_;
};

}  // namespace

std::unique_ptr<Source> file_source(std::vector<std::string> debug_dirs) {
  debug_dirs.emplace_back(system_debug_dir);
  return std::make_unique<FileSource>(std::move(debug_dirs));
}

}  // namespace bt::symbols
