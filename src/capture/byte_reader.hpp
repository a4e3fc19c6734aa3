#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "capture/image.hpp"

namespace bt::capture {

/// Reads DWARF's numbers. Past the end it yields zeros and has failed, so a caller need only check once.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes = {}) : rest_(bytes) {}

  bool failed() const { return failed_; }
  bool at_end() const { return rest_.empty(); }
  Bytes rest() const { return rest_; }
  Address address() const { return os::address_of(rest_.data()); }

  void fail() {
    failed_ = true;
    rest_ = {};
  }

  Bytes bytes(std::uint64_t size) {
    if (size > rest_.size()) {
      fail();
      return {};
    }
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <class Integer>
  Integer fixed() {
    Integer value = 0;
    if (const Bytes taken = bytes(sizeof value); !taken.empty()) std::memcpy(&value, taken.data(), sizeof value);
    return value;
  }

  /// Sign-extended if `Integer` is signed. Arithmetic on addresses wraps, so all numbers come unsigned.
  template <class Integer>
  std::uint64_t widened() {
    return static_cast<std::uint64_t>(fixed<Integer>());  // NOLINT(bugprone-signed-char-misuse)
  }

  std::uint8_t byte() { return fixed<std::uint8_t>(); }
  std::uint64_t uleb128() { return leb128(false); }
  std::uint64_t sleb128() { return leb128(true); }

 private:
  std::uint64_t leb128(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if ((part & 0x80) != 0) continue;
      return is_signed && (part & 0x40) != 0 ? value | ~std::uint64_t{0x7f} << shift : value;
    }
    fail();
    return 0;
  }

  Bytes rest_;
  bool failed_ = false;
};

}  // namespace bt::capture
