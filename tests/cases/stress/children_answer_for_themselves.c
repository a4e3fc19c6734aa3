// The parent leaks before it forks. Each of three children leaks a block of its own, and none repeats the parent's.
// expect-leaked: 701 1
// expect-leaked-in-all: 1034 4
// expect-frame: parent_leak
// expect-frame: child_leak
// expect-stdout: statuses kept
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((noinline)) void parent_leak(void) {
  sink = malloc(701);  // site
  sink = NULL;
}

__attribute__((noinline)) void child_leak(void) {
  sink = malloc(111);  // site
  sink = NULL;
}

int main(void) {
  parent_leak();
  for (int i = 0; i < 3; i++) {
    int status;
    pid_t child = fork();
    if (child == 0) {
      child_leak();
      scrub();
      exit(i);
    }
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) != i) return 2;
  }
  scrub();
  puts("statuses kept");
  return 0;
}
