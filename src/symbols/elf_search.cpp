#include "symbols/module_files.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "symbols/elf_file.hpp"

namespace bt::symbols {
namespace {

namespace fs = std::filesystem;

/// A place to look, and the checksum that proves a file there right when there is no build id to do so.
struct Candidate {
  fs::path path;
  std::optional<std::uint32_t> crc;
};

/// Links are resolved, since a debug file is named relative to the real file.
fs::path real_directory_of(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return (error ? fs::path(path) : real).parent_path();
}

bool is_present(const fs::path& path) {
  std::error_code error;
  return fs::status(path, error).type() != fs::file_type::not_found;
}

/// The kernel's vDSO has a name, but never had a file.
bool is_vdso(const Module& module) { return module.path == "linux-vdso.so.1" || module.path == "[vdso]"; }

std::unique_ptr<ElfFile> open_matching(const Candidate& candidate, const std::string& build_id, Problems& problems) {
  const std::string& path = candidate.path.native();
  try {
    auto file = std::make_unique<ElfFile>(path);
    if (candidate.crc && (build_id.empty() || file->build_id().empty())) {
      if (file->crc() == *candidate.crc) return file;
      note(problems, path + " is from another build: its checksum differs");
    } else if (build_id.empty() || file->build_id() == build_id) {
      return file;
    } else if (file->build_id().empty()) {
      note(problems, fmt::format("{} has no build id, but {} is needed", path, build_id));
    } else {
      note(problems, fmt::format("{} is for build {}, but {} is needed", path, file->build_id(), build_id));
    }
  } catch (const Error& error) {
    note(problems, fmt::format("{}: {}", path, error.what()));
  }
  return nullptr;
}

std::vector<Candidate> candidates_by_id(const std::string& build_id, std::span<const std::string> debug_dirs) {
  std::vector<Candidate> candidates;
  if (!is_build_id(build_id)) return candidates;
  for (const std::string& dir : debug_dirs) {
    candidates.push_back({fmt::format("{}/.build-id/{}/{}.debug", dir, build_id.substr(0, 2), build_id.substr(2))});
  }
  return candidates;
}

std::vector<Candidate> debug_candidates(const Module& module, const ElfFile* binary,
                                        std::span<const std::string> debug_dirs) {
  std::vector<Candidate> candidates = candidates_by_id(module.build_id, debug_dirs);
  const fs::path home = real_directory_of(module.path);
  const auto add_named = [&](const fs::path& name, std::optional<std::uint32_t> crc) {
    candidates.push_back({home / name, crc});
    candidates.push_back({home / ".debug" / name, crc});
    for (const std::string& dir : debug_dirs) {
      candidates.push_back({dir / home.relative_path() / name, crc});
      candidates.push_back({dir / name, crc});
    }
  };
  if (const auto link = binary ? binary->debug_link() : std::nullopt) add_named(link->name, link->crc);

  // A guess by name is safe only where a build id can confirm it.
  if (const fs::path name = fs::path(module.path).filename(); !module.build_id.empty() && !name.empty()) {
    add_named(name.native() + ".debug", std::nullopt);
    for (const std::string& dir : debug_dirs) candidates.push_back({dir / name});
  }
  return candidates;
}

std::unique_ptr<ElfFile> download(const std::string& build_id, const Places& places, Problems& problems) {
  const auto path = places.download && is_build_id(build_id) ? places.download(build_id, problems) : std::nullopt;
  return path ? open_matching({*path}, build_id, problems) : nullptr;
}

std::unique_ptr<ElfFile> find_debug_file(const Module& module, const ElfFile* binary, const Places& places,
                                         Problems& problems) {
  std::unique_ptr<ElfFile> best;
  for (const Candidate& candidate : debug_candidates(module, binary, places.debug_dirs)) {
    auto file = is_present(candidate.path) ? open_matching(candidate, module.build_id, problems) : nullptr;
    if (file && file->has_dwarf()) return file;
    if (file && (!best || !best->has_section(".symtab"))) best = std::move(file);
  }
  auto downloaded = download(module.build_id, places, problems);
  return downloaded && (downloaded->has_dwarf() || !best) ? std::move(downloaded) : std::move(best);
}

std::unique_ptr<ElfFile> find_supplement(const ElfFile& file, const Places& places, Problems& problems) {
  if (file.has_section(".debug_sup")) {
    note(problems, file.path() + ": names in a DWARF 5 supplementary file (dwz -5) are not read");
  }
  const auto link = file.supplement_link();
  if (!link) return nullptr;

  const fs::path named = link->path;
  std::vector<Candidate> candidates = candidates_by_id(link->build_id, places.debug_dirs);
  candidates.push_back({real_directory_of(file.path()) / named});
  for (const std::string& dir : places.debug_dirs) {
    // A debug package that was unpacked elsewhere still names its place under /usr/lib/debug.
    if (named.is_absolute()) candidates.push_back({dir / named.lexically_relative(system_debug_dir)});
    candidates.push_back({dir / named.filename()});
  }
  Problems rejected;
  for (const Candidate& candidate : candidates) {
    if (!is_present(candidate.path)) continue;
    if (auto supplement = open_matching(candidate, link->build_id, rejected)) return supplement;
  }
  if (auto supplement = download(link->build_id, places, rejected)) return supplement;
  note(problems,
       rejected.empty() ? fmt::format("{} needs {}, which is missing", file.path(), link->path) : rejected[0]);
  return nullptr;
}

/// The directories of the files, each --debug-dir, and then all that lie above the module.
std::vector<fs::path> split_directories(const Module& module, const ElfFile* debug, const Places& places) {
  std::vector<fs::path> directories{real_directory_of(module.path)};
  if (debug) directories.push_back(real_directory_of(debug->path()));
  directories.insert(directories.end(), places.debug_dirs.begin(), places.debug_dirs.end());
  std::error_code ignored;
  for (fs::path& directory : directories) directory = fs::absolute(directory / "", ignored).parent_path();
  for (fs::path above = directories[0]; above.has_relative_path();) directories.push_back(above = above.parent_path());
  return directories;
}

}  // namespace

ModuleFiles find_elf_files(const Module& module, const Places& places, Problems& problems) {
  Problems rejected;
  auto binary = is_vdso(module) ? nullptr : open_matching({module.path}, module.build_id, rejected);
  std::unique_ptr<ElfFile> debug;
  if (!binary || !binary->has_dwarf()) {
    const Module known{module.path, binary ? binary->build_id() : module.build_id};
    debug = find_debug_file(known, binary.get(), places, rejected);
  }

  std::unique_ptr<ElfFile> supplement;
  if (const ElfFile* file = debug ? debug.get() : binary.get(); file && file->has_dwarf()) {
    supplement = find_supplement(*file, places, problems);
  } else {
    for (const std::string& problem : rejected) note(problems, problem);
  }
  // Its symbols are all in the debug file, and the answers must not depend on whether it is still there.
  if (debug && debug->has_dwarf() && debug->has_section(".symtab")) binary.reset();
  std::vector<fs::path> directories = split_directories(module, debug.get(), places);
  return {std::move(binary), std::move(debug), std::move(supplement), std::move(directories)};
}

}  // namespace bt::symbols
