// Child after child ends while its threads are at any instruction of malloc and free.
// expect-leaked: 0 0
// expect-leaked-in-all: 0 0
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void* churn(void* unused) {
  for (;;) {
    void* volatile block = malloc(24);
    free(block);
  }
}

int main(void) {
  for (int child = 0; child < 100; child++) {
    if (fork() == 0) {
      pthread_t thread;
      for (int i = 0; i < 4; i++) pthread_create(&thread, NULL, churn, NULL);
      exit(usleep(3000));
    }
    wait(NULL);
  }
}
