// The indexer asks the questions that a single lookup asks, and steps to the next address at which an answer changes.
// So the two agree even where functions, units or symbols overlap.
#include "symbols/index/indexer.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <unordered_map>

#include "symbols/debug_info.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/index/writer.hpp"
#include "symbols/macho_file.hpp"

namespace bt::symbols::index {
namespace {

class Indexer {
 public:
  Indexer(DebugInfo& info, Problems& problems)
      : info_(info),
        problems_(problems),
        origin_(info.build().origin()),
        functions_(info.symbols(SymbolKind::function, problems)) {}

  /// The index calls the file `name`.
  std::string run(const std::string& name) {
    Address next = origin_;
    for (const Range covered : add_units()) {
      add_symbols(SymbolKind::function, {next, covered.low});
      next = covered.high;
    }
    add_symbols(SymbolKind::function, {next, no_address});
    add_symbols(SymbolKind::variable, {origin_, no_address});

    Build build = info_.build();
    build.path = name;
    if (!problems_.empty()) build.detail = std::min(build.detail, Detail::some_lines);
    return writer_.finish(build, one_line(problems_));
  }

 private:
  /// What has been written for the function that the walk is in.
  struct Function {
    std::tuple<const dwarf::InlineTree*, Address, const Symbol*> key;
    std::vector<std::optional<ScopeRef>> scopes;  ///< By node.
  };

  /// Returns the addresses that DWARF has answered for, in order. The symbols answer for the rest.
  std::vector<Range> add_units() {
    dwarf::Reader* dwarf = info_.dwarf();
    if (!dwarf) return {};
    std::map<std::uint64_t, std::vector<Range>> units;
    try {
      units = dwarf->ranges_by_unit();
    } catch (const Error& error) {
      info_.note_broken_dwarf(error, problems_);
    }

    std::optional<Error> fault = dwarf->fault();
    if (fault) info_.note_broken_unit(*fault, problems_);
    for (const auto& [offset, ranges] : units) {
      try {
        add_unit(offset, ranges);
      } catch (const Error& error) {
        info_.note_broken_unit(fault.emplace(error), problems_);
      }
    }
    if (fault && covered_.empty()) info_.note_broken_dwarf(*fault, problems_);
    std::ranges::sort(covered_, {}, &Range::low);
    return std::move(covered_);
  }

  void add_unit(std::uint64_t offset, const std::vector<Range>& ranges) {
    dwarf::Unit unit = info_.dwarf()->read_unit(offset);
    DebugInfo::note_missing_parts(unit, problems_);
    function_ = {};
    files_.clear();
    names_.clear();
    for (const Range range : ranges) {
      for (Address address = range.low, until = 0; address < range.high; address = until) {
        until = range.high;
        const Symbol* symbol = functions_.find(address, until);
        const dwarf::Scope scope = unit.scope_at(address, until);
        add_lines(unit, scope, symbol, {address, until});
      }
    }
  }

  /// `range` has one scope and one symbol.
  void add_lines(dwarf::Unit& unit, const dwarf::Scope& scope, const Symbol* symbol, Range range) {
    for (Address address = range.low, until = 0; address < range.high; address = until) {
      until = range.high;
      const auto place_by = [&](LineRule rule) {
        const dwarf::Position position = unit.lines().find(address, rule, scope.start, until);
        return scope.tree || position.line != 0 ? place_of(unit, position) : Place{};
      };
      const Place place = place_by(LineRule::llvm);
      const Place atos_place = info_.build().format == Format::macho ? place_by(LineRule::atos) : place;
      if (!scope.tree && place.line == 0 && atos_place.line == 0) continue;
      writer_.add_row(SymbolKind::function,
                      {rebased({address, until}), scope_of(unit, scope, symbol), place, atos_place});
      if (covered_.empty() || covered_.back().high != address) covered_.push_back({address, address});
      covered_.back().high = until;
    }
  }

  void add_symbols(SymbolKind kind, Range range) {
    const SymbolTable& table = info_.symbols(kind, problems_);
    for (Address address = range.low, until = 0; address < range.high; address = until) {
      until = range.high;
      const Symbol* symbol = table.find(address, until);
      if (!symbol) continue;
      const Scope scope{.name = writer_.add_name(Name::of(*symbol)),
                        .start = symbol->range.low - origin_,
                        .size = kind == SymbolKind::variable ? symbol->range.high - symbol->range.low : 0};
      writer_.add_row(kind, {rebased({address, until}), writer_.add_scope(scope)});
    }
  }

