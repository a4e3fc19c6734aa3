// Threads that would end the program if a call of theirs came back early, and a last flush that gives them the time.
// expect-leaked: 110 1
// expect-stdout: undisturbed
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../support/cpu.h"
#include "../lose.h"

static void* wait_in(void* which) {
  if (which == (void*)0) pause();
  if (which == (void*)1) sleep(100);
  if (which == (void*)2) poll(NULL, 0, 100000);
  if (which == (void*)3) select(0, NULL, NULL, NULL, NULL);
  if (which == (void*)4) syscall(PAUSE_CALL, 0, 0, 0, 0);
  _exit(1);
}

static ssize_t flush_slowly(void* cookie, const char* bytes, size_t size) {
  usleep(100000);
  return write(1, bytes, size);
}

int main(void) {
  pthread_t thread;
  for (long which = 0; which < 5; which++) pthread_create(&thread, NULL, wait_in, (void*)which);
  usleep(50000);
  fputs("undisturbed", fopencookie(NULL, "w", (cookie_io_functions_t){.write = flush_slowly}));
  lose(110);
}
