#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/dwarf/die.hpp"
#include "symbols/dwarf/image.hpp"

namespace bt::symbols::dwarf {

/// Finds what functions are called. The DIE that has a function's code seldom has its name: that is on the abstract
/// instance or the declaration, which LTO puts in another unit and dwz in another file.
class Names {
 public:
  explicit Names(Image& image) : image_(image) {}

  /// Empty for most C functions, and for gcc's C++ functions that are local to a file. Valid as long as the image.
  std::string_view linkage_name(Dwarf_Die function);

  /// The name in the source, by itself. Valid as long as the image.
  std::string_view plain_name(Dwarf_Die function);

  /// What `die` is an instance or the definition of. Entries with one origin have one name.
  std::optional<Dwarf_Die> origin_of(Dwarf_Die& die);

  /// The name in the source, after its namespaces, classes and enclosing functions: `shop::Cart::add`,
  /// `(anonymous namespace)::grow`, `main::{lambda}::operator()`. Empty if a part cannot be read.
  /// Valid as long as this object.
  std::string_view qualified_name(Dwarf_Die function) { return qualify(function, 0); }

 private:
  std::optional<Dwarf_Die> follow(Dwarf_Die& die, unsigned name);
  std::string_view inherited_text(Dwarf_Die entry, std::initializer_list<unsigned> names);
  std::optional<Dwarf_Die> scope_of(Dwarf_Die& die);
  const std::vector<Dwarf_Die>& branches_of(Dwarf_Die& parent);
  std::string_view qualify(Dwarf_Die entry, int depth);

  Image& image_;
  std::unordered_map<const void*, std::string> qualified_;            ///< By the DIE's address.
  std::unordered_map<const void*, std::vector<Dwarf_Die>> branches_;  ///< The children that have children.
};

}  // namespace bt::symbols::dwarf
