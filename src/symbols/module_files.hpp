#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/object_file.hpp"

namespace bt::symbols {

inline constexpr const char* system_debug_dir = "/usr/lib/debug";

/// Where debug files are looked for, besides next to the module.
struct Places {
  std::vector<std::string> debug_dirs;
  /// The last resort for ELF, if set: fetches the debug file of a build, and returns its path.
  std::function<std::optional<std::string>(const std::string& build_id, Problems& problems)> download;
};

/// The files that describe one module, each checked to be from its build. Any of them may be null.
struct ModuleFiles {
  std::unique_ptr<ObjectFile> binary;
  std::unique_ptr<ObjectFile> debug;       ///< Looked for only if the binary has no DWARF. May have just symbols.
  std::unique_ptr<ObjectFile> supplement;  ///< What dwz moved out of the file with the DWARF.
  /// Where .dwo files are looked for. With none, no other file is opened, whatever these name.
  std::vector<std::filesystem::path> split_directories;
};

// These look in the order that docs/symbols.md and docs/symbolize.md give. Files that were passed over become problems
// only if no DWARF is found in the end.
ModuleFiles find_elf_files(const Module& module, const Places& places, Problems& problems);
ModuleFiles find_macho_files(const Module& module, const Places& places, Problems& problems);

/// The files with DWARF in a .dSYM bundle, sorted. None if `bundle` is anything else.
std::vector<std::string> files_of_dsym(const std::string& bundle);

}  // namespace bt::symbols
