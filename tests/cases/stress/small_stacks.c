// Allocates on PTHREAD_STACK_MIN threads and on a small guarded signal stack,
// then calls exit from a PTHREAD_STACK_MIN thread.
// build: -Wl,-z,now
// expect-leaked: 352 5
// expect-stdout: ok
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../check.h"
#define SCRUB_BYTES 6144  // There is not much stack to clear.
#include "../lose.h"

#define PAGE getpagesize()

static void churn(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  free(block);
}

static void* allocate(void* arg) {
  volatile char in_use[2048];
  in_use[0] = 1;
  churn(100);
  churn(1 << 20);
  lose_block(64);
  scrub();
  return in_use[0] ? arg : NULL;
}

static void on_signal(int number) {
  (void)number;
  churn(200);
  lose_block(96);
}

static void allocate_on_signal_stack(void) {
  size_t size = (sysconf(_SC_MINSIGSTKSZ) + 4096 + PAGE - 1) / PAGE * PAGE;
  size_t guard = 16 * PAGE;
  char* area = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(area != MAP_FAILED && mprotect(area + guard, size, PROT_READ | PROT_WRITE) == 0);
  CHECK(sigaltstack(&(stack_t){.ss_sp = area + guard, .ss_size = size}, NULL) == 0);
  CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL) == 0);
  raise(SIGUSR1);
  CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
  munmap(area, guard + size);
}

static void* quit(void* arg) {
  scrub();
  puts("ok");
  exit(0);
  return arg;
}

static void run_on_minimal_stack(void* (*function)(void*)) {
  pthread_attr_t attr;
  pthread_t thread;
  pthread_attr_init(&attr);
  CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
  CHECK(pthread_create(&thread, &attr, function, NULL) == 0);
  pthread_attr_destroy(&attr);
  pthread_join(thread, NULL);
}

int main(void) {
  for (int i = 0; i < 4; i++) run_on_minimal_stack(allocate);
  allocate_on_signal_stack();
  run_on_minimal_stack(quit);
  return 1;
}
