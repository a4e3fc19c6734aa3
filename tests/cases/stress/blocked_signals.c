// At exit, threads with every signal blocked hold the only pointers to blocks: on the stack, in TLS,
// in a key and in a register. Each has its own size (1001 to 1008), which names a missed root.
// expect-leaked: 192 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../support/cpu.h"
#include "../check.h"
#include "../lose.h"

enum { THREADS = 6 };
static volatile uintptr_t inverted[3];
static volatile int holds_in_registers;
static atomic_int ready;
static __thread void* volatile in_tls;
static pthread_key_t key;
static sigset_t all_signals;

static void park(void) {
  scrub();
  ready++;
  for (;;) pause();
}

static void* hold_on_stack(void* arg) {
  void* volatile block = malloc(1001);
  park();
  return block ? arg : NULL;
}

static void* hold_in_tls(void* arg) {
  in_tls = malloc(1002);
  park();
  return arg;
}

static void* hold_in_key(void* arg) {
  pthread_setspecific(key, malloc(1003));
  park();
  return arg;
}

static void* hold_in_sigwait(void* arg) {
  void* volatile block = malloc(1004);
  int number;
  scrub();
  ready++;
  sigwait(&all_signals, &number);
  CHECK(!"a signal that the program never sent reached sigwait");
  return block ? arg : NULL;
}

// The system call also blocks the two signals that libc keeps out of pthread_sigmask.
static void* hold_with_raw_mask(void* arg) {
  uint64_t mask = ~(uint64_t)0;
  CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask) == 0);
  void* volatile block = malloc(1005);
  park();
  return block ? arg : NULL;
}

__attribute__((noinline)) static void allocate_inverted(void) {
  for (int i = 0; i < 3; i++) inverted[i] = ~(uintptr_t)malloc(1006 + i);
}

static void* hold_in_register(void* arg) {
  allocate_inverted();
  scrub();
  hold_out_of_memory(inverted, &holds_in_registers, PAUSE_CALL);
  return arg;
}

int main(void) {
  void* (*const holders[THREADS])(void*) = {hold_on_stack,   hold_in_tls,        hold_in_key,
                                            hold_in_sigwait, hold_with_raw_mask, hold_in_register};
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, NULL);
  CHECK(pthread_key_create(&key, NULL) == 0);
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, holders[i], NULL) == 0);
  }
  while (ready + holds_in_registers < THREADS) usleep(1000);
  usleep(20000);
  lose_block(192);
  scrub();
  puts("ok");
}
