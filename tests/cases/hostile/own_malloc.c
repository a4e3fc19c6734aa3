// It has a malloc of its own, so none of its blocks pass through the preload.
// expect-unchecked: own-malloc
// expect-stdout: served
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>

static _Alignas(16) char heap[1 << 20];
static size_t used;

void* malloc(size_t size) { return heap + (used += (size + 15) & ~15UL) - ((size + 15) & ~15UL); }
void free(void* block) {}

int main(void) { puts("served"); }
