// habits NAME [ARGUMENT...]: does something odd but right, and prints "end".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "check.h"

static char** arguments;
static void* kept[2000];
static sigjmp_buf after_fault;

static char* first_page_in(void* block) { return (char*)(((uintptr_t)block + getpagesize() - 1) & -getpagesize()); }
static void on_fault(int number) { siglongjmp(after_fault, 1); }

static void protect_blocks(void) {
  // Each length is rounded up, over whatever follows the block.
  for (int protection = PROT_NONE; protection <= PROT_READ; protection++) {
    char* block = valloc(3000000 + protection * 3000000);
    CHECK(mprotect(block, 3000000 + protection * 3000000, protection) == 0);
    free(protection == PROT_NONE ? block : realloc(block, 20000000));
  }
  // Only in a slab does a small block have its page to itself.
  CHECK(mprotect(kept[0] = getpagesize() == 4096 ? valloc(100) : pvalloc(100), 100, PROT_NONE) == 0);
  // A coroutine's stack, whose guard page is never made whole again.
  for (int i = 0; i < 20; i++) {
    char* stack = malloc(60000 + 2 * getpagesize());
    CHECK(mprotect(first_page_in(stack + 64), getpagesize(), PROT_NONE) == 0);
    i < 1 ? free(stack) : (void)(kept[i] = stack);
  }
}

static void handle_own_fault(void) {
  volatile char* block = valloc(2 * getpagesize());
  signal(SIGSEGV, on_fault);
  CHECK(mprotect((void*)block, getpagesize(), PROT_READ) == 0);
  if (sigsetjmp(after_fault, 1) == 0) CHECK(!(*block = 1));
  CHECK(mprotect((void*)block, getpagesize(), PROT_READ | PROT_WRITE) == 0);
  free((void*)block);
}

static void discard_pages(void) {
  char* block = memset(valloc(1000000), 1, 1000000);
  CHECK(madvise(block, 1000000, MADV_DONTNEED) == 0);
  free(block);
}

static void wipe_on_fork(void) {
  char* secret = valloc(getpagesize());
  char* generation = valloc(getpagesize() + 64);
  CHECK(madvise(secret, getpagesize(), MADV_WIPEONFORK) == 0 &&
        madvise(generation, getpagesize() + 64, MADV_WIPEONFORK) == 0);
  free(secret);
  if (fork() == 0) _exit(generation[getpagesize()]++);
  wait(NULL);
  kept[0] = generation;
}

static void limit_own_address_space(void) {
  for (int i = 0; i < 8; i++) free(malloc(30 << 20));
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, 200 << 20}) == 0);
  CHECK((kept[0] = malloc(100 << 20)) != NULL);
}

static void reserve_blocks(void) {
  for (int i = 0; i < 2000; i++) kept[i] = malloc(getpagesize() * 25 - 2400);
  for (int i = 0; i < 2000; i += 2) free(kept[i]);
  free(realloc(malloc(1 << 30), (1 << 30) + 1));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  CHECK(usage.ru_maxrss < 15000 * (getpagesize() / 1024));
}

// As a virtual machine's cages do. Each mapping lies below the last, down through the addresses that we meant to use.
static void reserve_address_space(void) {
  const size_t step = (uintptr_t)&errno / 512;
  for (int i = 0; i < 100; i++) {
    CHECK(mmap(NULL, step, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    CHECK((kept[i] = realloc(malloc(40 << 20), 41 << 20)) != NULL);
  }
  for (int i = 0; i < 100; i++) free(kept[i]);
}

static void use_what_is_usable(void) {
  for (size_t size = 0; size < 9000; size += 37) {
    char* block = malloc(size);
    CHECK(malloc_usable_size(block) == size);
    free(memset(block, 1, size));
  }
  char* page = pvalloc(1);
  CHECK(malloc_usable_size(page) == getpagesize());
  free(memset(page, 1, getpagesize()));
}

static void print_fill(void) {
  unsigned char* small = malloc(40);
  unsigned char* large = malloc(200000);
  unsigned char* grown = realloc(calloc(1, 5000), 9000);
  printf("%x %x %x %x ", small[39], large[100000], grown[4999], grown[5000]);
  kept[0] = small, kept[1] = large, kept[2] = grown;
}

static void keep_pointers_in_odd_blocks(void) {
  for (size_t size = 17, i = 0; size < 100000; size = size * 8 + 1) {
    void* inner = malloc(1);
    CHECK((uintptr_t)(kept[i] = malloc(size)) % 2 == 1);
    memcpy((char*)kept[i++] + size - 9, &inner, sizeof inner);
  }
  CHECK((uintptr_t)(kept[10] = malloc(24)) % 8 == 0);
  CHECK((uintptr_t)(kept[11] = memalign(64, 7)) % 64 == 0);
}

static void load_plugin(void) {
  char* early = strdup("early");
  CHECK(dlopen(arguments[0], RTLD_NOW) != NULL);
  early = realloc(early, 5000);
  CHECK(strcmp(early, "early") == 0);
  free(early);
}

// Runs a command as on a kernel before 6.13, which does not know MADV_GUARD_INSTALL.
static void without_guard_markers(void) {
  struct sock_filter program[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
                                  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
                                  BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 102, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, program}) == 0);
  CHECK(execv(arguments[0], arguments) == 0);
}

#define HABIT(name) \
  if (strcmp(argv[1], #name) == 0) habit = name

int main(int argc, char** argv) {
  void (*habit)(void) = NULL;
  arguments = argv + 2;
  HABIT(protect_blocks);
  HABIT(handle_own_fault);
  HABIT(discard_pages);
  HABIT(wipe_on_fork);
  HABIT(limit_own_address_space);
  HABIT(reserve_blocks);
  HABIT(reserve_address_space);
  HABIT(use_what_is_usable);
  HABIT(print_fill);
  HABIT(keep_pointers_in_odd_blocks);
  HABIT(load_plugin);
  HABIT(without_guard_markers);
  habit();
  puts("end");
}
