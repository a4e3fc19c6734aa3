// A C program that does not link libgcc_s loads a plugin that does, and a thread exits through the
// plugin's cleanup handler. This crashes if another library's _Unwind_* functions come first.
// build: -fexceptions
// expect-leaked: 256 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

int main(int argc, char** argv) {
  CHECK(argc == 2);
  void* plugin = dlopen(argv[1], RTLD_NOW);
  CHECK(plugin);
  void* (*exit_through_cleanup)(void*) = (void* (*)(void*))dlsym(plugin, "exit_through_cleanup");
  CHECK(exit_through_cleanup);
  int cleanups = 0;
  for (int i = 0; i < 10; i++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, exit_through_cleanup, &cleanups) == 0);
    pthread_join(thread, NULL);
  }
  CHECK(cleanups == 10);
  CHECK(dlclose(plugin) == 0);
  lose_block(256);
  scrub();
  puts("ok");
}
