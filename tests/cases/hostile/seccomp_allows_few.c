// A filter kills it for anything but what it needs itself.
// expect-unchecked: sandboxed
// expect-stdout: survived
// expect-exit: 3
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

#include "../lose.h"
#include "../seccomp.h"

int main(void) {
  install_filter((int[]){SYS_write, SYS_brk, SYS_getrandom, SYS_exit_group, -1}, SECCOMP_RET_ALLOW,
                 SECCOMP_RET_KILL_PROCESS);
  for (int i = 0; i < 100000; i++) lose_block(16 + i % 50);
  write(1, "survived\n", 9);
  return 3;
}
