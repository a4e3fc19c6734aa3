#include "scan/program_mappings.hpp"

#include <memory>

namespace bt::scan {

std::size_t ProgramMappings::first_below(os::Address end) const {
  const Piece* found =
      std::ranges::partition_point(pieces_, [&](const Piece& piece) { return piece.range.begin >= end; });
  return static_cast<std::size_t>(found - pieces_.data());
}

/// No other piece, empty or not, begins inside it.
void ProgramMappings::insert(const Piece& piece) {
  const std::size_t at = first_below(piece.range.end);
  if (at > 0 && pieces_[at - 1].range.empty()) {
    pieces_[at - 1] = piece;
    --empty_count_;
    return;
  }
  std::size_t vacant = at;
  while (vacant < pieces_.size() && !pieces_[vacant].range.empty()) ++vacant;
  if (vacant < pieces_.size()) {
    --empty_count_;
  } else if (!pieces_.push_back({})) {
    return;
  }
  std::move_backward(&pieces_[at], &pieces_[vacant], &pieces_[vacant] + 1);
  pieces_[at] = piece;
}

/// Leaves the empty pieces that were inside `range` at its end, where they are in order whatever fills it.
std::optional<ProgramMappings::Piece> ProgramMappings::cut_out(os::Range range) {
  std::optional<Piece> first;
  Piece above;
  for (std::size_t i = first_below(range.end); i < pieces_.size(); ++i) {
    Piece& piece = pieces_[i];
    if (piece.range.begin < range.begin && piece.range.end <= range.begin) break;
    if (piece.range.contains(range.begin)) first = piece;
    if (piece.range.end > range.end) above = {{range.end, piece.range.end}, piece.site, piece.family};
    if (piece.range.begin < range.begin) {
      piece.range.end = range.begin;
    } else {
      empty_count_ += piece.range.empty() ? 0U : 1U;
      piece.range = {range.end, range.end};
    }
  }
  if (2 * empty_count_ > pieces_.size() + 64 || !above.range.empty()) {
    const Piece* kept = std::remove_if(pieces_.begin(), pieces_.end(), [](const Piece& p) { return p.range.empty(); });
    pieces_.resize(static_cast<std::size_t>(kept - pieces_.begin()));
    empty_count_ = 0;
  }
  if (!above.range.empty()) insert(above);
  return first;
}

void ProgramMappings::add(os::Range range, heap::SiteId site, std::optional<Family> family) {
  if (range.empty()) return;
  const os::Lock lock(mutex_);
  is_changing_ = ever_used_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const std::optional<Piece> replaced = cut_out(range);
  if (!family) family = replaced ? replaced->family : Family{++families_};
  if (site != heap::SiteId::none) insert({range, site, *family});
  is_changing_ = false;
}

std::optional<ProgramMappings::Piece> ProgramMappings::remove(os::Range range) {
  if (!ever_used_ || range.empty()) return std::nullopt;
  const os::Lock lock(mutex_);
  is_changing_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const std::optional<Piece> first = cut_out(range);
  is_changing_ = false;
  return first;
}

void ProgramMappings::note_fork() {
  // Another thread was changing the list, so it is not even fit to be destroyed.
  if (!is_changing_.exchange(false)) return;
  std::construct_at(&pieces_);
  empty_count_ = 0;
}

}  // namespace bt::scan
