#include "run/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "options/table.hpp"
#include "posix/descriptor.hpp"

namespace bt::run {
namespace {

constexpr std::string_view preload_name = "libbacktrack_preload.so";

void set_variable(std::vector<std::string>& environment, std::string_view name, std::string_view value) {
  const std::string prefix = std::string(name) + '=';
  std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
  environment.push_back(prefix + std::string(value));
}

/// Under an outer `run`, that run's preload is left out: two copies would each track the other.
std::string preload_list(const std::filesystem::path& preload) {
  std::string list = preload;
  const char* inherited = std::getenv("LD_PRELOAD");
  for (std::string_view rest = inherited != nullptr ? inherited : ""; !rest.empty();) {
    const std::filesystem::path entry = rest.substr(0, rest.find_first_of(" :"));
    rest.remove_prefix(std::min(entry.native().size() + 1, rest.size()));
    if (!entry.empty() && entry.filename() != preload_name) list += ':' + entry.native();
  }
  return list;
}

/// AddressSanitizer refuses to start behind a preload. The user's own options come later, and so win.
std::string asan_options() {
  const std::string ours = "verify_asan_link_order=0";
  const char* inherited = std::getenv("ASAN_OPTIONS");
  return inherited != nullptr ? ours + ':' + inherited : ours;
}

}  // namespace

std::filesystem::path find_preload() {
  const std::filesystem::path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  std::filesystem::path preload = prefix / "lib" / preload_name;
  if (::access(preload.c_str(), R_OK) != 0)
    posix::throw_errno("bin/ and lib/ belong together: cannot read " + preload.string());
  return preload;
}

std::vector<std::string> command_environment(const std::filesystem::path& preload, const std::filesystem::path& journal,
                                             std::string_view options) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);

  set_variable(environment, "LD_PRELOAD", preload_list(preload));
  set_variable(environment, options::journal_variable, journal.native());
  set_variable(environment, options::options_variable, options);
  set_variable(environment, "ASAN_OPTIONS", asan_options());
  // GLib's slice allocator is a pool, in which leaks cannot be seen.
  if (std::getenv("G_SLICE") == nullptr) set_variable(environment, "G_SLICE", "always-malloc");
  return environment;
}

}  // namespace bt::run
