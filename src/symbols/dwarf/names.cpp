#include "symbols/dwarf/names.hpp"

#include <algorithm>
#include <utility>

namespace bt::symbols::dwarf {
namespace {

// In a corrupt file, references can go round in a circle.
constexpr int most_references = 16;
constexpr int most_qualifiers = 64;

/// A closure is a class with no name and a call operator, which is a template if the lambda is generic.
bool is_closure(Dwarf_Die& type) {
  bool callable = false;
  for_each_child(type, [&](Dwarf_Die& member) { callable |= text_of(member, DW_AT_name).starts_with("operator()"); });
  return callable;
}

/// Spelled as the demangler spells them, less its numbering.
std::string_view placeholder_for(Dwarf_Die& die) {
  const int tag = dwarf_tag(&die);
  if (tag == DW_TAG_namespace) return "(anonymous namespace)";
  if (is_class(tag)) return is_closure(die) ? "{lambda}" : "{unnamed type}";
  return {};
}

}  // namespace

std::optional<Dwarf_Die> Names::follow(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute reference;
  if (!dwarf_attr(&die, name, &reference)) return std::nullopt;
  // libdw 0.188 would look for these in the wrong file.
  if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8) return std::nullopt;
  if (reference.form == DW_FORM_ref_addr || reference.form == DW_FORM_ref_sig8) image_.whole(Section::info);
  Dwarf_Die target;
  return dwarf_formref_die(&reference, &target) ? std::optional(target) : std::nullopt;
}

std::optional<Dwarf_Die> Names::origin_of(Dwarf_Die& die) {
  for (const unsigned name : {DW_AT_abstract_origin, DW_AT_specification, DW_AT_signature}) {
    if (auto origin = follow(die, name)) return origin;
  }
  return std::nullopt;
}

std::string_view Names::linkage_name(Dwarf_Die function) {
  return inherited_text(function, {DW_AT_linkage_name, DW_AT_MIPS_linkage_name});
}

std::string_view Names::plain_name(Dwarf_Die function) { return inherited_text(function, {DW_AT_name}); }

std::string_view Names::inherited_text(Dwarf_Die entry, std::initializer_list<unsigned> names) {
  std::optional<Dwarf_Die> die = entry;
  for (int step = 0; die && step < most_references; ++step, die = origin_of(*die)) {
    for (const unsigned name : names) {
      if (const std::string_view text = text_of(*die, name); !text.empty()) return text;
    }
  }
  return {};
}

const std::vector<Dwarf_Die>& Names::branches_of(Dwarf_Die& parent) {
  if (const auto known = branches_.find(parent.addr); known != branches_.end()) return known->second;
  std::vector<Dwarf_Die> branches;
  for_each_child(parent, [&](Dwarf_Die& child) {
    if (dwarf_haschildren(&child) > 0) branches.push_back(child);
  });
  return branches_[parent.addr] = std::move(branches);
}

/// A DIE does not know its parent. But DIEs are stored in preorder, so the way down from the root is by address.
std::optional<Dwarf_Die> Names::scope_of(Dwarf_Die& die) {
  Dwarf_Die parent;
  if (!dwarf_diecu(&die, &parent, nullptr, nullptr)) throw_libdw_error();
  if (is_c(number_of(parent, DW_AT_language).value_or(0))) return std::nullopt;

  std::optional<Dwarf_Die> scope;
  while (true) {
    const std::vector<Dwarf_Die>& branches = branches_of(parent);
    const auto after = std::ranges::upper_bound(branches, die.addr, {}, &Dwarf_Die::addr);
    if (after == branches.begin() || std::prev(after)->addr == die.addr) return scope;
    parent = *std::prev(after);
    // The last branch before a childless DIE may be its elder sibling, and not its ancestor.
    Dwarf_Die sibling;
    if (dwarf_haschildren(&die) <= 0 && dwarf_siblingof(&parent, &sibling) == 0 && sibling.addr <= die.addr) {
      return scope;
    }
    const int tag = dwarf_tag(&parent);
    if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram || is_class(tag)) scope = parent;
  }
}

std::string_view Names::qualify(Dwarf_Die entry, int depth) {
  // The name is the first along the references; the scope is that of the last, which is the declaration.
  Dwarf_Die declaration = entry;
  std::string_view name = text_of(entry, DW_AT_name);
  for (int step = 0; step < most_references; ++step) {
    const std::optional<Dwarf_Die> origin = origin_of(declaration);
    if (!origin) break;
    declaration = *origin;
    if (name.empty()) name = text_of(declaration, DW_AT_name);
  }
  if (const auto known = qualified_.find(declaration.addr); known != qualified_.end()) return known->second;
  if (name.empty() && !dwarf_hasattr(&declaration, DW_AT_name)) name = placeholder_for(entry);
  if (name.empty() || depth > most_qualifiers) return {};

  std::string qualified;
  if (const auto scope = scope_of(declaration)) {
    qualified = qualify(*scope, depth + 1);
    if (qualified.empty()) return {};  // Half a name would pass for another function's.
    qualified += "::";
  }
  qualified += name;
  return qualified_.try_emplace(declaration.addr, std::move(qualified)).first->second;
}

}  // namespace bt::symbols::dwarf
