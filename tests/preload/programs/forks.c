// Forks while another thread allocates, and each child allocates too. Before that it unloads a library that has
// allocated, after which libunwind takes its locks at every frame.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../cases/check.h"

static atomic_int stop;

static void use_and_unload_zlib(void) {
  void* zlib = dlopen("libz.so.1", RTLD_NOW);
  CHECK(zlib);
  void* (*open_file)(const char*, const char*) = dlsym(zlib, "gzopen");
  int (*close_file)(void*) = dlsym(zlib, "gzclose");
  close_file(open_file("/dev/null", "r"));
  CHECK(dlclose(zlib) == 0);
}

static void churn(void) {
  void* volatile block = malloc(100);
  free(block);
}

static void* churn_until_stopped(void* unused) {
  while (!stop) churn();
  return unused;
}

int main(void) {
  use_and_unload_zlib();
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, churn_until_stopped, NULL) == 0);
  for (int i = 0; i < 60; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      churn();
      _exit(0);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  stop = 1;
  pthread_join(thread, NULL);
  puts("done");
}