  ScopeRef scope_of(dwarf::Unit& unit, const dwarf::Scope& scope, const Symbol* symbol) {
    if (const std::tuple key(scope.tree, scope.start, symbol); function_.scopes.empty() || key != function_.key) {
      const Name name = scope.tree ? info_.name_of(scope.tree->nodes[0].die) : Name{};
      const Address start = scope.tree ? scope.start : symbol ? symbol->range.low : origin_;
      function_.key = key;
      function_.scopes.assign(scope.tree ? scope.tree->nodes.size() : 1, std::nullopt);
      function_.scopes[0] =
          writer_.add_scope({.name = writer_.add_name(name.improved_by(symbol)), .start = start - origin_});
    }
    return scope_of_node(unit, scope.tree, scope.node);
  }

  ScopeRef scope_of_node(dwarf::Unit& unit, const dwarf::InlineTree* tree, std::uint32_t number) {
    std::optional<ScopeRef>& known = function_.scopes[number];
    if (!known) {
      const dwarf::InlineTree::Node& node = tree->nodes[number];
      known = writer_.add_scope({.name = name_of_call(node.die),
                                 .caller = scope_of_node(unit, tree, node.caller),
                                 .call_site = place_of(unit, node.call_site)});
    }
    return *known;
  }

  NameRef name_of_call(Dwarf_Die call) {
    const void* callee = info_.dwarf()->names().origin_of(call).value_or(call).addr;
    if (const auto known = names_.find(callee); known != names_.end()) return known->second;
    return names_[callee] = writer_.add_name(info_.name_of(call));
  }

  Place place_of(dwarf::Unit& unit, dwarf::Position position) {
    const auto [file, is_new] = files_.try_emplace(position.file);
    if (is_new) file->second = writer_.add_file(unit.lines().path(position.file));
    return {file->second, position.line, position.column, position.discriminator};
  }

  Range rebased(Range range) const { return {range.low - origin_, range.high - origin_}; }

  DebugInfo& info_;
  Problems& problems_;
  Address origin_;
  const SymbolTable& functions_;
  Writer writer_;
  std::vector<Range> covered_;

  // Of the unit that the walk is in.
  Function function_;
  std::unordered_map<std::uint32_t, FileRef> files_;
  std::unordered_map<const void*, NameRef> names_;
};

}  // namespace

std::string make_index(const Module& module, const Places& places, IfBroken if_broken) {
  Problems problems;
  const std::unique_ptr<DebugInfo> info = DebugInfo::open(module, places, problems);
  if (!info) throw Error(problems.empty() ? module.path + ": No such file or directory" : one_line(problems));

  // A file that is overwritten in place changes under its mapping, and half of the names could be the next build's.
  std::error_code ignored;
  const auto written_at = [&] { return std::filesystem::last_write_time(info->build().path, ignored); };
  const auto before = written_at();
  std::string bytes = Indexer(*info, problems).run(std::filesystem::absolute(info->build().path).lexically_normal());
  if (written_at() != before) throw Error(info->build().path + " changed while it was being read");
  if (info->is_broken() && if_broken == IfBroken::refuse) throw Error(one_line(problems));
  return bytes;
}

std::string make_index_alone(const Build& build, const std::string& name) try {
  Problems problems;
  ModuleFiles files;
  if (build.format == Format::elf) {
    auto file = std::make_unique<ElfFile>(build.path);
    if (file->has_dwarf() && (file->supplement_link() || file->has_section(".debug_sup"))) {
      note(problems, name + " lacks the names that dwz moved to a shared file");
    }
    files.binary = std::move(file);
  } else {
    for (auto& slice : MachOFile::open_slices(build.path)) {
      if (slice->build_id() == build.id) files.binary = std::move(slice);
    }
  }
  if (!files.binary) throw Error(name + " changed while it was being read");
  DebugInfo info(std::move(files), !problems.empty(), problems);
  std::string bytes = Indexer(info, problems).run(name);
  if (info.is_broken()) throw Error(one_line(problems));
  return bytes;
} catch (const Error& error) {
  throw Error(with_name(error.what(), build.path, name));
}

std::string with_name(std::string message, const std::string& path, const std::string& name) {
  for (std::size_t at = 0; (at = message.find(path, at)) != std::string::npos; at += name.size()) {
    message.replace(at, path.size(), name);
  }
  return message;
}

}  // namespace bt::symbols::index
