// Its last flush ends only because another thread drains the pipe, while a third keeps taking a stream's lock.
// expect-leaked: 0 0
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "../check.h"

static int ends[2];

static void* drain(void* unused) {
  char bytes[4096];
  usleep(50000);
  while (read(ends[0], bytes, sizeof bytes) > 0) {
  }
  return NULL;
}

static void* talk(void* stream) {
  for (;;) fprintf(stream, "%500s\n", "word");
}

int main(void) {
  static char buffer[1 << 20];
  pthread_t thread;
  CHECK(pipe(ends) == 0);
  FILE* out = fdopen(ends[1], "w");
  setvbuf(out, buffer, _IOFBF, sizeof buffer);
  fprintf(out, "%500000s", "");
  pthread_create(&thread, NULL, drain, NULL);
  pthread_create(&thread, NULL, talk, fopen("/dev/null", "w"));
  usleep(10000);
}
