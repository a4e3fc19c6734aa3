#include "report/suppressions/lsan_keys.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <filesystem>

#include "options/lsan.hpp"

namespace bt::report {

LsanKeys LsanKeys::with(std::string_view text) const {
  LsanKeys keys = *this;
  keys.suppressions = options::lsan_value(text, "suppressions").value_or(suppressions);
  keys.log_path = options::lsan_value(text, "log_path").value_or(log_path);
  keys.print_suppressions = options::lsan_switch(text, "print_suppressions").value_or(print_suppressions);
  if (const std::optional<std::string_view> digits = options::lsan_value(text, "exitcode")) {
    int number = 0;
    const auto [end, failure] = std::from_chars(digits->begin(), digits->end(), number);
    if (failure == std::errc{} && end == digits->end()) {
      keys.exit_code = number & 0xff;
    } else {
      keys.problem = fmt::format("{}: exitcode takes a number, not '{}'", options::lsan_variable, *digits);
    }
  }
  return keys;
}

std::vector<std::string> unheeded_lsan_keys(std::string_view text) {
  struct Switch {
    std::string_view key;
    bool ours;
    std::string_view what_we_do;
  };
  constexpr auto switches = std::to_array<Switch>({
      {"use_globals", true, "pointers in globals keep blocks alive"},
      {"use_stacks", true, "pointers on stacks keep blocks alive"},
      {"use_registers", true, "pointers in registers keep blocks alive"},
      {"use_tls", true, "pointers in thread-local storage keep blocks alive"},
      {"use_root_regions", true, "pointers in root regions keep blocks alive"},
      {"use_ld_allocations", true, "the loader's blocks are roots"},
      {"use_unaligned", false, "only aligned pointers keep blocks alive"},
  });
  std::vector<std::string> sentences;
  for (const auto& [key, ours, what_we_do] : switches) {
    if (options::lsan_switch(text, key).value_or(ours) == ours) continue;
    sentences.push_back(
        fmt::format("{}: {}={} is not obeyed, so {}.", options::lsan_variable, key, ours ? 0 : 1, what_we_do));
  }
  if (const std::optional<std::string_view> path = options::lsan_value(text, "include")) {
    sentences.push_back(
        fmt::format("{}: {} could not be included, so its keys were not used.", options::lsan_variable, *path));
  }
  return sentences;
}

std::string locate_suppressions(const std::string& path, const snapshot::Process& process) {
  namespace fs = std::filesystem;
  for (const fs::path& directory : {fs::path(process.directory), fs::path(process.executable).parent_path()}) {
    std::error_code unreachable;
    if (fs::exists(directory / path, unreachable)) return directory / path;
  }
  return path;
}

}  // namespace bt::report
