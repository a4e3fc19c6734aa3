// Forks 200 times while other threads allocate, start and end. Fork handlers and children allocate too;
// what the children leak is not the parent's.
// expect-leaked: 112 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

enum { FORKS = 200, SLOTS = 512 };
static atomic_int stop;
static void* _Atomic slots[SLOTS];

static void churn(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  free(block);
}

static void* swap_blocks(void* arg) {
  for (unsigned i = 0; i < SLOTS; i++) free(atomic_exchange(&slots[i], malloc(i % 64 ? 16u << i % 11 : 300000)));
  return arg;
}

static void* allocate_until_stopped(void* arg) {
  while (!stop) {
    swap_blocks(NULL);
    sched_yield();
  }
  return arg;
}

static void* start_threads_until_stopped(void* arg) {
  while (!stop) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, swap_blocks, NULL) == 0);
    pthread_join(thread, NULL);
  }
  return arg;
}

static void fork_handler(void) { churn(100); }

static void child(int round) {
  swap_blocks(NULL);
  lose_block(80);
  if (round % 10 == 5) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, swap_blocks, NULL) == 0);
    pthread_join(thread, NULL);
  }
  if (round % 50 == 0) exit(0);
  _exit(0);
}

// A deadlocked child may have every signal blocked, so the parent keeps the time.
static void reap(pid_t pid) {
  int status = 0;
  for (int waited_ms = 0; waitpid(pid, &status, WNOHANG) == 0; waited_ms++) {
    if (waited_ms == 20000) kill(pid, SIGKILL);
    usleep(1000);
  }
  CHECK(WIFEXITED(status));
}

int main(void) {
  pthread_t threads[3];
  pthread_atfork(fork_handler, fork_handler, fork_handler);
  for (int i = 0; i < 3; i++)
    CHECK(pthread_create(&threads[i], NULL, i ? allocate_until_stopped : start_threads_until_stopped, NULL) == 0);
  for (int round = 0; round < FORKS; round += 4) {
    pid_t pids[4];
    for (int i = 0; i < 4; i++) {
      CHECK((pids[i] = fork()) >= 0);
      if (pids[i] == 0) child(round + i);
    }
    for (int i = 0; i < 4; i++) reap(pids[i]);
  }
  stop = 1;
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < SLOTS; i++) free(atomic_exchange(&slots[i], NULL));
  lose_block(112);
  scrub();
  puts("ok");
}
