// Does one thing that depends on the C library, the kernel or the allocator. Its argument says what.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void* volatile kept;

static void* lose_through_freed_block(void* unused) {
  void* volatile* holder = malloc(20000);
  holder[2000] = malloc(111);
  kept = malloc(20000);
  free((void*)holder);
  return NULL;
}

static void* do_nothing(void* unused) { return NULL; }

static void run_thread(void* (*routine)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, routine, NULL);
  pthread_join(thread, NULL);
}

static void spawn_with_pidfd(char* self) {
  for (int searching = 0; searching < 2; ++searching) {
    int (*spawn)(int*, const char*, void*, void*, char**, char**) =
        dlsym(RTLD_DEFAULT, searching ? "pidfd_spawnp" : "pidfd_spawn");
    int child;
    if (spawn(&child, self, NULL, NULL, (char*[]){self, "lose", NULL}, (char*[]){"A=1", NULL}) != 0) exit(1);
    wait(NULL);
  }
}

static void free_with_sizes(void) {
  void (*free_sized)(void*, size_t) = dlsym(RTLD_DEFAULT, "free_sized");
  void (*free_aligned_sized)(void*, size_t, size_t) = dlsym(RTLD_DEFAULT, "free_aligned_sized");
  free_sized(NULL, 0);
  free_sized(calloc(5, 8), 40);
  free_aligned_sized(aligned_alloc(64, 128), 64, 128);
  free_sized(malloc(40), 41);
  free_aligned_sized(aligned_alloc(64, 128), 32, 128);
}

// The only pointers lie on both sides of a gigabyte of guard pages, in a mapping and in a block.
static void hold_beside_guards(void) {
  enum { size = 1 << 30, guard_install = 102 };
  const size_t page = getpagesize();
  void** places[] = {mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), kept = valloc(size)};
  for (int i = 0; i < 2; ++i) {
    places[i][0] = malloc(1);
    places[i][size / sizeof(void*) - 1] = malloc(1);
    if (madvise((char*)places[i] + page, size - 2 * page, guard_install) != 0) exit(1);
  }
}

__attribute__((noinline)) static void exit_holding(void* block) {
  void* volatile held = block;
  __asm__ volatile("" : : "r"(&held) : "memory");
  exit(0);
}

static void* drain(void* descriptor) {
  while (read((long)descriptor, &(char){0}, 1) > 0) {
  }
  return NULL;
}

static void log_through_thread(void) {
  int ends[2];
  pthread_t thread;
  if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0) exit(1);
  pthread_create(&thread, NULL, drain, (void*)(long)ends[0]);
  run_thread(lose_through_freed_block);
  fprintf(stderr, "%200000s", "");
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "lose") == 0) run_thread(lose_through_freed_block);
  if (strcmp(argv[1], "thread") == 0) run_thread(do_nothing);
  if (strcmp(argv[1], "spawn") == 0) spawn_with_pidfd(argv[0]);
  if (strcmp(argv[1], "sized") == 0) free_with_sizes();
  if (strcmp(argv[1], "guards") == 0) hold_beside_guards();
  if (strcmp(argv[1], "plugin") == 0) return ((int (*)(void))dlsym(dlopen(argv[2], RTLD_LAZY), "work"))();
  if (strcmp(argv[1], "logger") == 0) log_through_thread();
  if (strcmp(argv[1], "exit") == 0) exit_holding(malloc(123));
  for (int i = 2; i < argc; ++i) printf("%s %d\n", argv[i], dlsym(RTLD_DEFAULT, argv[i]) != NULL);
}
