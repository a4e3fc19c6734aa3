// A thread blocks every signal without the C library's help, and never sleeps. Its registers cannot be seen.
// expect-unchecked: hidden-roots
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../support/cpu.h"
#include "../lose.h"

static volatile int ready;

static void* spin(void* unused) {
  raw_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&(long){-1}, 0, 8);
  for (;;) ready = 1;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
  while (!ready) usleep(1000);
  lose(118);
}
