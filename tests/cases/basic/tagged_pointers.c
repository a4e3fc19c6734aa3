// Where the processor passes over a pointer's top byte, a program may keep a tag there. Such a pointer holds its block,
// and can be resized and freed.
// expect-leaked: 573 1
// expect-bad-frees: double-free 1
// expect-stdout: kept
// build: -fno-builtin
#include <malloc.h>
#include <stdint.h>
#include <string.h>

#include "../../support/cpu.h"
#include "../lose.h"

struct node {
  struct node* next;
};
struct node* volatile list;

static void* tagged(void* pointer) { return (void*)((uintptr_t)pointer | (TAG_BITS & 0x5a5a5a5a5a5a5a5a)); }

__attribute__((noinline)) static void use_tags(void) {
  list = tagged(malloc(100));
  list->next = tagged(malloc(100000));

  char* text = strcpy(tagged(malloc(10)), "kept");
  CHECK(malloc_usable_size(text) >= 10);
  text = tagged(realloc(text, 5000));
  puts(text);
  free(text);
  free(text);
}

int main(void) {
  use_tags();
  lose(573);
}
