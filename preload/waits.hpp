// The calls that a signal handler makes fail even if it has SA_RESTART, and that pass their first argument on to the
// kernel. Those on sockets do so only with a timeout.
#pragma once

// clang-format off
#define BT_FOR_EACH_WAIT(each)                                                                                      \
  each(poll) each(__poll_chk) each(ppoll) each(__ppoll_chk) each(select) each(pselect)                              \
  each(epoll_wait) each(epoll_pwait) each(epoll_pwait2)                                                             \
  each(clock_nanosleep) each(sigsuspend) each(sigtimedwait) each(sigwaitinfo)                                       \
  each(semop) each(semtimedop) each(msgrcv) each(msgsnd)                                                            \
  each(read) each(__read_chk) each(readv) each(recv) each(__recv_chk) each(recvfrom) each(__recvfrom_chk)           \
  each(recvmsg) each(recvmmsg) each(write) each(writev) each(send) each(sendto) each(sendmsg) each(sendmmsg)        \
  each(connect)
// clang-format on
