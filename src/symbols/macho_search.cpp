#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "symbols/macho_file.hpp"
#include "symbols/module_files.hpp"

namespace bt::symbols {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> entries_of(const fs::path& directory) {
  std::vector<std::string> entries;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

/// A crash report names paths on the device, so a file that is absent is no problem. Nor is a fault in a file of
/// another name, which is most likely another image's.
std::unique_ptr<MachOFile> open_slice(const std::string& path, const Module& module, Problems& problems) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return nullptr;
  const bool is_namesake = fs::path(path).filename() == fs::path(module.path).filename();
  try {
    std::vector<std::unique_ptr<MachOFile>> slices = MachOFile::open_slices(path);
    std::string ids;
    for (std::unique_ptr<MachOFile>& slice : slices) {
      if (module.build_id.empty() ? slices.size() == 1 : slice->build_id() == module.build_id) return std::move(slice);
      ids += (ids.empty() ? "" : " and ") + slice->build_id();
    }
    if (module.build_id.empty()) throw Error("it has several architectures, and no UUID to choose by");
    if (is_namesake) note(problems, fmt::format("{} is for build {}, but {} is needed", path, ids, module.build_id));
  } catch (const Error& error) {
    if (is_namesake) note(problems, fmt::format("{}: {}", path, error.what()));
  }
  return nullptr;
}

std::vector<std::string> macho_candidates(const Module& module, const Places& places) {
  std::vector<std::string> candidates;
  const auto add_bundle = [&](const std::string& bundle) {
    std::ranges::move(files_of_dsym(bundle), std::back_inserter(candidates));
  };
  // The dSYM of Shop.app/Contents/MacOS/Shop is Shop.app.dSYM.
  for (fs::path path = module.path; path.has_filename(); path = path.parent_path()) add_bundle(path.native() + ".dSYM");
  for (const std::string& dir : places.debug_dirs) {
    add_bundle(dir);
    for (const std::string& entry : entries_of(dir)) {
      if (entry.ends_with(".dSYM")) add_bundle(entry);
    }
    candidates.push_back(dir / fs::path(module.path).filename());
  }
  return candidates;
}

}  // namespace

std::vector<std::string> files_of_dsym(const std::string& bundle) {
  std::vector<std::string> files = entries_of(fs::path(bundle) / "Contents/Resources/DWARF");
  // Finder and macOS's archivers leave .DS_Store and ._NAME.
  std::erase_if(files, [](const std::string& file) { return fs::path(file).filename().native().starts_with('.'); });
  return files;
}

ModuleFiles find_macho_files(const Module& module, const Places& places, Problems& problems) {
  Problems rejected;
  ModuleFiles files{.binary = open_slice(module.path, module, rejected)};
  if (files.binary && files.binary->has_dwarf()) return files;

  const Module known{module.path, files.binary ? files.binary->build_id() : module.build_id};
  for (const std::string& path :
       known.build_id.empty() ? std::vector<std::string>() : macho_candidates(known, places)) {
    std::unique_ptr<MachOFile> file = open_slice(path, known, rejected);
    if (file && file->has_dwarf()) return {.debug = std::move(file)};  // It has the binary's symbols too.
    if (file && (!files.debug || files.debug->build().detail < file->build().detail)) files.debug = std::move(file);
  }
  for (const std::string& problem : rejected) note(problems, problem);
  return files;
}

}  // namespace bt::symbols
