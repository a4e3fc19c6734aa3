// malloc is called from generated code with garbage in its frame pointer, on a stack made by hand that ends at a page
// which cannot be read.
// expect-leaked: 116 1
// expect-stdout: came back
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../check.h"
#include "../scrub.h"

int main(void) {
  static const unsigned char code[] = {
      0x55, 0x53,        // push rbp; push rbx
      0x48, 0x89, 0xe3,  // mov rbx, rsp
      0x48, 0x89, 0xd4,  // mov rsp, rdx
      0x48, 0x89, 0xd5,  // mov rbp, rdx
      0xff, 0xd6,        // call rsi
      0x48, 0x89, 0xdc,  // mov rsp, rbx
      0x31, 0xc0,        // xor eax, eax
      0x5b, 0x5d, 0xc3,  // pop rbx; pop rbp; ret
  };
  char* pages = mmap(NULL, 5 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages + 4096, 4096, PROT_NONE) == 0 && mprotect(pages + 4 * 4096, 4096, PROT_NONE) == 0);
  memcpy(pages, code, sizeof code);
  ((void (*)(size_t, void*, void*))pages)(116, malloc, pages + 4 * 4096);
  CHECK(munmap(pages, 5 * 4096) == 0);
  scrub();
  puts("came back");
}
