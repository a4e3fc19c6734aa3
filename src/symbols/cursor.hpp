#pragma once

#include <cstdint>
#include <string_view>

#include "symbols/source.hpp"

namespace bt::symbols {

/// A stretch of a file.
using Bytes = std::string_view;

/// Reads little-endian DWARF values, and throws Error rather than read past the end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes, std::size_t offset_size = 4) : rest_(bytes), offset_size_(offset_size) {}

  bool at_end() const { return rest_.empty(); }
  std::size_t remaining() const { return rest_.size(); }

  Bytes take(std::uint64_t size) {
    if (size > rest_.size()) throw Error("a record runs past the end of its section");
    const Bytes taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    take(size).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1).front()); }

  /// An offset into a section: 4 or 8 bytes, as the enclosing record says.
  std::uint64_t offset() { return fixed(offset_size_); }

  std::uint64_t uleb() { return leb(false); }
  std::int64_t sleb() { return static_cast<std::int64_t>(leb(true)); }

  /// A string that ends in a zero byte.
  std::string_view string() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  /// Bytes after their count.
  Bytes counted() { return take(uleb()); }

  /// The length that opens a unit or a table, which also says whether its offsets have 32 or 64 bits.
  std::uint64_t initial_length() {
    const std::uint64_t length = fixed(4);
    offset_size_ = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? fixed(8) : length;
  }

  /// Takes the next `size` bytes, to be read by themselves.
  Cursor part(std::uint64_t size) { return Cursor(take(size), offset_size_); }

 private:
  std::uint64_t leb(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const std::uint8_t next = byte();
      value |= std::uint64_t{next & 0x7fU} << shift;
      shift += 7;
      if (next & 0x80) continue;
      return is_signed && (next & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    throw Error("a number has more than 64 bits");
  }

  Bytes rest_;
  std::size_t offset_size_;
};

}  // namespace bt::symbols
