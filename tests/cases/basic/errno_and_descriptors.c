// The program closes every descriptor above 2 and reuses the numbers, then allocates heavily.
// Its files must stay open and empty, errno must start at 0, and free must not change errno.
// expect-leaked: 599 1
// expect-frame: lose_block
// expect-stdout: errno at start 0, changed by free 0, files disturbed 0
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../scrub.h"

enum { FILES = 16 };

void* volatile sink;
static void (*volatile release)(void*) = free;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(599);  // site
  sink = NULL;
}

__attribute__((noinline)) int churn(void) {
  int changed = 0;
  for (int i = 0; i < 20000; i++) {
    void* block = malloc(i % 1000 == 0 ? 2000003 : 17 + i % 400);
    errno = EDOM;
    release(block);
    changed += errno != EDOM;
  }
  return changed;
}

int main(void) {
  int at_start = errno;
  int files[FILES], disturbed = 0;
  ino_t inodes[FILES];
  struct stat info;
  for (int fd = 3; fd < 1024; fd++) close(fd);
  for (int i = 0; i < FILES; i++) {
    files[i] = memfd_create("data", 0);
    if (fstat(files[i], &info)) return 2;
    inodes[i] = info.st_ino;
  }
  int changed = churn();
  lose_block();
  scrub();
  for (int i = 0; i < FILES; i++) disturbed += fstat(files[i], &info) || info.st_ino != inodes[i] || info.st_size != 0;
  printf("errno at start %d, changed by free %d, files disturbed %d\n", at_start, changed, disturbed);
  return 0;
}
