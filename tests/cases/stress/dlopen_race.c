// Two threads load and unload a plugin while others allocate, one of them inside dl_iterate_phdr.
// The leak comes from plugin code that is unmapped before exit.
// expect-leaked: 208 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

static const char* plugin_path;
static atomic_int stop;

static void churn(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  free(block);
}

static void call_plugin(const char* name) {
  void* plugin = dlopen(plugin_path, RTLD_NOW);
  CHECK(plugin);
  int (*function)(void) = (int (*)(void))dlsym(plugin, name);
  CHECK(function && function());
  CHECK(dlclose(plugin) == 0);
}

static void* load_repeatedly(void* arg) {
  for (int i = 0; i < 300; i++) {
    call_plugin("plugin_work");
    CHECK(!dlopen("/nonexistent/plugin.so", RTLD_NOW) && dlerror());
  }
  return arg;
}

static int copy_name(struct dl_phdr_info* info, size_t size, void* arg) {
  (void)size, (void)arg;
  if (info->dlpi_name[0] == '\0') usleep(100);  // lets other threads queue up behind the loader's lock
  churn(strlen(info->dlpi_name) + 1);
  return 0;
}

static void* list_modules(void* arg) {
  dl_iterate_phdr(copy_name, NULL);
  return arg;
}

static void* allocate(void* arg) {
  for (size_t size = 1; size < 100; size++) churn(size);
  return arg;
}

// Each pass gets a new thread, so nothing cached per thread is ever warm.
static void* repeat_in_new_threads(void* function) {
  while (!stop) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, (void* (*)(void*))function, NULL) == 0);
    pthread_join(thread, NULL);
  }
  return NULL;
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  plugin_path = argv[1];
  pthread_t loaders[2], others[2];
  for (int i = 0; i < 2; i++) {
    CHECK(pthread_create(&others[i], NULL, repeat_in_new_threads, (void*)(i ? allocate : list_modules)) == 0);
    CHECK(pthread_create(&loaders[i], NULL, load_repeatedly, NULL) == 0);
  }
  for (int i = 0; i < 2; i++) pthread_join(loaders[i], NULL);
  stop = 1;
  for (int i = 0; i < 2; i++) pthread_join(others[i], NULL);
  call_plugin("plugin_leak");
  scrub();
  puts("ok");
}
