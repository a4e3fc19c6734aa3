#pragma once

#include <optional>

#include "heap/entry.hpp"
#include "os/mutex.hpp"
#include "os/vector.hpp"

namespace bt::scan {

/// What the program has mapped itself, and where from. Any thread may change it, and a scan reads it while all of them
/// are stopped.
class ProgramMappings {
 public:
  /// The pieces that were cut from one mapping, or laid over it, are held together: one pointer does for all.
  enum class Family : std::uint32_t { of_break };

  struct Piece {
    os::Range range;
    heap::SiteId site = heap::SiteId::none;
    Family family = Family::of_break;
  };

  constexpr ProgramMappings() = default;

  /// With no family, it joins that of a piece which it replaces, or else starts one.
  void add(os::Range range, heap::SiteId site, std::optional<Family> family = std::nullopt);
  /// Returns the piece that had its first address.
  std::optional<Piece> remove(os::Range range);
  /// To be called in a new child.
  void note_fork();

  bool was_ever_used() const { return ever_used_; }
  /// From the highest down.
  void for_each(auto&& visit) const {
    for (const Piece& piece : pieces_) {
      if (!piece.range.empty()) visit(piece);
    }
  }

 private:
  std::size_t first_below(os::Address end) const;
  std::optional<Piece> cut_out(os::Range range);
  void insert(const Piece& piece);

  os::Mutex mutex_;
  std::atomic<bool> is_changing_ = false;
  std::atomic<bool> ever_used_ = false;
  std::uint32_t families_ = 0;
  /// From the highest down, as the kernel hands addresses out. A piece that is gone leaves an empty one, which the next
  /// near it takes, so few have to move.
  os::Vector<Piece> pieces_;
  std::size_t empty_count_ = 0;
};

}  // namespace bt::scan
