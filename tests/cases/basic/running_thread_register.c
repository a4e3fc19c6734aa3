// A thread is still running at exit. It holds one block only in register r15 and
// another only in the red zone below its stack pointer.
// expect-leaked: 569 1
// expect-frame: lose_block
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;
volatile uintptr_t inverted[2];
volatile int ready;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(569);  // site
  sink = NULL;
}

__attribute__((noinline)) void allocate_inverted(void) {
  inverted[0] = ~(uintptr_t)malloc(1861);
  inverted[1] = ~(uintptr_t)malloc(2861);
}

static void* worker(void* unused) {
  allocate_inverted();
  scrub();
  __asm__ volatile(
      "movq %1, %%r15\n"
      "notq %%r15\n"
      "movq %2, %%rax\n"
      "notq %%rax\n"
      "movq %%rax, -64(%%rsp)\n"
      "xorl %%eax, %%eax\n"
      "movl $1, %0\n"
      "1: movl $24, %%eax\n" /* sched_yield */
      "syscall\n"
      "jmp 1b\n"
      : "=m"(ready)
      : "m"(inverted[0]), "m"(inverted[1])
      : "rax", "rcx", "r11", "r15", "memory");
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL)) return 2;
  while (!ready) usleep(1000);
  lose_block();
  scrub();
  return 0;
}
