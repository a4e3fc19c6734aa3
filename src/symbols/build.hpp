#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symbols/range_map.hpp"

namespace bt::symbols {

/// One build of a module, as a file holds it: an ELF file, or one architecture of a Mach-O file.
struct Build {
  std::string id;  ///< The build id or UUID, in lower-case hex. Empty if the file has none.
  std::string path;
  Format format = Format::elf;
  std::string architecture;  ///< Such as `x86_64` or `arm64`. Empty if we have no name for it.
  Range extent;              ///< The virtual addresses of its segments. For Mach-O, from __TEXT on.
  Detail detail = Detail::exports;

  /// The virtual address that an Address of 0 stands for.
  Address origin() const { return format == Format::macho ? extent.low : 0; }
  Module module() const { return {path, id, format}; }
};

/// By the first bytes alone; nothing for any other kind of file. Throws Error, with the path, if it cannot be read.
std::optional<Format> format_of(const std::string& path);

/// At least one, read from the headers alone. Throws Error, with the path.
std::vector<Build> builds_in(const std::string& path);

/// A UUID or a build id as people write it, in any case and with dashes or none, as Build::id; or nothing.
std::optional<std::string> parse_build_id(std::string_view text);

}  // namespace bt::symbols
