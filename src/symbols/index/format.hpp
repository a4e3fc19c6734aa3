// The layout of an index, which docs/index-format.md describes. A change to it, or to what a stored answer means,
// needs a new version.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "symbols/build.hpp"
#include "symbols/cursor.hpp"
#include "symbols/symbol_table.hpp"

namespace bt::symbols::index {

inline constexpr std::uint32_t version = 1;
inline constexpr std::array<char, 8> magic{'\x89', 'B', 'T', 'I', 'D', 'X', '\r', '\n'};

/// In the order of the file.
enum class Part : std::uint8_t { about, code_blocks, data_blocks, rows, scopes, names, files };
inline constexpr std::size_t part_count = 7;

constexpr Part blocks_of(SymbolKind kind) {
  return kind == SymbolKind::variable ? Part::data_blocks : Part::code_blocks;
}

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::array<std::uint32_t, part_count> sizes;
};
static_assert(sizeof(Header) == 40);

/// Leads to rows that cover the addresses from `low` on, without a gap.
struct Block {
  Address low;
  std::uint32_t offset;
  std::uint32_t size;
};
static_assert(sizeof(Block) == 16);

inline constexpr std::size_t rows_per_block = 32;

/// A row's first byte. The high four bits are its length, or 0 if that follows.
namespace row_flag {
inline constexpr unsigned scope = 1;
inline constexpr unsigned file = 2;
inline constexpr unsigned discriminator = 4;
inline constexpr unsigned atos = 8;
inline constexpr unsigned length_shift = 4;
}  // namespace row_flag

// Offsets into their parts. The file at 0 is the empty one.
enum class FileRef : std::uint32_t {};
enum class NameRef : std::uint32_t {};
enum class ScopeRef : std::uint32_t {};

struct Place {
  FileRef file{};
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

/// Addresses that have one answer.
struct Row {
  Range range;
  ScopeRef scope{};
  Place place;
  Place atos_place;
};

/// A function or variable; or a call that was inlined into an earlier scope.
struct Scope {
  NameRef name{};
  std::optional<ScopeRef> caller;
  Place call_site;         ///< With a caller.
  Address start = 0;       ///< Without one.
  std::uint64_t size = 0;  ///< Of a variable.
};

/// Each page has its own checksum, so that a lookup checks what it reads and no more.
inline constexpr std::size_t checked_page = 4096;

constexpr std::size_t page_count(std::size_t size) { return (size + checked_page - 1) / checked_page; }

std::uint32_t checksum(Bytes body, std::size_t page);

/// Appends the checksums to a header and its parts.
void seal(std::string& body);

}  // namespace bt::symbols::index
