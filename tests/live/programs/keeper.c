// Does what its arguments say, in order.
#define _GNU_SOURCE
#include <backtrack/runtime.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct entry {
  struct entry* next;
  char* page;
};
struct table {
  struct entry* first;
};

struct table* cache;
char* ballast;

struct table* make_table(void) { return calloc(1, sizeof(struct table)); }
struct entry* make_entry(void) { return malloc(sizeof(struct entry)); }
char* make_page(void) { return malloc(1000); }

void grow(void) {
  if (cache == NULL) cache = make_table();
  for (int i = 0; i < 100; ++i) {
    struct entry* entry = make_entry();
    *entry = (struct entry){cache->first, make_page()};
    cache->first = entry;
  }
}

void lose(void) { malloc(333); }

void hide_in(int flags, int advice) {
  void** pages = mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
  madvise(pages, 4096, advice);
  *pages = malloc(555);
}

void scrub_stack(void) { memset(alloca(1 << 16), 0, 1 << 16); }
void* idle(void* unused) {
  for (;;) pause();
}
void on_timer(union sigval unused) {}

void announce(void) {
  printf("pid %d\n", getpid());
  fflush(stdout);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const char* step = argv[i];
#define ON(name) else if (strcmp(step, name) == 0)
    if (strncmp(step, "snapshot=", 9) == 0) printf("%d\n", backtrack_snapshot(step + 9));
    ON("grow") grow();
    ON("lose") lose();
    ON("ballast") ballast = calloc(1, 5000000);
    ON("shared") hide_in(MAP_SHARED, MADV_NORMAL);
    ON("dontfork") hide_in(MAP_PRIVATE, MADV_DONTFORK);
    ON("wipeonfork") hide_in(MAP_PRIVATE, MADV_WIPEONFORK);
    ON("thread") pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    ON("timer") {
      struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
      timer_create(CLOCK_MONOTONIC, &event, &(timer_t){0});
    }
    ON("fork") {
      if (fork() != 0) return wait(NULL) < 0;
    }
    ON("exec") {
      usleep(1000);
      argv[i] = argv[0];
      execv(argv[0], argv + i);
    }
    ON("unshare") {
      if (unshare(CLONE_NEWNET) != 0) return puts("pid 0") < 0;
    }
    ON("nobody") {
      if (setuid(65534) != 0) return 1;
    }
    ON("leave") announce(), pthread_exit(NULL);
    ON("wait") announce(), idle(NULL);
    ON("trickle") for (announce();; usleep(10000)) grow();
    ON("die-when-scanned") {
      // Its copy has a long scan ahead, and shows up as a child that only __WALL sees.
      for (int j = 0; j < 3000; ++j) grow();
      for (announce(); waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0;) usleep(100);
      return 0;
    }
    else return 2;
    scrub_stack();
  }
}
