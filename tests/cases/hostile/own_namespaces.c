// It goes into new user, mount and pid namespaces. The child there is process 1, and shuts itself into a root with
// nothing in it.
// expect-leaked: 0 0
// expect-leaked-in-all: 113 1
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static void* rest(void* held) {
  for (;;) pause();
}

int main(void) {
  int status;
  CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID) == 0);
  if (fork() == 0) {
    pthread_t thread;
    CHECK(getpid() == 1 && chroot(".") == 0);
    pthread_create(&thread, NULL, rest, malloc(300));
    raise(SIGTERM);  // Process 1 does not die of this.
    lose(113);
    return 0;
  }
  CHECK(wait(&status) > 0 && status == 0);
}
