#include "report/suppressions/lsan_keys.hpp"

#include <fmt/core.h>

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

std::string locate_suppressions(const std::string& path, const snapshot::Process& process) {
  namespace fs = std::filesystem;
  for (const fs::path& directory : {fs::path(process.directory), fs::path(process.executable).parent_path()}) {
    std::error_code unreachable;
    if (fs::exists(directory / path, unreachable)) return directory / path;
  }
  return path;
}

}  // namespace bt::report
