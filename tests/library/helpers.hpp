#pragma once

#include <dlfcn.h>

#include <backtrack/backtrack.hpp>
#include <memory_resource>
#include <string>
#include <vector>

namespace bt::test {

/// The function of each address's own frame, without namespaces and parameters.
inline std::vector<std::string> functions_of(backtrack::Frames frames) {
  std::vector<std::string> names;
  for (const backtrack::Location& location : backtrack::resolve(frames).locations) {
    if (location.inlined) continue;
    std::string name = location.function.substr(location.function.find("namespace)") + 1);
    name = name.substr(0, name.find('('));
    names.push_back(name.substr(name.rfind(':') + 1));
  }
  return names;
}

/// One of the two builds of programs/plugin.c, for as long as this lives.
class Plugin {
 public:
  static std::string path(int frame_size) {
    return BACKTRACK_BUILD_DIR "/tests/library/liblibrary_plugin_" + std::to_string(frame_size) + ".so";
  }

  explicit Plugin(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW)) {}
  Plugin(const Plugin&) = delete;
  ~Plugin() { dlclose(handle_); }

  /// A trace whose second and third frames are the plugin's.
  backtrack::Trace capture() const {
    backtrack::Trace trace;
    const auto call_back = reinterpret_cast<void (*)(void (*)(void*), void*)>(dlsym(handle_, "call_back"));
    call_back(capture_to, &trace);
    return trace;
  }

 private:
  static void capture_to(void* trace) { *static_cast<backtrack::Trace*>(trace) = backtrack::capture(); }

  void* handle_;
};

/// Counts what it holds, and fails on demand.
class CountingResource : public std::pmr::memory_resource {
 public:
  bool failing = false;
  std::size_t blocks = 0;
  std::size_t bytes = 0;

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (failing) throw std::bad_alloc();
    ++blocks;
    bytes += size;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* memory, std::size_t size, std::size_t alignment) override {
    --blocks;
    bytes -= size;
    std::pmr::new_delete_resource()->deallocate(memory, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace bt::test
