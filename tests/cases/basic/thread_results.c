// A thread's result is held until the thread is joined. One that is dropped then, or that nobody can collect, is lost.
// expect-leaked: 330 2
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void* work(void* size) {
  usleep(10000);
  char* result = malloc((size_t)size);  // site
  snprintf(result, (size_t)size, "done");
  return result;
}

static int count_threads(void) {
  DIR* tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent* entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

int main(void) {
  pthread_t joined, detached, forgotten;
  pthread_create(&joined, NULL, work, (void*)110);
  pthread_create(&detached, NULL, work, (void*)220);
  pthread_create(&forgotten, NULL, work, (void*)440);
  pthread_detach(detached);
  pthread_join(joined, NULL);
  while (count_threads() > 1) usleep(1000);
}
