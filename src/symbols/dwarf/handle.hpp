#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "symbols/cursor.hpp"

struct Dwarf;
struct Elf;

namespace bt::symbols::dwarf {

/// The sections that names and lines come from. The rest, such as variables' locations, are never touched.
enum class Section { info, abbrev, str, str_offsets, line, line_str, addr, ranges, rnglists, aranges, types };

inline constexpr auto section_names = std::to_array<std::string_view>(
    {".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_line", ".debug_line_str",
     ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_aranges", ".debug_types"});

/// In the order of `section_names`. A missing section is empty.
using Sections = std::array<Bytes, section_names.size()>;

/// libdw, opened on sections that lie anywhere in memory. It takes only ELF, so it is given a file of bare headers,
/// whose sections' data is pointed at the real ones.
class Handle {
 public:
  /// The sections must outlive it. Throws Error.
  explicit Handle(const Sections& sections);
  Handle(const Handle&) = delete;
  ~Handle();

  Dwarf* get() const { return dwarf_.get(); }

 private:
  struct BareElf;
  struct End {
    void operator()(Elf* elf) const;
    void operator()(Dwarf* dwarf) const;
  };

  std::unique_ptr<BareElf> file_;
  std::unique_ptr<Elf, End> elf_;
  std::unique_ptr<Dwarf, End> dwarf_;
};

}  // namespace bt::symbols::dwarf
