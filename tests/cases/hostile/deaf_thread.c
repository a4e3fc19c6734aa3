// A thread blocks every signal without the C library's help, and never sleeps. Its registers cannot be seen.
// expect-unchecked: hidden-roots
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../lose.h"

static volatile int ready;

static void* spin(void* unused) {
  register long size __asm__("r10") = 8;
  long result = SYS_rt_sigprocmask;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(SIG_BLOCK), "S"(&(long){-1}), "d"(0), "r"(size)
                   : "rcx", "r11", "memory");
  for (;;) ready = 1;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
  while (!ready) usleep(1000);
  lose(118);
}
