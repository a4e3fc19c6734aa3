// Watches SIGCHLD to the very end, and waits in an exit handler until it has no child left.
// It must hear of the three children that it started, and of no other.
// expect-leaked: 272 1
// expect-leaked-in-all: 272 1
// expect-stdout: reaped 3
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

enum { CHILDREN = 3 };
static volatile pid_t children[CHILDREN];

static int is_own(pid_t pid) {
  for (int i = 0; i < CHILDREN; i++)
    if (children[i] == pid) return 1;
  return 0;
}

static void on_child(int number, siginfo_t* info, void* context) {
  static const char complaint[] = "SIGCHLD from a child that the program never started\n";
  (void)number, (void)context;
  if (!is_own(info->si_pid)) {
    write(2, complaint, sizeof complaint - 1);
    _exit(1);
  }
}

static int reap_all(void) {
  int reaped = 0, status;
  for (;;) {
    pid_t pid = wait(&status);
    if (pid < 0 && errno == ECHILD) return reaped;
    if (pid < 0 && errno == EINTR) continue;
    CHECK(is_own(pid) && status == 0);
    reaped++;
  }
}

static void at_exit(void) { printf("reaped %d\n", reap_all()); }

// Streams are flushed after every exit handler, so this is the last of the program's code to run.
static ssize_t at_last_flush(void* cookie, const char* data, size_t size) {
  (void)cookie, (void)data;
  CHECK(reap_all() == 0);
  return size;
}

int main(void) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  CHECK(sigaction(SIGCHLD, &(struct sigaction){.sa_sigaction = on_child, .sa_flags = SA_SIGINFO}, NULL) == 0);
  sigprocmask(SIG_BLOCK, &child_signal, NULL);
  for (int i = 0; i < CHILDREN; i++) {
    CHECK((children[i] = fork()) >= 0);
    if (children[i] == 0) {
      usleep(20000 * i);
      _exit(0);
    }
  }
  sigprocmask(SIG_UNBLOCK, &child_signal, NULL);

  FILE* last = fopencookie(NULL, "w", (cookie_io_functions_t){.write = at_last_flush});
  CHECK(last && fputc('.', last) == '.' && atexit(at_exit) == 0);
  lose_block(272);
  scrub();
}
