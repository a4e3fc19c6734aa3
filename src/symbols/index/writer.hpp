#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/index/format.hpp"
#include "symbols/name.hpp"

namespace bt::symbols::index {

/// Encodes an index as its rows arrive. Throws Error once a part would pass 4 GiB.
class Writer {
 public:
  Writer() { add_file({}); }

  // Equal files, and equal names, are stored once.
  FileRef add_file(std::string_view path);
  NameRef add_name(const Name& name);

  ScopeRef add_scope(const Scope& scope);

  /// Rows of one kind must not overlap. They may come in any order, but take least room in that of their addresses.
  void add_row(SymbolKind kind, const Row& row);

  /// `warning` says what the debug files lacked. Call it once.
  std::string finish(const Build& build, std::string_view warning);

 private:
  using OffsetsByHash = std::unordered_multimap<std::size_t, std::uint32_t>;

  std::string& part(Part which) { return parts_[static_cast<std::size_t>(which)]; }
  std::uint32_t end_of(Part which);
  std::uint32_t intern(Part which, OffsetsByHash& known);
  void encode_pending_row();

  std::array<std::string, part_count> parts_;
  std::string record_;  ///< What `intern` is about to store.
  OffsetsByHash files_;
  OffsetsByHash names_;
  std::array<std::vector<Block>, 2> blocks_;  ///< By SymbolKind.

  std::optional<Row> pending_;  ///< Held back, since the next row may only extend it.
  SymbolKind kind_ = SymbolKind::function;
  Row previous_;
  std::size_t room_in_block_ = 0;
};

}  // namespace bt::symbols::index
