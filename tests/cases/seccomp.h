#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "check.h"

// Answers the listed system calls with `listed`, and all others with `rest`. The list ends in -1.
static void install_filter(const int* calls, unsigned listed, unsigned rest) {
  struct sock_filter program[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
  unsigned short size = 1;
  for (; *calls >= 0; calls++) {
    program[size++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, *calls, 0, 1);
    program[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
  }
  program[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, rest);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){size, program}) == 0);
}
