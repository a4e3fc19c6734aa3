// A program that knows nothing of backtrack. Each argument names something to do, and `step` waits for SIGUSR1. The
// loops go on until SIGTERM, and end the program with status 1 at the first thing that is out of order.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline, noipa))
#define EXPECT(condition) ((condition) || stopping ? 0 : (fprintf(stderr, "not so: " #condition "\n"), _exit(1), 0))

struct entry {
  struct entry* next;
  char text[72];
};

static volatile sig_atomic_t stopping;
static const char* plugin_path;
struct entry* journal;
void** small_table;
void** large_table;
void* volatile sink;
void (*volatile saved_free)(void*);

NAMED void remember(void) {
  struct entry* entry = malloc(sizeof *entry);
  entry->next = journal;
  journal = entry;
}
NAMED void fill_small_table(int i) { small_table[i] = malloc(8); }
NAMED void fill_large_table(int i) { large_table[i] = calloc(1, 40); }
NAMED void lose(void) { sink = malloc(500); }
NAMED void* borrow(int i) { return malloc(2000 + 16 * (i % 500)); }
NAMED void map_pages(void) { memset(sink = mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 1 << 20); }

static void say(const char* word) {
  printf("%s\n", word);
  fflush(stdout);
}

static void step(void) {
  static int count;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  printf("step %d\n", count++);
  fflush(stdout);
  EXPECT(sigwaitinfo(&set, NULL) == SIGUSR1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void* allocate_in_loop(void* unused) {
  unsigned char* blocks[256] = {0};
  for (unsigned i = 0, random = 1; !stopping; i++) {
    random = random * 1664525 + 1013904223;
    unsigned char** block = &blocks[random >> 24];
    EXPECT(*block == NULL || **block == random >> 24);
    const size_t size = 1 + (random >> 8) % (i % 64 == 0 ? 200000 : 200);
    if (i % 3 != 0) free(*block);
    *block = i % 3 != 0 ? malloc(size) : realloc(*block, size);
    **block = random >> 24;
  }
  return NULL;
}

/// Keeps numbers in the vector registers, the flags and the red zone.
NAMED static double compute(void) {
  volatile double seed = 0.5;
  double a = seed, b = 1, c = 2;
  for (int i = 0; i < 2000000; i++) a = a * 0.999 + b, b = b * 0.5 + (i & 1 ? c : seed), c = c * 0.25 + 1;
  return a + b + c + seed;
}

static void compute_in_loop(void) {
  const double right = compute();
  while (!stopping) {
    EXPECT(dlopen("/no/such/library.so", RTLD_NOW) == NULL);
    errno = EDOM;
    EXPECT(compute() == right);
    EXPECT(errno == EDOM);
    EXPECT(strstr(dlerror() ?: "", "/no/such/library.so"));
  }
}

static void* load_in_loop(void* unused) {
  while (!stopping) {
    void* plugin = dlopen(plugin_path, RTLD_NOW);
    EXPECT(plugin != NULL && dlclose(plugin) == 0);
    usleep(50);
  }
  return NULL;
}

static void* change_user_in_loop(void* unused) {
  while (!stopping) EXPECT(seteuid(geteuid()) == 0);
  return NULL;
}

static void* fork_in_loop(void* unused) {
  while (!stopping) {
    int status;
    const pid_t child = fork();
    if (child == 0) _exit(dlopen(plugin_path, RTLD_NOW) == NULL);
    for (double start = now(); waitpid(child, &status, WNOHANG) == 0; usleep(200)) EXPECT(now() - start < 20);
    EXPECT(status == 0);
  }
  return NULL;
}

/// The plugin's constructor takes it too.
pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static void hold_lock_in_loop(void) {
  while (!stopping) {
    pthread_mutex_lock(&registry_lock);
    usleep(2000);
    pthread_mutex_unlock(&registry_lock);
    usleep(100);
  }
}

static void report_cleanup(int* unused) { say("cleaned up"); }

static void* await_cancellation(void* never) {
  __attribute__((cleanup(report_cleanup))) int byte;
  say("ready");
  return (void*)read(*(int*)never, &byte, 1);
}

/// The main thread waits for a lock, so only the other can run an errand. It is cancelled at SIGUSR1.
static pthread_t reader;
static void cancel_reader(int signal) {
  pthread_cancel(reader);
  pthread_join(reader, NULL);
  _exit(0);
}
static void start_reader(void) {
  static int never[2];
  sigset_t none;
  EXPECT(pipe(never) == 0 && pthread_create(&reader, NULL, await_cancellation, never) == 0);
  signal(SIGUSR1, cancel_reader);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (;;) pthread_mutex_lock(&registry_lock);
}

static void wait_in_loop(const char* how) {
  int never[2], poller = epoll_create1(0);
  struct epoll_event event;
  sem_t semaphore;
  EXPECT(pipe(never) == 0 && sem_init(&semaphore, 0, 0) == 0);
  while (!stopping) {
    const double start = now();
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec += 20000000) / 1000000000;
    until.tv_nsec %= 1000000000;
    if (!strcmp(how, "usleep")) EXPECT(usleep(20000) == 0);
    if (!strcmp(how, "poll")) EXPECT(poll(NULL, 0, 20) == 0);
    if (!strcmp(how, "select")) EXPECT(select(0, NULL, NULL, NULL, &(struct timeval){0, 20000}) == 0);
    if (!strcmp(how, "epoll")) EXPECT(epoll_wait(poller, &event, 1, 20) == 0);
    if (!strcmp(how, "semaphore")) EXPECT(sem_timedwait(&semaphore, &until) == -1 && errno == ETIMEDOUT);
    if (!strcmp(how, "read")) EXPECT(read(never[0], &event, 1) == 1);
    if (!strcmp(how, "pause")) EXPECT(pause() == 0);
    EXPECT(now() - start > 0.019);
  }
}

static void* idle(void* unused) {
  for (;;) EXPECT(pause() == 0);
}

static void start(void* (*routine)(void*), int count) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  for (pthread_t thread; count-- > 0;) EXPECT(pthread_create(&thread, NULL, routine, NULL) == 0);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void kill_on(int call, int other_call) {
  struct sock_filter program[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ, call, 2, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ, other_call, 1, 0), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
  EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, program}) == 0);
}

