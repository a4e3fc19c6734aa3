// Threads that allocate, resize and pass blocks to each other, and that come and go, until the file argv[1] exists.
// Every round does the same work, so the output depends on nothing but its being done right.
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { thread_count = 4, slot_count = 64 };

struct node {
  struct node* next;
  unsigned char bytes[];
};

static _Atomic(struct node*) slots[slot_count];

static void* work(void* seed) {
  uint64_t state = (uintptr_t)seed * 2654435761u + 1, sum = 0;
  struct node* list = NULL;
  for (int i = 0; i < 2000; ++i) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    size_t size = 1 + (state >> 40) % (i % 100 == 0 ? 200000 : 300);
    struct node* node = i % 2 ? malloc(sizeof *node + 1) : calloc(1, sizeof *node + size);
    node->bytes[0] = state >> 56;
    node->next = list;
    list = i % 3 ? node : realloc(node, sizeof *node + 2 * size);
    if (i % 4 != 0) continue;
    node = list;
    list = node->next;
    node->next = NULL;
    free(atomic_exchange(&slots[state >> 58], node));
  }
  while (list != NULL) {
    struct node* next = list->next;
    sum = sum * 31 + list->bytes[0];
    free(list);
    list = next;
  }
  return (void*)(uintptr_t)sum;
}

static uint64_t round_of_work(void) {
  pthread_t threads[thread_count];
  for (uintptr_t i = 0; i < thread_count; ++i) pthread_create(&threads[i], NULL, work, (void*)i);
  uint64_t sum = (uintptr_t)work((void*)thread_count);
  for (int i = 0; i < thread_count; ++i) {
    void* result;
    pthread_join(threads[i], &result);
    sum ^= (uintptr_t)result;
  }
  return sum;
}

int main(int argc, char** argv) {
  uint64_t first = round_of_work();
  while (access(argv[1], F_OK) != 0) {
    if (round_of_work() != first) puts("a round went wrong");
    usleep(2000);
  }
  printf("%llx\n", (unsigned long long)first);
}
