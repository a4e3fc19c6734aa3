// Waits in each kind of call: on the main thread in turn, and then on a thread each. Prints what went wrong, or "ok".
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../support/cpu.h"

enum { wait_ms = 100 };
static const struct timespec wait_time = {0, wait_ms * 1000000L};
static __thread volatile sig_atomic_t rang;
static volatile sig_atomic_t child_signals;
static _Atomic int failures;

static void ring(int number) { rang = 1; }
static void count_child(int number) { ++child_signals; }

// If it rang before the wait began, that would never end. So a slow machine gets longer.
static void set_alarm(int number) {
  const long ms = wait_ms * atol(getenv("SLOWDOWN") ?: "1");
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
  event._sigev_un._tid = gettid();
  timer_t timer;
  rang = 0;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value = {ms / 1000, ms % 1000 * 1000000}}, NULL);
}

static int with_timeout(int socket) {
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, wait_ms * 1000}, sizeof(struct timeval));
  return socket;
}

static int new_listener(void) {
  int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  bind(listener, (struct sockaddr*)&(struct sockaddr_un){AF_UNIX}, sizeof(sa_family_t));
  listen(listener, 1);
  return listener;
}

static void* connect_later(void* listener) {
  struct sockaddr_un address;
  socklen_t size = sizeof address;
  getsockname((intptr_t)listener, (struct sockaddr*)&address, &size);
  nanosleep(&wait_time, NULL);
  connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr*)&address, size);
  return NULL;
}

// Each returns whether its call ended as it should.
static int in_sleep(void) { return sleep(1) == 0; }
static int in_usleep(void) { return usleep(wait_ms * 1000) == 0; }
static int in_nanosleep(void) { return nanosleep(&wait_time, NULL) == 0; }
static int in_poll(void) { return poll(NULL, 0, wait_ms) == 0; }
static int in_ppoll(void) { return ppoll(NULL, 0, &wait_time, NULL) == 0; }
static int in_select(void) { return select(0, NULL, NULL, NULL, &(struct timeval){0, wait_ms * 1000}) == 0; }
static int in_epoll_wait(void) { return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, wait_ms) == 0; }

// The second call is at the same place with the same arguments, and must not be taken for the rest of the first.
static int in_two_epoll_waits(void) {
  int epoll = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0), results = 0;
  struct epoll_event event = {EPOLLIN | EPOLLONESHOT};
  epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &event);
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value = wait_time}, NULL);
  for (int i = 0; i < 2; ++i) results += epoll_wait(epoll, &event, 1, 2 * wait_ms);
  return results == 1;
}

static int in_pause(void) {
  set_alarm(SIGUSR1);
  sigset_t mask = {0};
  return pause() == -1 && errno == EINTR && rang && pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 &&
         sigisemptyset(&mask);
}

static int in_sigsuspend(void) {
  sigset_t none;
  sigemptyset(&none);
  set_alarm(SIGRTMIN);
  return sigsuspend(&none) == -1 && rang;
}

static int in_many_waits(void) {
  int right = 1;
  for (int i = 0; i < 8 && right; ++i) right = in_epoll_wait() && in_pause() && in_sigsuspend();
  return right;
}

static void note_cancellation(void* flag) { *(int*)flag = 1; }

static void* pause_for_ever(void* cancelled) {
  pthread_cleanup_push(note_cancellation, cancelled);
  pause();
  pthread_cleanup_pop(0);
  return NULL;
}

// Cancelling unwinds the stack, from wherever the thread was left waiting.
static int in_cancelled_pause(void) {
  int cancelled = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, pause_for_ever, &cancelled);
  nanosleep(&wait_time, NULL);
  return pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0 && cancelled;
}

static int in_sleep_until_signal(void) {
  set_alarm(SIGUSR1);
  return sleep(1000) > 0 && rang;
}

static int in_sigtimedwait(void) {
  sigset_t none;
  sigemptyset(&none);
  return sigtimedwait(&none, NULL, &wait_time) == -1 && errno == EAGAIN;
}

