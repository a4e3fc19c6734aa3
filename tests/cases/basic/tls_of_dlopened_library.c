// The only pointers to two blocks are in a thread-local variable of a dlopened library:
// one copy belongs to the main thread, the other to a thread still alive at exit.
// expect-leaked: 557 1
// expect-frame: lose_block
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;
static void (*fill_cache)(size_t);
static sem_t ready;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(557);  // site
  sink = NULL;
}

static void* worker(void* unused) {
  fill_cache(2411);
  scrub();
  sem_post(&ready);
  for (;;) pause();
  return unused;
}

int main(int argc, char** argv) {
  void* plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!plugin) return 2;
  fill_cache = (void (*)(size_t))dlsym(plugin, "fill_cache");
  pthread_t thread;
  sem_init(&ready, 0, 0);
  if (pthread_create(&thread, NULL, worker, NULL)) return 2;
  sem_wait(&ready);
  fill_cache(1811);
  lose_block();
  scrub();
  return 0;
}
