#include "report/build/perf_map.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include "os/text.hpp"
#include "report/line_reader.hpp"

namespace bt::report {
namespace {

/// Anybody can put a file in /tmp. As perf does, we read only our own and root's, unless we are root.
bool is_trusted(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return status.st_uid == ::geteuid() || status.st_uid == 0 || ::geteuid() == 0;
}

std::optional<std::uint64_t> take_hex(std::string_view& text) {
  std::string_view word = take_first_word(text);
  if (word.starts_with("0x")) word.remove_prefix(2);
  return os::to_number(word, 16);
}

}  // namespace

void name_from_perf_map(std::uint32_t pid, std::map<std::uint64_t, std::string>& names) {
  const std::string path = fmt::format("/tmp/perf-{}.map", pid);
  if (!is_trusted(path)) return;
  std::ifstream file(path);
  // Code may be written over other code, so the last line for an address counts.
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    std::string_view rest = trimmed(line);
    const std::optional<std::uint64_t> start = take_hex(rest);
    const std::optional<std::uint64_t> size = take_hex(rest);
    if (!start || !size || rest.empty()) continue;
    for (auto named = names.lower_bound(*start); named != names.end() && named->first - *start < *size; ++named) {
      named->second = rest;
    }
  }
}

}  // namespace bt::report
