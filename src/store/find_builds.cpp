#include "store/find_builds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

namespace bt::store {
namespace {

namespace fs = std::filesystem;

class BuildFinder {
 public:
  void add_operand(const std::string& path) {
    std::error_code ignored;
    const std::size_t met_before = met_ + found_.errors.size();
    const bool is_folder = fs::is_directory(path, ignored);
    is_folder ? add_folder(path) : add_file(path);
    if (met_ + found_.errors.size() != met_before) return;
    found_.errors.push_back(path + (is_folder ? " holds no ELF or Mach-O file that has a build id"
                                              : " has no build id. Link it with -Wl,--build-id"));
  }

  FoundBuilds finish() { return std::move(found_); }

 private:
  void add_folder(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      entries.push_back(*entry);
    }
    if (error) found_.errors.push_back(fmt::format("{}: {}", folder.native(), error.message()));
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(error) && !entry.is_symlink(error)) add_folder(entry);
      if (entry.is_regular_file(error) && entry.file_size(error) > 0) add_file(entry.path(), true);
    }
  }

  void add_file(const std::string& path, bool in_folder = false) {
    try {
      if (in_folder && !symbols::format_of(path)) return;
      for (symbols::Build& build : symbols::builds_in(path)) add_build(std::move(build));
    } catch (const symbols::Unsupported& error) {
      if (!in_folder) found_.errors.emplace_back(error.what());
    } catch (const symbols::Error& error) {
      found_.errors.emplace_back(error.what());
    }
  }

  void add_build(symbols::Build build) {
    if (build.id.empty()) return;
    ++met_;
    const auto [place, is_new] = places_.try_emplace(build.id, found_.builds.size());
    if (is_new) {
      found_.builds.push_back(std::move(build));
    } else if (build.detail > found_.builds[place->second].detail) {
      found_.builds[place->second] = std::move(build);
    }
  }

  FoundBuilds found_;
  std::map<std::string, std::size_t> places_;
  std::size_t met_ = 0;
};

}  // namespace

FoundBuilds find_builds(std::span<const std::string> paths) {
  BuildFinder finder;
  for (const std::string& path : paths) finder.add_operand(path);
  return finder.finish();
}

}  // namespace bt::store
