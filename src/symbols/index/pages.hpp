#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "symbols/index/format.hpp"

namespace bt::symbols::index {

/// The bytes of an index, handed out only once their page's checksum has passed. Safe across threads. Throws Error
/// with the bare cause.
class Pages {
 public:
  /// `bytes` must outlive this.
  explicit Pages(Bytes bytes);

  std::size_t size_of(Part part) const { return parts_[static_cast<std::size_t>(part)].size(); }

  Bytes read(Part part, std::uint64_t offset, std::uint64_t size) const;
  /// Enough for the numbers of any record.
  Bytes read_record(Part part, std::uint64_t offset) const;

  void check_all() const { check(body_); }

 private:
  void check(Bytes bytes) const;

  Bytes body_;
  Bytes checksums_;
  std::array<Bytes, part_count> parts_;
  mutable std::vector<std::atomic<bool>>
      checked_;  ///< Relaxed: the bytes never change, and a page may be checked twice.
};

}  // namespace bt::symbols::index
