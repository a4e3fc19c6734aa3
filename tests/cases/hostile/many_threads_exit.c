// In each child, main returns just as several threads call exit.
// expect-leaked: 0 0
// expect-leaked-in-all: 2380 20
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/wait.h>

#include "../check.h"
#include "../lose.h"

static pthread_barrier_t all_ready;

static void* leave(void* unused) {
  pthread_barrier_wait(&all_ready);
  exit(0);
}

int main(void) {
  for (int child = 0; child < 20; child++) {
    int status;
    if (fork() == 0) {
      pthread_t thread;
      pthread_barrier_init(&all_ready, NULL, 4);
      lose(119);
      for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, leave, NULL);
      pthread_barrier_wait(&all_ready);
      return 0;
    }
    CHECK(wait(&status) > 0 && status == 0);
  }
}
