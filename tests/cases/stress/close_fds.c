// Closes every descriptor above 2, reuses the numbers for its own files and goes on allocating.
// Nothing else may read, write or close those files.
// expect-leaked: 544 2
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

enum { FIRST = 3, LAST = 1000 };
static const char CONTENT[] = "0123456789abcdef";

static void churn(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  free(block);
}

__attribute__((noinline)) static void churn_on_fresh_pages(int pages) {
  volatile char page[4096];
  page[0] = 1;
  for (size_t size = 1; size < 500; size++) churn(size);
  if (pages > 1) churn_on_fresh_pages(pages - 1);
  page[1] = page[0];
}

static void* allocate(void* arg) {
  churn_on_fresh_pages(32);
  return arg;
}

int main(void) {
  static ino_t inodes[LAST + 1];
  struct stat info;
  lose_block(256);
  closefrom(FIRST);
  for (int fd = FIRST; fd <= LAST; fd++) {
    CHECK(memfd_create("file", 0) == fd);
    CHECK(pwrite(fd, CONTENT, sizeof CONTENT, 0) == sizeof CONTENT && fstat(fd, &info) == 0);
    inodes[fd] = info.st_ino;
  }

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, allocate, NULL) == 0);
  allocate(NULL);
  pthread_join(thread, NULL);
  usleep(50000);

  for (int fd = FIRST; fd <= LAST; fd++) {
    char text[64];
    CHECK(fstat(fd, &info) == 0 && info.st_ino == inodes[fd]);
    CHECK(lseek(fd, 0, SEEK_CUR) == 0);
    CHECK(pread(fd, text, sizeof text, 0) == sizeof CONTENT && strcmp(text, CONTENT) == 0);
  }
  lose_block(288);
  scrub();
  puts("ok");
}
