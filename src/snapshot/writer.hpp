// Writes a snapshot record by record. It allocates nothing of its own and never throws, so it can run inside malloc,
// which Protocol Buffers libraries cannot.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "snapshot/schema.hpp"

namespace bt::snapshot {
namespace wire {

/// A sink that only measures.
struct Counter {
  std::size_t size = 0;
  void append(const char* /*bytes*/, std::size_t count) { size += count; }
};

void put_varint(auto& sink, std::uint64_t value) {
  std::array<char, 10> bytes;
  std::size_t size = 0;
  for (; value >= 0x80; value >>= 7) bytes[size++] = static_cast<char>(value | 0x80);
  bytes[size++] = static_cast<char>(value);
  sink.append(bytes.data(), size);
}

template <class Sink, class Value>
void put(Sink& sink, std::uint32_t number, const Value& value) {
  constexpr std::uint32_t length_delimited = 2;
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    put_varint(sink, number << 3);
    put_varint(sink, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    put_varint(sink, number << 3 | length_delimited);
    put_varint(sink, value.size());
    sink.append(value.data(), value.size());
  } else if constexpr (requires { value.has_value(); }) {
    if (value) put(sink, number, *value);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& element : value) put(sink, number, element);
  } else {
    Counter counter;
    describe(value, [&](std::uint32_t inner, const auto& member) { put(counter, inner, member); });
    put_varint(sink, number << 3 | length_delimited);
    put_varint(sink, counter.size);
    describe(value, [&](std::uint32_t inner, const auto& member) { put(sink, inner, member); });
  }
}

}  // namespace wire

/// `Buffer` has `append(const char*, size_t)`, `data()` and `size()`, and starts empty.
template <class Buffer>
class Writer {
 public:
  explicit Writer(Buffer& buffer) : buffer_(buffer) {
    constexpr std::array<char, sizeof(Header)> blank{};
    buffer_.append(blank.data(), blank.size());
  }

  /// Adds a record, or a list of them. Records of one section are numbered in the order that they are added.
  void add(Section section, const auto& record) { wire::put(buffer_, static_cast<std::uint32_t>(section), record); }

  /// Fills in the header.
  void finish() {
    const std::string_view message(buffer_.data() + sizeof(Header), buffer_.size() - sizeof(Header));
    Header header{.version = format_version, .checksum = checksum(message), .size = message.size()};
    std::memcpy(header.magic.data(), magic.data(), magic.size());
    std::memcpy(buffer_.data(), &header, sizeof header);
  }

 private:
  Buffer& buffer_;
};

}  // namespace bt::snapshot
