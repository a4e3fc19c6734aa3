// Small steps through libdw's tree of debugging information entries (DIEs).
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbols/range_map.hpp"

namespace bt::symbols::dwarf {

[[noreturn]] inline void throw_libdw_error() { throw Error(dwarf_errmsg(-1)); }

// These two read the DIE's own attributes. libdw's helpers that follow references could enter a unit that is not
// inflated yet.

inline std::string_view text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_attr(&die, name, &attribute) ? dwarf_formstring(&attribute) : nullptr;
  return text ? text : "";
}

inline std::optional<std::uint64_t> number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (!dwarf_attr(&die, name, &attribute) || dwarf_formudata(&attribute, &number) != 0) return std::nullopt;
  return number;
}

inline bool is_class(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
         tag == DW_TAG_enumeration_type || tag == DW_TAG_interface_type;
}

inline bool is_c(std::uint64_t language) {
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
}

inline bool is_cpp(std::uint64_t language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
         language == DW_LANG_C_plus_plus_14;
}

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  int status = dwarf_child(&parent, &child);
  for (; status == 0; status = dwarf_siblingof(&child, &child)) visit(child);
  if (status < 0) throw_libdw_error();
}

/// Visits the DIE's ranges that the linker kept.
template <class Visit>
void for_each_range(Dwarf_Die& die, const CodeRanges& code, Visit visit) {
  // Most DIEs are declarations, and this tells without decoding them.
  if (!dwarf_hasattr(&die, DW_AT_low_pc) && !dwarf_hasattr(&die, DW_AT_ranges)) return;
  Dwarf_Addr base = 0;
  Range range;
  std::ptrdiff_t next = 0;
  while ((next = dwarf_ranges(&die, next, &base, &range.low, &range.high)) > 0) {
    if (code.is_live(range)) visit(range);
  }
  if (next < 0) throw_libdw_error();
}

}  // namespace bt::symbols::dwarf
