#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/dwarf/image.hpp"
#include "symbols/range_map.hpp"

namespace bt::symbols::dwarf {

/// A place in the source. `file` is an index into the unit's line table.
struct Position {
  static constexpr std::uint32_t no_file = UINT32_MAX;

  std::uint32_t file = no_file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;
};

/// One unit's line table, DWARF 2 to 5.
///
/// libdw's own reader sorts all rows of a unit into one list. That shuffles the rows of discarded functions in among
/// those of real code at low addresses, and nothing tells them apart afterwards. This one keeps each sequence whole.
class LineTable {
 public:
  struct Row {
    Address address = 0;
    Position position;
  };

  /// The rows for one stretch of code, in the file's order.
  struct Sequence {
    std::size_t first = 0;
    std::size_t count = 0;

    friend auto operator<=>(const Sequence&, const Sequence&) = default;
  };

  LineTable() = default;

  /// Throws Error.
  LineTable(Image& image, std::uint64_t offset, std::string_view compilation_directory, const CodeRanges& code);

  /// `function_start` is that of the function around `address`, or no_address. `until` is as for RangeMap.
  Position find(Address address, LineRule rule, Address function_start, Address& until) const;

  /// Normalised; empty if there is no such file. Valid as long as the table.
  std::string_view path(std::uint32_t file);

 private:
  struct File {
    std::string_view name;
    std::uint64_t directory = 0;
    std::string path;  ///< Made when it is first asked for.
  };

  struct Encoding;

  std::span<const Row> rows(Sequence sequence) const { return {rows_.data() + sequence.first, sequence.count}; }
  static std::vector<File> read_entries(Cursor& header, Image& image);
  void read_files_v4(Cursor& header);
  void run(Cursor program, const Encoding& encoding, const CodeRanges& code);

  std::vector<File> directories_;  ///< The first is the compilation directory.
  std::vector<File> files_;
  std::vector<Row> rows_;
  RangeMap<Sequence> sequences_;
};

}  // namespace bt::symbols::dwarf
