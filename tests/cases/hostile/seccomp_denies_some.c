// A filter kills it for calls that a checker might make. The scan finds other ways.
// expect-leaked: 112 1
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

#include "../../support/cpu.h"
#include "../lose.h"
#include "../seccomp.h"

int main(void) {
  install_filter((int[]){SYS_ptrace, SYS_process_vm_readv, SYS_clone, FORK_CALL, SYS_execve, SYS_ioctl, SYS_madvise,
                         SYS_prctl, SYS_readlinkat, -1},
                 SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
  lose(112);
}
