// Under a filter that would keep a handler from passing a fault on, it still dies of that fault.
// expect-unchecked: sandboxed
// expect-exit: 139
#define _GNU_SOURCE
#include <sys/syscall.h>

#include "../seccomp.h"

int main(void) {
  install_filter((int[]){SYS_write, -1}, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
  return *(volatile int*)8;
}
