// Two producers hand a million blocks to two consumers, which resize and free them, so addresses
// are reused across threads at once. The consumers drop ten.
// expect-leaked: 480 10
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

enum { PER_PRODUCER = 500000, BATCH = 250, QUEUE = 8, DROP_EVERY = 100000 };
struct message {
  struct message* next;
  long serial;
  char payload[32];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct message* queue[QUEUE];
static int queued;

static void push(struct message* batch) {
  pthread_mutex_lock(&lock);
  while (queued == QUEUE) pthread_cond_wait(&changed, &lock);
  queue[queued++] = batch;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

static struct message* pop(void) {
  pthread_mutex_lock(&lock);
  while (queued == 0) pthread_cond_wait(&changed, &lock);
  struct message* batch = queue[--queued];
  queue[queued] = NULL;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  return batch;
}

__attribute__((noinline)) static void produce(void) {
  for (long serial = 0; serial < PER_PRODUCER;) {
    struct message* batch = NULL;
    for (int i = 0; i < BATCH; i++) {
      struct message* message = malloc(sizeof *message);
      CHECK(message);
      *message = (struct message){.next = batch, .serial = serial++};
      batch = message;
    }
    push(batch);
  }
}

__attribute__((noinline)) static void consume(void) {
  for (int i = 0; i < PER_PRODUCER / BATCH; i++) {
    for (struct message *message = pop(), *next; message; message = next) {
      long serial = message->serial;
      next = message->next;
      message->next = NULL;
      if (serial % DROP_EVERY == 1234) continue;
      if (serial % 8 == 0) {
        message = realloc(message, 64 + serial % 512);
        CHECK(message && message->serial == serial);
      }
      free(message);
    }
  }
}

static void* run(void* is_producer) {
  if (is_producer)
    produce();
  else
    consume();
  scrub();
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  for (long i = 0; i < 4; i++) CHECK(pthread_create(&threads[i], NULL, run, (void*)(i % 2)) == 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  puts("ok");
}
