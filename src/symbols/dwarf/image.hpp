#pragma once

#include <array>
#include <memory>
#include <optional>

#include "symbols/dwarf/handle.hpp"
#include "symbols/inflater.hpp"
#include "symbols/mapping.hpp"

namespace bt::symbols::dwarf {

/// A section as its file holds it.
struct StoredSection {
  Bytes bytes;
  Compression compression = Compression::none;
  std::uint64_t size = 0;  ///< Once inflated.
};

/// In the order of `section_names`. A missing section is empty.
using StoredSections = std::array<StoredSection, section_names.size()>;

/// The DWARF sections of a file, of whatever container format, in memory for libdw:
///
///     | the file, mapped | room for each compressed section | zeroes |
///
/// Given the file itself, libdw would inflate every section at once, and could not read zstd. Here .debug_info and
/// .debug_line are inflated only as far as they are asked for, so libdw must not be led to a unit before `record` or
/// `whole` has covered it. Everything here throws Error.
class Image {
 public:
  /// The sections lie in `file`, which must outlive the image. Reads and inflates nothing.
  Image(const MappedFile& file, const StoredSections& sections);

  Bytes whole(Section section);

  /// The contents of the unit or table that starts at `offset`, after its length.
  Cursor record(Section section, std::uint64_t offset);
  /// The offset of the one after it.
  std::uint64_t end_of_record(Section section, std::uint64_t offset);

  Dwarf* handle();

 private:
  struct Contents {
    StoredSection stored;
    char* start = nullptr;
    std::size_t ready = 0;
    std::unique_ptr<Inflater> inflater;
    bool corrupt = false;
  };

  Bytes prefix(Section section, std::uint64_t size);

  Mapping memory_;
  std::array<Contents, section_names.size()> sections_;
  std::optional<Handle> handle_;
};

}  // namespace bt::symbols::dwarf
