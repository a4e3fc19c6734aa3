// It takes the malloc family from a handle on the C library, as foreign-function interfaces do, and uses glibc's second
// names for it. Blocks pass freely between those and the usual calls. It may make no code writable.
// expect-leaked: 77 1
// build: -fno-builtin
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "../../support/cpu.h"
#include "../check.h"

void* __libc_malloc(size_t size);
void __libc_free(void* block);

void* volatile sink;

int main(void) {
  enum { set_mdwe = 65, refuse_exec_gain = 1 };
  prctl(set_mdwe, refuse_exec_gain, 0, 0, 0);
  void* libc = dlopen("libc.so.6", RTLD_NOW);
  void* (*lookup)(void*, const char*) = dlsym(libc, "dlsym");
  void* (*get)(size_t) = dlsym(libc, "malloc");
  void (*put)(void*) = dlsym(dlopen("libm.so.6", RTLD_NOW), "free");
  void* (*grow)(void*, size_t) = dlvsym(RTLD_DEFAULT, "realloc", FIRST_GLIBC_VERSION);
  size_t (*usable)(void*) = lookup(libc, "malloc_usable_size");

  char* text = realloc(get(5), 500);
  CHECK(text && usable(text) >= 500);
  __libc_free(grow(strcpy(text, "ok"), 600));
  free(__libc_malloc(40));
  for (int i = 0; i < 100; i++) put(strdup("hello"));
  sink = get(77);  // site
  sink = NULL;
}