static void stop(int signal) { stopping = 1; }

static void stay_in_handler(int signal) {
  say("in handler");
  struct epoll_event event;
  for (const int poller = epoll_create1(0); !stopping;) {
    const double start = now();
    epoll_wait(poller, &event, 1, 100);
    EXPECT(now() - start < 4);
  }
}

int main(int count, char** words) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop}, NULL);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  plugin_path = getenv("PLUGIN");
  saved_free = free;
  small_table = calloc(1000, sizeof *small_table);
  large_table = calloc(100000, sizeof *large_table);

  static void* borrowed[1000];
  for (char** word = words + 1; *word != NULL; word++) {
#define IS(name) (strcmp(*word, name) == 0)
    for (int i = 0; i < 1000; i++) {
      if (IS("remember")) remember();
      if (IS("tables")) fill_small_table(i), fill_large_table(i);
      if (IS("lose")) lose();
      if (IS("borrow")) borrowed[i] = borrow(i);
      if (IS("return-unseen")) saved_free(borrowed[i]), borrowed[i] = NULL;
      if (IS("return")) free(borrowed[i]), borrowed[i] = NULL;
    }
    if (IS("lose")) sink = NULL;
    if (IS("step")) step();
    if (IS("map")) map_pages();
    if (IS("swell")) memset(sink = malloc(64 << 20), 1, 64 << 20);
    if (IS("plugin")) EXPECT(dlopen(plugin_path, RTLD_NOW) != NULL);
    if (IS("thread")) start(idle, 1);
    if (IS("crowd")) start(idle, 300);
    if (IS("allocators")) start(allocate_in_loop, 3);
    if (IS("loader")) start(load_in_loop, 1);
    if (IS("changer")) start(change_user_in_loop, 1);
    if (IS("forker")) start(fork_in_loop, 1);
    if (IS("reader")) start_reader();
    if (IS("hold")) hold_lock_in_loop();
    if (IS("leave")) pthread_exit(NULL);
    if (IS("no-memfd")) kill_on(SYS_memfd_create, SYS_memfd_create);
    if (IS("no-madvise")) kill_on(SYS_madvise, SYS_getppid);
    if (IS("no-clone")) kill_on(SYS_clone, SYS_clone);
    if (IS("no-files")) setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    if (IS("no-large-files")) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    if (IS("handler")) signal(SIGUSR2, stay_in_handler), raise(SIGUSR2);
    if (IS("exec")) return execv(words[0], word);
    if (IS("fork")) {
      const pid_t child = fork();
      int status;
      if (child != 0) return printf("child %d\n", child), fflush(stdout), wait(&status), status != 0;
    }
    if (IS("ready")) say("ready");
    if (IS("allocate")) allocate_in_loop(NULL);
    if (IS("compute")) compute_in_loop();
    if (IS("load")) load_in_loop(NULL);
    if (IS("wait-in")) wait_in_loop(*++word);
    if (IS("sleep-once")) {
      const double start = now();
      EXPECT(usleep(1000000) == 0);
      printf("slept %d\n", (int)(1000 * (now() - start)));
    }
  }
}
