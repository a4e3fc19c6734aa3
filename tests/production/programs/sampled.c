// Each argument names something to do.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED __attribute__((noinline, noipa))

struct node {
  struct node* next;
  char* text;
};

void* volatile sink;
struct node* journal;

NAMED void* xmalloc(size_t size) { return malloc(size); }
NAMED void lose_many(void) { sink = xmalloc(100); }
NAMED void lose_few(void) { sink = xmalloc(100); }
NAMED void lose_one(void) { sink = xmalloc(7); }
NAMED void churn(void) { free(sink = xmalloc(100)); }

NAMED struct node* push(struct node* list) {
  struct node* node = malloc(sizeof *node);
  node->next = list;
  node->text = xmalloc(200);
  return node;
}

NAMED void free_twice(void) {
  void* block = malloc(10);
  free(block);
  free(block);
}

NAMED int read_after_free(void) {
  int* block = malloc(4000);
  free(block);
  return *(volatile int*)block;
}

static void await_step(const char* word) {
  sigset_t step;
  int signal;
  sigemptyset(&step);
  sigaddset(&step, SIGUSR1);
  sigprocmask(SIG_BLOCK, &step, NULL);
  printf("%s pid %d\n", word, getpid());
  fflush(stdout);
  sigwait(&step, &signal);
}

int main(int count, char** words) {
  for (char** word = words + 1; *word != NULL; word++) {
    for (int i = 0; i < 200000; i++) {
      if (!strcmp(*word, "many")) lose_many();
      if (!strcmp(*word, "few") && i % 4 == 0) lose_few();
      if (!strcmp(*word, "churn")) churn();
      if (!strcmp(*word, "keep")) journal = push(journal);
      if (!strcmp(*word, "pairs")) sink = push(NULL);
      if (!strcmp(*word, "use-after-free") && i < 2000) read_after_free();
    }
    if (!strcmp(*word, "one")) lose_one();
    if (!strcmp(*word, "drop")) journal = NULL;
    if (!strcmp(*word, "free-twice")) free_twice();
    if (!strncmp(*word, "wait", 4)) await_step(*word);
    if (!strcmp(*word, "fork") && fork() != 0) return wait(NULL) < 0;
    sink = NULL;
  }
  puts("done");
}
