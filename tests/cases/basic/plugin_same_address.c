// A plugin leaks and is unloaded; a second one with the same code layout but another frame
// size is loaded in its place and leaks too. The two stacks can have identical addresses.
// expect-leaked: 3604 2
// expect-frame: first_plugin_work
// expect-frame: other_plugin_work
// expect-frame: run_plugin
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "../scrub.h"

static uintptr_t entry_address[2];
volatile int plugin_count = 2;

__attribute__((noinline)) void run_plugin(const char* path, int index) {
  void* plugin = dlopen(path, RTLD_NOW);
  if (!plugin) exit(2);
  void (*entry)(void) = (void (*)(void))dlsym(plugin, "plugin_entry");
  entry_address[index] = (uintptr_t)entry;
  entry();  // site
  scrub();
  if (index == 0) dlclose(plugin);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  for (int i = 0; i < plugin_count; i++) run_plugin(argv[1 + i], i);
  puts(entry_address[0] == entry_address[1] ? "address reused" : "address not reused");
  return 0;
}
