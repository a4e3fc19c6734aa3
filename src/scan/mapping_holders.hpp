#pragma once

#include <algorithm>

#include "os/hash_map.hpp"
#include "scan/forest.hpp"
#include "scan/program_mappings.hpp"

namespace bt::scan {

struct Root;

/// Notes the first pointer that a scan meets into each of the program's mappings. They are all roots whatever holds
/// them, so this changes nothing for the blocks.
class MappingHolders {
 public:
  using Piece = ProgramMappings::Piece;

  struct Pointer {
    const Root* root;  ///< That it lies in, or else
    Forest::Node node;
    os::Address where;
  };

  /// It notes none, unless it is given mappings.
  MappingHolders(const ProgramMappings* mappings, track::SiteId first_site) {
    if (mappings == nullptr) return;
    mappings->for_each([&](const Piece& piece) {
      if (piece.site >= first_site) pieces_.push_back(piece);
    });
    if (!pieces_.empty()) span_ = {pieces_.back().range.begin, pieces_[0].range.end};
  }

  /// Null while blocks are read.
  void set_root(const Root* root) { root_ = root; }
  void stop() { span_ = {}; }

  [[gnu::always_inline]] void note(os::Address value, Forest::Node node, os::Address where) {
    if (value - span_.begin < span_.size() && !last_held_.contains(value)) [[unlikely]]
      note_slowly(value, node, where);
  }

  std::span<const Piece> pieces() const { return pieces_; }
  const Pointer* first_pointer_to(const Piece& piece) {
    return pointers_.find(static_cast<std::uint64_t>(piece.family));
  }

 private:
  const Piece* piece_at(os::Address address) const {
    const Piece* found =
        std::ranges::partition_point(pieces_, [&](const Piece& piece) { return piece.range.begin > address; });
    return found != pieces_.end() && found->range.contains(address) ? found : nullptr;
  }

  [[gnu::noinline]] void note_slowly(os::Address value, Forest::Node node, os::Address where) {
    const Piece* const piece = piece_at(value);
    if (piece == nullptr) return;
    if (first_pointer_to(*piece) == nullptr) {
      if (const Piece* const from = piece_at(where); from != nullptr && from->family == piece->family) return;
      pointers_.insert(static_cast<std::uint64_t>(piece->family), {root_, node, where});
    }
    last_held_ = piece->range;
  }

  os::Range span_;
  os::Range last_held_;
  const Root* root_ = nullptr;
  os::Vector<Piece> pieces_;  ///< From the highest down.
  os::HashMap<Pointer> pointers_;
};

}  // namespace bt::scan
