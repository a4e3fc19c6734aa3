#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/dwarf/die.hpp"
#include "symbols/dwarf/line_table.hpp"
#include "symbols/dwarf/split_units.hpp"

namespace bt::symbols::dwarf {

/// A function and the calls that were inlined into it.
struct InlineTree {
  struct Node {
    Dwarf_Die die;
    std::uint32_t caller = 0;
    Position call_site;
  };

  std::vector<Node> nodes;        ///< In preorder. The first is the function itself.
  RangeMap<std::uint32_t> calls;  ///< The code of every other node. The highest index at an address is the innermost.
};

/// The innermost function or inlined call at an address.
struct Scope {
  const InlineTree* tree = nullptr;  ///< Null outside every function. Valid as long as the unit.
  std::uint32_t node = 0;
  Address start = no_address;  ///< Of the function's range that holds the address.
};

/// One compilation unit: its lines and where its functions are. Everything here throws Error.
class Unit {
 public:
  Unit(Image& image, Dwarf_Die root, const CodeRanges& code, SplitUnits& split_units);

  LineTable& lines() { return lines_; }

  /// A function's tree is read when it is first needed. `until` is as for RangeMap.
  Scope scope_at(Address address, Address& until);

  /// The .dwo file that should have the unit's functions, if it is missing or from another build. Otherwise empty.
  const std::string& missing_split_file() const { return missing_split_file_; }

 private:
  using Ranges = std::vector<RangeMap<std::uint32_t>::Entry>;

  struct Function {
    Dwarf_Die die;
    std::optional<InlineTree> tree;
  };

  const InlineTree& inline_tree(std::uint32_t function);
  void collect_functions(Dwarf_Die& parent, bool enter_classes, int depth, Ranges& ranges);
  void collect_calls(Dwarf_Die& parent, std::uint32_t caller, int depth, InlineTree& tree, Ranges& ranges) const;

  const CodeRanges& code_;
  LineTable lines_;
  std::vector<Function> functions_;
  RangeMap<std::uint32_t> function_ranges_;
  std::string missing_split_file_;
};

}  // namespace bt::symbols::dwarf
