#include "cli/symbols/image_lookup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "cli/io/output.hpp"

namespace bt::cli {
namespace {

std::vector<symbols::Build> builds_of_image(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return symbols::builds_in(path);

  std::vector<symbols::Build> builds;
  for (const std::string& file : symbols::files_of_dsym(path)) {
    std::ranges::move(symbols::builds_in(file), std::back_inserter(builds));
  }
  if (!builds.empty()) return builds;

  const fs::path bundle = (fs::path(path) / "").parent_path();
  for (const fs::path& file : {bundle / bundle.stem(), bundle / "Contents/MacOS" / bundle.stem()}) {
    if (bundle.has_extension() && fs::is_regular_file(file, ignored)) return symbols::builds_in(file);
  }
  throw std::runtime_error(path + " is a directory, and not a .dSYM, .app or .framework bundle");
}

symbols::Build choose_build(const std::string& path, const std::optional<std::string>& architecture) {
  std::vector<symbols::Build> builds = builds_of_image(path);
  std::string known;
  for (const symbols::Build& build : builds) known += (known.empty() ? "" : ", ") + build.architecture;
  if (architecture)
    std::erase_if(builds, [&](const symbols::Build& build) { return build.architecture != *architecture; });
  if (builds.size() == 1) return builds[0];
  if (builds.empty()) throw std::runtime_error(fmt::format("{} has no {} code, only {}", path, *architecture, known));
  if (architecture) throw std::runtime_error(path + " holds several images: name one of its files");
  throw std::runtime_error(fmt::format("{} has several architectures ({}): choose one with --arch", path, known));
}

}  // namespace

ImageLookup::ImageLookup(const std::string& path, const std::optional<std::string>& architecture,
                         symbols::LineRule rule, const Settings& settings)
    : build_(choose_build(path, architecture)), module_(build_.module()), resolver_(make_resolver(settings)) {
  module_.line_rule = rule;
}

std::vector<symbols::InlineChain> ImageLookup::find(std::vector<symbols::Address> addresses) {
  const symbols::Address origin = build_.origin();
  for (symbols::Address& address : addresses) address = address < origin ? symbols::no_address : address - origin;
  symbols::Answer answer = resolver_.resolve({module_, std::move(addresses)});
  if (answer.warning != warned_) show_error(warned_ = answer.warning);
  if (!answer.advice.empty()) show_error(answer.advice);
  return std::move(answer.code);
}

}  // namespace bt::cli
