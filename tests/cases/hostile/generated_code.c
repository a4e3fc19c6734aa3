// malloc is called from generated code with garbage in its frame pointer, on a stack made by hand that ends at a page
// which cannot be read.
// expect-leaked: 116 1
// expect-stdout: came back
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../support/cpu.h"
#include "../check.h"
#include "../scrub.h"

int main(void) {
  static const char code[] = CODE_THAT_SWITCHES_STACKS;
  const size_t page = getpagesize();
  char* pages = mmap(NULL, 5 * page, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages + page, page, PROT_NONE) == 0 && mprotect(pages + 4 * page, page, PROT_NONE) == 0);
  memcpy(pages, code, sizeof code);
  __builtin___clear_cache(pages, pages + sizeof code);
  ((void (*)(size_t, void*, void*))pages)(116, malloc, pages + 4 * page);
  CHECK(munmap(pages, 5 * page) == 0);
  scrub();
  puts("came back");
}
