#pragma once

#include <memory>
#include <span>

#include "symbols/cursor.hpp"

namespace bt::symbols {

enum class Compression { none, zlib, zstd, xz };

/// Decompresses a stream piece by piece, so that a reader pays only for as much as it needs.
class Inflater {
 public:
  /// `packed` must outlive the inflater. Null for Compression::none.
  static std::unique_ptr<Inflater> create(Compression compression, Bytes packed);

  Inflater() = default;
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  virtual ~Inflater() = default;

  /// Writes the next bytes and returns their number, which is 0 only at the end. Throws Error on corrupt data.
  virtual std::size_t read(std::span<char> out) = 0;
};

}  // namespace bt::symbols
