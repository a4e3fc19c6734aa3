#include "cli/network.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

namespace bt::cli {

const service::NetworkModule& network() {
  using service::NetworkModule;
  static const NetworkModule& module = []() -> const NetworkModule& {
    constexpr std::string_view why_left_out = BACKTRACK_WITHOUT_NETWORK;
    if (!why_left_out.empty()) {
      throw std::runtime_error(
          fmt::format("a store with a URL and `symbols serve` need the network part, which this backtrack lacks: {}. "
                      "Build it again "
                      "with the `network` packages of scripts/packages.txt",
                      why_left_out));
    }
    const std::filesystem::path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    void* library = ::dlopen((prefix / "lib" / NetworkModule::file_name).c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* found = library ? ::dlsym(library, NetworkModule::symbol) : nullptr;
    if (!found)
      throw std::runtime_error(fmt::format(
          "the network part needs lib/ beside bin/, and the system's libcurl: cannot load {}", ::dlerror()));
    return *static_cast<const NetworkModule*>(found);
  }();
  return module;
}

}  // namespace bt::cli
