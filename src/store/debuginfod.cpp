#include "store/debuginfod.hpp"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "posix/descriptor.hpp"

namespace bt::store {
namespace {

/// Loaded at the first miss, and never linked: with curl and its own libraries it takes 12 ms to start.
struct Debuginfod {
  template <class Function>
  Function* find(const char* name) const {
    return library ? reinterpret_cast<Function*>(::dlsym(library, name)) : nullptr;
  }

  void* library = ::dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_LOCAL);
  decltype(debuginfod_begin)* begin = find<decltype(debuginfod_begin)>("debuginfod_begin");
  decltype(debuginfod_end)* end = find<decltype(debuginfod_end)>("debuginfod_end");
  decltype(debuginfod_find_debuginfo)* fetch = find<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
};

std::optional<std::string> download_debug_file(const std::string& build_id, symbols::Problems& problems) {
  static const Debuginfod debuginfod;
  debuginfod_client* client = debuginfod.begin && debuginfod.end && debuginfod.fetch ? debuginfod.begin() : nullptr;
  if (!client) {
    symbols::note(problems, "DEBUGINFOD_URLS is set, but " DEBUGINFOD_SONAME " cannot be loaded");
    return std::nullopt;
  }
  char* cached = nullptr;
  const posix::Descriptor file(
      debuginfod.fetch(client, reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &cached));
  debuginfod.end(client);
  const std::unique_ptr<char, decltype(&std::free)> path(cached, std::free);
  if (file) return path.get();
  if (file.get() != -ENOENT) {
    symbols::note(problems, fmt::format("debuginfod could not be asked for build {}: {}", build_id,
                                        std::generic_category().message(-file.get())));
  }
  return std::nullopt;
}

}  // namespace

symbols::Places places_with_debuginfod(std::vector<std::string> debug_dirs) {
  symbols::Places places{std::move(debug_dirs)};
  const char* urls = std::getenv(DEBUGINFOD_URLS_ENV_VAR);
  if (urls != nullptr && *urls != '\0') places.download = download_debug_file;
  return places;
}

}  // namespace bt::store
