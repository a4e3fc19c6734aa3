#pragma once

#include <memory>
#include <span>
#include <string>

#include "symbols/elf_file.hpp"

namespace bt::symbols {

inline constexpr const char* system_debug_dir = "/usr/lib/debug";

/// The files that describe one module, each checked to be from its build. Any of them may be null.
struct ModuleFiles {
  std::unique_ptr<ElfFile> binary;
  std::unique_ptr<ElfFile> debug;       ///< Looked for only if the binary has no DWARF. May have just a symbol table.
  std::unique_ptr<ElfFile> supplement;  ///< What dwz moved out of the file with the DWARF.

  ElfFile* with_dwarf() const;
};

/// Looks beside the module and in `debug_dirs`, in the order that docs/symbols.md gives. Files that were passed over
/// become problems only if no DWARF is found in the end.
ModuleFiles find_module_files(const Module& module, std::span<const std::string> debug_dirs, Problems& problems);

}  // namespace bt::symbols
