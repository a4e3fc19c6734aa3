#include "symbols/file_source.hpp"

#include <map>
#include <tuple>
#include <utility>

#include "symbols/debug_info.hpp"
#include "symbols/demangle.hpp"

namespace bt::symbols {
namespace {

/// Answers from DWARF, and from the symbol tables where that is missing, broken or less helpful.
class FileSymbols final : public ModuleSymbols {
 public:
  FileSymbols(std::unique_ptr<DebugInfo> info, LineRule rule)
      : info_(std::move(info)),
        origin_(info_->build().origin()),
        rule_(info_->build().format == Format::macho ? rule : LineRule::llvm) {}

  Detail detail() const override { return info_->build().detail; }

  std::vector<InlineChain> find_code(std::span<const Address> addresses, Problems& problems) override {
    std::vector<InlineChain> chains;
    chains.reserve(addresses.size());
    for (const Address address : addresses) chains.push_back(chain_at(virtual_address(address), problems));
    return chains;
  }

  std::vector<std::optional<Variable>> find_data(std::span<const Address> addresses, Problems& problems) override {
    std::vector<std::optional<Variable>> variables;
    for (const Address address : addresses) {
      std::optional<Variable>& variable = variables.emplace_back();
      if (const Symbol* symbol = info_->symbols(SymbolKind::variable, problems).find(virtual_address(address))) {
        variable = {Name::of(*symbol).spelled(SymbolKind::variable), symbol->range.low - origin_,
                    symbol->range.high - symbol->range.low};
      }
    }
    return variables;
  }

 private:
  Address virtual_address(Address address) const {
    return address > no_address - origin_ ? no_address : origin_ + address;
  }

  InlineChain chain_at(Address address, Problems& problems) {
    try {
      if (dwarf::Unit* unit = info_->dwarf() ? info_->dwarf()->unit_at(address) : nullptr) {
        if (InlineChain chain = chain_in(*unit, address, problems); !chain.empty()) return chain;
      } else if (info_->dwarf() && info_->dwarf()->fault()) {
        info_->note_broken_unit(*info_->dwarf()->fault(), problems);
      }
    } catch (const Error& error) {
      info_->note_broken_unit(error, problems);
    }
    const Symbol* symbol = symbol_at(address, problems);
    if (!symbol) return {};
    InlineChain chain{location_of(Name::of(*symbol))};
    chain[0].start = symbol->range.low - origin_;
    return chain;
  }

  InlineChain chain_in(dwarf::Unit& unit, Address address, Problems& problems) {
    DebugInfo::note_missing_parts(unit, problems);
    Address until = no_address;
    const dwarf::Scope scope = unit.scope_at(address, until);
    dwarf::Position position = unit.lines().find(address, rule_, scope.start, until);
    if (!scope.tree && position.line == 0) return {};

    InlineChain chain;
    const auto add = [&](const Name& name) -> Location& {
      Location& location = chain.emplace_back(location_of(name));
      location.file = unit.lines().path(position.file);
      location.line = position.line;
      location.column = position.column;
      location.discriminator = position.discriminator;
      return location;
    };
    for (std::uint32_t node = scope.node; node != 0; node = scope.tree->nodes[node].caller) {
      add(info_->name_of(scope.tree->nodes[node].die)).inlined = true;
      position = scope.tree->nodes[node].call_site;
    }

    const Name name = scope.tree ? info_->name_of(scope.tree->nodes[0].die) : Name{};
    const Symbol* symbol = is_mangled(name.linkage) ? nullptr : symbol_at(address, problems);
    const Address start = scope.tree ? scope.start : symbol ? symbol->range.low : origin_;
    add(name.improved_by(symbol)).start = start - origin_;
    return chain;
  }

  const Symbol* symbol_at(Address address, Problems& problems) {
    return info_->symbols(SymbolKind::function, problems).find(address);
  }

  const Location& location_of(const Name& name) {
    const auto [known, is_new] = spelled_.try_emplace({name.linkage, name.shown, name.scope_length});
    if (is_new) known->second = name.location();
    return known->second;
  }

  std::unique_ptr<DebugInfo> info_;
  Address origin_;
  LineRule rule_;
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, Location> spelled_;
};

class FileSource final : public Source {
 public:
  explicit FileSource(Places places) : places_(std::move(places)) {}

  std::unique_ptr<ModuleSymbols> open(const Module& module, Problems& problems) override {
    std::unique_ptr<DebugInfo> info = DebugInfo::open(module, places_, problems);
    return info ? file_symbols(std::move(info), module.line_rule) : nullptr;
  }

 private:
  Places places_;
};

}  // namespace

std::unique_ptr<ModuleSymbols> file_symbols(std::unique_ptr<DebugInfo> info, LineRule rule) {
  return std::make_unique<FileSymbols>(std::move(info), rule);
}

std::unique_ptr<Source> file_source(std::vector<std::string> debug_dirs) {
  return std::make_unique<FileSource>(Places{std::move(debug_dirs)});
}

}  // namespace bt::symbols
