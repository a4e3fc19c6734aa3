#include "symbols/dwarf/unit.hpp"

#include <utility>

namespace bt::symbols::dwarf {
namespace {

void check_nesting(int depth) {
  if (depth > 500) throw Error("scopes nest more than 500 deep");
}

bool is_block(int tag) { return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block; }

Position call_site_of(Dwarf_Die& call) {
  return {.file = static_cast<std::uint32_t>(number_of(call, DW_AT_call_file).value_or(Position::no_file)),
          .line = static_cast<std::uint32_t>(number_of(call, DW_AT_call_line).value_or(0)),
          .column = static_cast<std::uint32_t>(number_of(call, DW_AT_call_column).value_or(0))};
}

}  // namespace

Unit::Unit(Image& image, Dwarf_Die root, const CodeRanges& code, SplitUnits& split_units) : code_(code) {
  if (const auto table = number_of(root, DW_AT_stmt_list)) {
    lines_ = LineTable(image, *table, text_of(root, DW_AT_comp_dir), code);
  }

  if (is_skeleton(root)) {
    const std::optional<Dwarf_Die> split = split_units.find(root);
    if (!split) missing_split_file_ = split_file_of(root);
    root = split.value_or(root);
  }

  // Classes are the bulk of a C++ unit, and hold only declarations, unless they are local to a function.
  Ranges ranges;
  collect_functions(root, !is_cpp(number_of(root, DW_AT_language).value_or(0)), 0, ranges);
  function_ranges_ = RangeMap<std::uint32_t>(std::move(ranges));
}

void Unit::collect_functions(Dwarf_Die& parent, bool enter_classes, int depth, Ranges& ranges) {
  check_nesting(depth);
  for_each_child(parent, [&](Dwarf_Die& die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      const std::size_t before = ranges.size();
      const auto index = static_cast<std::uint32_t>(functions_.size());
      for_each_range(die, code_, [&](Range range) { ranges.push_back({range, index}); });
      if (ranges.size() > before) functions_.push_back({die});
      collect_functions(die, true, depth + 1, ranges);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_module || is_block(tag) || (enter_classes && is_class(tag))) {
      collect_functions(die, enter_classes, depth + 1, ranges);
    }
  });
}

Scope Unit::scope_at(Address address, Address& until) {
  const auto* function = function_ranges_.find_until(address, until);
  if (!function) return {};
  const InlineTree& tree = inline_tree(function->value);
  const auto* call = tree.calls.find_until(address, until, std::greater<>());
  return {&tree, call ? call->value : 0, function->range.low};
}

const InlineTree& Unit::inline_tree(std::uint32_t function) {
  auto& [die, known] = functions_[function];
  if (!known) {
    InlineTree tree{.nodes = {{die}}};
    Ranges ranges;
    collect_calls(die, 0, 0, tree, ranges);
    tree.calls = RangeMap<std::uint32_t>(std::move(ranges));
    known = std::move(tree);
  }
  return *known;
}

void Unit::collect_calls(Dwarf_Die& parent, std::uint32_t caller, int depth, InlineTree& tree, Ranges& ranges) const {
  check_nesting(depth);
  for_each_child(parent, [&](Dwarf_Die& die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_inlined_subroutine) {
      const auto index = static_cast<std::uint32_t>(tree.nodes.size());
      tree.nodes.push_back({die, caller, call_site_of(die)});
      for_each_range(die, code_, [&](Range range) { ranges.push_back({range, index}); });
      collect_calls(die, index, depth + 1, tree, ranges);
    } else if (is_block(tag)) {
      collect_calls(die, caller, depth + 1, tree, ranges);
    }
  });
}

}  // namespace bt::symbols::dwarf
