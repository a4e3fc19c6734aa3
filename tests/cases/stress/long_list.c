// Leaks a linked list of five million nodes and keeps another of one million.
// A recursive or quadratic scan does not finish.
// expect-leaked: 80000000 5000000
// expect-stdout: ok
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

struct node {
  struct node* next;
  long value;
};
static struct node* volatile kept, * volatile dropped;

__attribute__((noinline)) static void build(struct node* volatile* head, long length) {
  for (long i = 0; i < length; i++) {
    struct node* node = malloc(sizeof *node);
    CHECK(node);
    *node = (struct node){*head, 0};
    *head = node;
  }
}

int main(void) {
  build(&dropped, 5000000);
  build(&kept, 1000000);
  dropped = NULL;
  scrub();
  puts("ok");
}
