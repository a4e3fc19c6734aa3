#include "cli/network.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>

namespace bt::cli {

const service::NetworkModule& network() {
  using service::NetworkModule;
  static const NetworkModule& module = []() -> const NetworkModule& {
    const std::filesystem::path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    void* library = ::dlopen((prefix / "lib" / NetworkModule::file_name).c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* found = library ? ::dlsym(library, NetworkModule::symbol) : nullptr;
    if (!found) throw std::runtime_error(std::string("bin/ and lib/ belong together: cannot load ") + ::dlerror());
    return *static_cast<const NetworkModule*>(found);
  }();
  return module;
}

}  // namespace bt::cli
