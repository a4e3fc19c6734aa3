// Does what its arguments say, one step after another.
#define _GNU_SOURCE
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../cases/scrub.h"

void* volatile sink;

__attribute__((noinline)) static void lose_block(void) {
  sink = malloc(100);
  sink = NULL;
}

__attribute__((noinline)) static void free_twice(void) {
  sink = malloc(40);
  free(sink);
  free(sink);
  sink = NULL;
}

// Unlike stdio, these two allocate nothing, so the steps alone decide what is on the heap and the stack.
static void say(const char* format, int value) {
  static char line[64];
  write(STDOUT_FILENO, line, snprintf(line, sizeof line, format, value));
}

static char first_of_line(void) {
  static char line[64];
  read(STDIN_FILENO, line, sizeof line);
  return line[0];
}

// Prints each signal's number as it comes, until SIGTERM.
static void echo_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  say("ready\n", 0);
  for (int signal; (signal = sigwaitinfo(&all, NULL)) != SIGTERM;) say("[%d]", signal);
  say("done\n", 0);
}

// A child takes the remaining steps, and its parent waits for it and ends.
static void continue_in_child(void) {
  if (fork() == 0) return;
  wait(NULL);
  exit(0);
}

static int spawn(char** command) {
  pid_t child;
  return posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 || wait(NULL) < 0;
}

int main(int argc, char** argv) {
  for (char** step = argv + 1; *step != NULL; ++step) {
    if (!strcmp(*step, "leak")) lose_block();
    if (!strcmp(*step, "double-free")) free_twice();
    scrub();
    if (!strcmp(*step, "pid")) say("pid %d\n", getpid());
    if (!strcmp(*step, "pause")) pause();
    if (!strcmp(*step, "echo-line")) say("read %c\n", first_of_line());
    if (!strcmp(*step, "echo-signals")) echo_signals();
    if (!strcmp(*step, "own-group")) setpgid(0, 0);
    if (!strcmp(*step, "fork")) continue_in_child();
    if (!strcmp(*step, "become-nobody") && (setgid(65534) != 0 || setuid(65534) != 0)) return 1;
    if (!strcmp(*step, "raise")) raise(atoi(step[1]));
    if (!strcmp(*step, "tell-parent")) kill(getppid(), atoi(step[1]));
    if (!strcmp(*step, "exit")) return atoi(step[1]);
    if (!strcmp(*step, "exec")) return execvp(step[1], step + 1);
    if (!strcmp(*step, "spawn")) return spawn(step + 1);
  }
  return 0;
}