static int in_sem_timedwait(void) {
  sem_t never;
  sem_init(&never, 0, 0);
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_sec += (end.tv_nsec + wait_time.tv_nsec) / 1000000000;
  end.tv_nsec = (end.tv_nsec + wait_time.tv_nsec) % 1000000000;
  return sem_timedwait(&never, &end) == -1 && errno == ETIMEDOUT;
}

static int in_read(void) {
  int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value = wait_time}, NULL);
  return read(timer, &(uint64_t){0}, 8) == 8;
}

static int in_timed_read(void) {
  int pair[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  return read(with_timeout(pair[0]), &(char){0}, 1) == -1 && errno == EAGAIN;
}

static int in_timed_accept(void) { return accept(with_timeout(new_listener()), NULL, NULL) == -1 && errno == EAGAIN; }

static int in_accept(void) {
  intptr_t listener = new_listener();
  pthread_t client;
  pthread_create(&client, NULL, connect_later, (void*)listener);
  return accept(listener, NULL, NULL) >= 0 && pthread_join(client, NULL) == 0;
}

static int with_vector_registers(void) {
  unsigned char before[512], after[512];
  for (int i = 0; i < sizeof before; ++i) before[i] = i * 7 + i / 256 + 1;
  const size_t size = sleep_between(before, &wait_time, after);
  return size != 0 && memcmp(before, after, size) == 0;
}

#define WAIT(function, ms) {#function, function, ms}
static const struct wait {
  const char* name;
  int (*call)(void);
  int ms;
} waits[] = {WAIT(in_sleep, 1000),
             WAIT(in_usleep, wait_ms),
             WAIT(in_nanosleep, wait_ms),
             WAIT(in_poll, wait_ms),
             WAIT(in_ppoll, wait_ms),
             WAIT(in_select, wait_ms),
             WAIT(in_epoll_wait, wait_ms),
             WAIT(in_two_epoll_waits, 3 * wait_ms),
             WAIT(in_pause, wait_ms),
             WAIT(in_sigsuspend, wait_ms),
             WAIT(in_sleep_until_signal, wait_ms),
             WAIT(in_sigtimedwait, wait_ms),
             WAIT(in_sem_timedwait, wait_ms),
             WAIT(in_read, wait_ms),
             WAIT(in_timed_read, wait_ms),
             WAIT(in_timed_accept, wait_ms),
             WAIT(with_vector_registers, wait_ms),
             WAIT(in_accept, wait_ms),
             WAIT(in_cancelled_pause, wait_ms)};
enum { wait_count = sizeof waits / sizeof *waits };

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void* check(void* erased) {
  const struct wait* wait = erased;
  double start = now_ms();
  int right = wait->call();
  double took = now_ms() - start;
  // A socket's timeout is counted in the kernel's ticks.
  if (right && took >= wait->ms - 10) return NULL;
  ++failures;
  printf("%s on %s: %s after %.0f ms\n", wait->name, gettid() == getpid() ? "the main thread" : "another thread",
         right ? "over" : strerror(errno), took);
  return NULL;
}

// With an argument, many threads wait over and over, which is how the narrow races show.
int main(int argc, char** argv) {
  signal(SIGUSR1, ring);
  signal(SIGRTMIN, ring);
  signal(SIGCHLD, count_child);
  static const struct wait crowd_wait = WAIT(in_many_waits, 0);
  for (int i = 0; argc == 1 && i < wait_count; ++i) check((void*)&waits[i]);

  pthread_t threads[wait_count];
  for (int i = 0; i < wait_count; ++i)
    pthread_create(&threads[i], NULL, check, (void*)(argc == 1 ? &waits[i] : &crowd_wait));
  int children_seen = 0;
  for (int i = 0; i < wait_count; ++i) {
    while (pthread_tryjoin_np(threads[i], NULL) != 0) children_seen += waitpid(-1, NULL, WNOHANG) != -1, usleep(1000);
  }
  if (children_seen + child_signals > 0)
    printf("%d children, %d SIGCHLD\n", children_seen, child_signals);
  else if (failures == 0)
    puts("ok");
}
