// Usage: heap SHAPE COUNT. Makes COUNT blocks of 32 bytes, as a `list` or as the chains of a hash `table`.
// It prints "ready", and then obeys its input, a letter at a time:
//   p  spin until the next letter, and print the longest step of the CPU clock and the wall time of that step
//   c  print the CPU time of 100,000 frees and allocations
// At the end of its input it prints its CPU time so far, and exits with every block still live.
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct node {
  struct node* next;
  uint64_t words[3];
};

struct node** buckets;

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

// A request is handled on this thread, so its CPU clock tells the pause from a turn that another process took.
static void find_pause(void) {
  double longest = 0, longest_wall = 0, cpu = seconds(CLOCK_THREAD_CPUTIME_ID), wall = seconds(CLOCK_MONOTONIC);
  double earlier_wall = wall;
  while (poll(&(struct pollfd){0, POLLIN}, 1, 0) == 0) {
    double next_cpu = seconds(CLOCK_THREAD_CPUTIME_ID), next_wall = seconds(CLOCK_MONOTONIC);
    if (next_cpu - cpu > longest) longest = next_cpu - cpu, longest_wall = next_wall - earlier_wall;
    cpu = next_cpu, earlier_wall = wall, wall = next_wall;
  }
  printf("%f %f\n", longest, longest_wall);
}

static void churn(void) {
  static void* volatile slots[1024];
  double start = seconds(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < 100000; ++i) {
    free(slots[i % 1024]);
    slots[i % 1024] = i % 2 ? malloc(48) : calloc(1, 48);
  }
  printf("%.9f\n", seconds(CLOCK_THREAD_CPUTIME_ID) - start);
}

int main(int argc, char** argv) {
  size_t count = strtoul(argv[2], NULL, 10), bucket_count = strcmp(argv[1], "list") == 0 ? 1 : count / 2;
  buckets = calloc(bucket_count, sizeof *buckets);
  for (uint64_t i = 0, state = 1; i < count; ++i) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    struct node **bucket = &buckets[(state >> 33) % bucket_count], *node = malloc(sizeof *node);
    *node = (struct node){*bucket, {i, i, i}};
    *bucket = node;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  puts("ready");
  for (char letter; read(0, &letter, 1) == 1;) {
    if (letter == 'p') find_pause();
    if (letter == 'c') churn();
  }
  printf("%f\n", seconds(CLOCK_PROCESS_CPUTIME_ID));
}
