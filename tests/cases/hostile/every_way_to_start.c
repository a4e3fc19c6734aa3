// With its environment cleared and in another directory, it starts itself in every way. Each child leaks.
// expect-leaked: 0 0
// expect-leaked-in-all: 1287 11
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static void finish(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    lose(117);
    return 0;
  }
  char* arguments[] = {argv[0], "child", NULL};
  char* nothing[] = {NULL};
  char command[4096];
  pid_t child;
  snprintf(command, sizeof command, "exec '%s' \"it's\"", argv[0]);
  CHECK(clearenv() == 0 && chdir("/") == 0);

  for (int way = 0; way < 6; way++) {
    if ((child = fork()) == 0) {
      if (way == 0) execv(argv[0], arguments);
      if (way == 1) execle(argv[0], argv[0], "child", NULL, nothing);
      if (way == 2) execlp(argv[0], argv[0], "child", NULL);
      if (way == 3) fexecve(open(argv[0], O_RDONLY), arguments, nothing);
      if (way == 4) syscall(SYS_execve, argv[0], arguments, NULL);
      if (way == 5) execl("/no/such/file", "", NULL), lose(117), exit(0);
      _exit(1);
    }
    finish(child);
  }
  if ((child = vfork()) == 0) _exit(execve(argv[0], arguments, nothing));
  finish(child);
  if ((child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) == 0) lose(117), _exit(0);
  finish(child);
  CHECK(posix_spawn(&child, argv[0], NULL, NULL, arguments, nothing) == 0);
  finish(child);
  CHECK(system(command) == 0);
  CHECK(pclose(popen(command, "r")) == 0);
}
