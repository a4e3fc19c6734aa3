// A plugin opened with RTLD_DEEPBIND binds malloc and free straight to the C library.
// It frees a block made by the program, and the program frees a block made by it.
// expect-leaked: 0 0
// expect-stdout: exchanged
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "../scrub.h"

__attribute__((noinline)) void trade(void* (*exchange)(void*)) {
  free(exchange(calloc(1, 1663)));
  __asm__ volatile("" ::: "memory");
}

int main(int argc, char** argv) {
  void* plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND) : NULL;
  if (!plugin) return 2;
  trade((void* (*)(void*))dlsym(plugin, "exchange"));
  scrub();
  puts("exchanged");
  return 0;
}
