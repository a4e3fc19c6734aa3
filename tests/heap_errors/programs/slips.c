// slips NAME [SIZE [OFFSET]]: makes the mistake NAME, and prints "end".
#define _GNU_SOURCE
#include <backtrack/runtime.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

static size_t size;
static long offset;
static char* kept;

static char* make(void) { return malloc(size); }
static char* make_other(void) { return malloc(size); }
static void drop(void* block) { free(block); }
static void store(volatile char* at) { *at = 0; }
static char load(volatile char* at) { return *at; }

static void churn(void) {
  for (int i = 0; i < 30000; i++) free(make_other());
}

static void write_and_keep(void) { store((kept = make()) + offset); }

static void write_and_free(void) {
  write_and_keep();
  drop(kept);
  churn();
}

static void write_and_resize(void) {
  write_and_keep();
  drop(realloc(kept, 3 * size));
}

static void read_and_free(void) {
  load((kept = make()) + offset);
  drop(kept);
}

static void write_freed(void) {
  drop(kept = make());
  store(kept + offset);
}

static void write_freed_and_reuse(void) {
  write_freed();
  churn();
}

static void write_freed_and_trim(void) {
  static char* blocks[20000];
  for (int i = 0; i < 20000; i++) blocks[i] = make();
  drop(blocks[5000]);
  store(blocks[5000]);
  for (int i = 0; i < 20000; i++) i == 5000 ? (void)0 : free(blocks[i]);
  malloc_trim(0);
}

static void read_freed(void) {
  drop(kept = make());
  load(kept + offset);
}

static void read_and_write_freed(void) {
  read_freed();
  store(kept);
}

static void read_after_realloc(void) {
  char* old = make();
  kept = realloc(old, size - 1);
  load(old);
}

static void measure_freed_string(void) {
  drop(kept = strcpy(make(), "text"));
  CHECK(strlen(kept) == 4);
}

static void smash_neighbours(void) {
  char* block = make();
  char* neighbours[6];
  for (int i = 0; i < 6; i++) neighbours[i] = make_other();
  free(neighbours[0]);
  free(neighbours[2]);
  memset(block, 'x', size + offset);
  for (int i = 3; i < 6; i++) free(neighbours[i]);
  free(neighbours[1]);
  drop(block);
  churn();
}

static void write_before_neighbour(void) {
  char* before = make_other();
  store((kept = make()) - 1);
  free(before);
}

static void overflow_in_a_loop(void) {
  for (int i = 0; i < 20000; i++) {
    write_and_keep();
    drop(kept);
  }
}

static void overflow_then_use_the_next(void) {
  char* first = make();
  char* second = make_other();
  free(second);
  store(first + size);
  load(second);
  drop(first);
}

static void run_far_past(void) {
  for (char *at = kept = make(), *end = at + offset; at < end; at++) store(at);
}

struct node {
  struct node* next;
  void (*call)(void);
  long value;
};

static void free_a_list_as_it_is_walked(void) {
  struct node* head = NULL;
  for (int i = 0; i < 5; i++) head = memcpy(malloc(sizeof *head), &(struct node){head}, sizeof *head);
  for (; head != NULL; head = head->next) drop(head);
}

static void follow_unwritten(void) { offset = ((struct node*)(kept = make()))->next->value; }

static void call_through_freed(void) {
  drop(kept = make());
  ((struct node*)kept)->call();
}

static void free_unwritten(void) { drop(((struct node*)(kept = make()))->next); }

static void write_and_die(void) {
  write_and_keep();
  if (offset % 2 != 0) drop(kept);
  raise(offset % 2 != 0 ? SIGKILL : SIGSEGV);
}

static void write_in_a_child(void) {
  kept = make();
  if (fork() == 0) {
    store(kept + offset);
    _exit(0);
  }
  wait(NULL);
}

static void write_and_snapshot(void) {
  write_and_keep();
  CHECK(backtrack_snapshot("now.snapshot"));
}

static void tell(const backtrack_heap_error* error, void* context) {
  free(malloc(100));
  printf("%s %s %s %ld of %zu, exact %d, %d\n", (char*)context, error->kind, error->access,
         (char*)error->address - (char*)error->block, error->size, error->exact, error->frame_count > 1);
}

static void write_with_callback(void) {
  backtrack_on_heap_error(tell, "told");
  write_and_free();
}

static void on_own_fault(int number) { _exit(5); }
static void on_alarm(int number) { read_freed(); }

static void read_with_own_handler(void) {
  signal(SIGSEGV, on_own_fault);
  read_freed();
  CHECK(signal(SIGSEGV, SIG_IGN) == on_own_fault);
  write_freed();
  raise(SIGSEGV);
}

static void read_in_a_handler(void) {
  struct sigaction action = {.sa_handler = on_alarm};
  sigfillset(&action.sa_mask);
  sigaction(SIGALRM, &action, NULL);
  raise(SIGALRM);
  sigaction(SIGALRM, NULL, &action);
  CHECK(sigismember(&action.sa_mask, SIGSEGV));
}

static void* read_in_thread(void* unused) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  CHECK(sigismember(&mask, SIGSEGV));
  read_freed();
  return NULL;
}

static void read_with_signals_blocked(void) {
  sigset_t all;
  pthread_t thread;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  pthread_create(&thread, NULL, read_in_thread, NULL);
  pthread_join(thread, NULL);
}

static void read_late(void) {
  static char* volatile blocks[40000];
  for (int i = 0; i < 40000; i++) blocks[i] = make_other();
  int mappings = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(maps)) != EOF;) mappings += c == '\n';
  fclose(maps);
  CHECK(mappings < 65530 / 2);
  read_freed();
}

#define SLIP(name) \
  if (strcmp(argv[1], #name) == 0) slip = name

int main(int argc, char** argv) {
  void (*slip)(void) = NULL;
  size = argc > 2 ? atol(argv[2]) : 32;
  offset = argc > 3 ? atol(argv[3]) : 0;
  SLIP(write_and_keep);
  SLIP(write_and_free);
  SLIP(write_and_resize);
  SLIP(read_and_free);
  SLIP(write_freed);
  SLIP(write_freed_and_reuse);
  SLIP(write_freed_and_trim);
  SLIP(read_freed);
  SLIP(read_and_write_freed);
  SLIP(read_after_realloc);
  SLIP(measure_freed_string);
  SLIP(smash_neighbours);
  SLIP(write_before_neighbour);
  SLIP(overflow_in_a_loop);
  SLIP(overflow_then_use_the_next);
  SLIP(run_far_past);
  SLIP(free_a_list_as_it_is_walked);
  SLIP(follow_unwritten);
  SLIP(call_through_freed);
  SLIP(free_unwritten);
  SLIP(write_and_die);
  SLIP(write_in_a_child);
  SLIP(write_and_snapshot);
  SLIP(write_with_callback);
  SLIP(read_with_own_handler);
  SLIP(read_in_a_handler);
  SLIP(read_with_signals_blocked);
  SLIP(read_late);
  slip();
  puts("end");
}
