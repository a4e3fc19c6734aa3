// Leaks for rules to match. Their sizes are powers of two, so a sum tells which of them are left.
// `zoo PLUGIN` also leaks in that, and unloads it. `zoo PLUGIN keep` leaves it loaded. `zoo PLUGIN free` frees badly.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <vector>

void* volatile sink;

namespace zoo {
struct Cage {
  void* volatile food;
  char bars[56];
};

void* cook() { return std::malloc(128); }

Cage* build_cage() {
  auto* cage = new Cage;
  cage->food = cook();
  return cage;
}

void* fill_bowl() {
  void* volatile* bowl = static_cast<void**>(std::malloc(512));
  *bowl = std::malloc(1024);
  return const_cast<void**>(bowl);
}

void* lay_table() {
  void* volatile* table = static_cast<void**>(std::calloc(1, 256));
  *table = fill_bowl();
  return const_cast<void**>(table);
}

template <class Animal>
Animal* herd(int count) {
  return new Animal[count];
}
}  // namespace zoo

extern "C" {
void* name_keeper() { return strdup("7 chars"); }
void* grow_list() { return std::realloc(std::malloc(1), 16); }
void* align_perch() {
  void* block = nullptr;
  return posix_memalign(&block, 64, 2048) == 0 ? block : nullptr;
}
void free_twice() {
  sink = std::malloc(1);
  std::free(sink);
  std::free(sink);
  sink = nullptr;
}
}

__attribute__((noinline)) void open_zoo() {
  sink = name_keeper();
  sink = grow_list();
  sink = zoo::herd<int>(8);
  sink = zoo::build_cage();
  sink = zoo::lay_table();
  sink = align_perch();
  sink = new std::vector<char>(8192);  // 24 B, and what it owns.
}

__attribute__((noinline)) void use_plugin(const char* path, bool keep) {
  void* plugin = dlopen(path, RTLD_NOW);
  sink = reinterpret_cast<void* (*)()>(dlsym(plugin, "plugin_start"))();
  if (!keep) dlclose(plugin);
}

__attribute__((noinline)) void wipe_stack() {
  volatile char dead[16384];
  for (volatile char& byte : dead) byte = 0;
  sink = nullptr;
}

int main(int argc, char** argv) {
  open_zoo();
  if (argc > 1) use_plugin(argv[1], argc > 2);
  if (argc > 2 && std::strcmp(argv[2], "free") == 0) free_twice();
  wipe_stack();
}
