#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "symbols/cursor.hpp"
#include "symbols/inflater.hpp"
#include "symbols/mapping.hpp"

struct Dwarf;
struct Elf;

namespace bt::symbols::dwarf {

/// The sections that names and lines come from. The rest, such as variables' locations, are never touched.
enum class Section { info, abbrev, str, str_offsets, line, line_str, addr, ranges, rnglists, aranges, types };

inline constexpr auto section_names = std::to_array<std::string_view>(
    {".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_line", ".debug_line_str",
     ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_aranges", ".debug_types"});

/// A section as its file holds it.
struct StoredSection {
  Bytes bytes;
  Compression compression = Compression::none;
  std::uint64_t size = 0;  ///< Once inflated.
};

/// In the order of `section_names`. A missing section is empty.
using StoredSections = std::array<StoredSection, section_names.size()>;

/// The DWARF sections of a file, of whatever container format, wrapped in an in-memory ELF for libdw:
///
///     | headers | the file, mapped | room for each compressed section |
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

  Dwarf* handle();

  /// Keeps libdw from the .dwo files that the DWARF names.
  void confine() { confined_ = true; }
  bool is_confined() const { return confined_; }

 private:
  struct Contents {
    StoredSection stored;
    char* start = nullptr;
    std::size_t ready = 0;
    std::unique_ptr<Inflater> inflater;
    bool corrupt = false;
  };

  struct End {
    void operator()(Elf* elf) const;
    void operator()(Dwarf* dwarf) const;
  };

  void write_headers();
  Bytes prefix(Section section, std::uint64_t size);

  Mapping memory_;
  std::array<Contents, section_names.size()> sections_;
  std::unique_ptr<Elf, End> elf_;
  std::unique_ptr<Dwarf, End> dwarf_;
  bool confined_ = false;
};

}  // namespace bt::symbols::dwarf
