// Uses each part of LeakSanitizer's interface. The variable SCENE says which, since hooks run before main.
#include <pthread.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef WEAK
#pragma weak __lsan_disable
#pragma weak __lsan_enable
#pragma weak __lsan_ignore_object
#pragma weak __lsan_register_root_region
#pragma weak __lsan_unregister_root_region
#pragma weak __lsan_do_leak_check
#pragma weak __lsan_do_recoverable_leak_check
#endif

static int is(const char* scene) { return getenv("SCENE") != NULL && strcmp(getenv("SCENE"), scene) == 0; }

const char* __lsan_default_suppressions(void) { return "# The program's own\nleak:^forgiven$\n"; }
const char* __lsan_default_options(void) { return "exitcode=42"; }
int __lsan_is_turned_off(void) { return is("turned-off"); }

static void* volatile sink;
static volatile size_t hidden;

static void leak(void) { sink = malloc(10); }
static void forgiven(void) { sink = malloc(20); }
static void hide(void) { hidden = ~(size_t)malloc(30); }
static void ignore_tree(void) {
  void** root = malloc(40);
  *root = malloc(50);
  __lsan_ignore_object((char*)root + (is("ignore-interior") ? 9 : 0));
}
static void* leak_in_thread(void* unused) {
  leak();
  return unused;
}
static void fill(void** region) { *region = malloc(60); }

static void forget(void) {
  volatile char dead[16384];
  for (size_t i = 0; i < sizeof dead; ++i) dead[i] = 0;
  sink = NULL;
}

static void play(void) {
  if (is("leak") || is("turned-off")) leak();
  if (is("suppressed") || is("suppressed-and-leak")) forgiven();
  if (is("ignore") || is("ignore-interior") || is("ignore-and-leak")) ignore_tree();
  if (is("suppressed-and-leak") || is("ignore-and-leak")) leak();

  if (strncmp(getenv("SCENE"), "disable", 7) == 0) {
    pthread_t thread;
    __lsan_disable();
    __lsan_disable();
    __lsan_enable();
    leak();
    if (is("disable-other-thread") && pthread_create(&thread, NULL, leak_in_thread, NULL) == 0)
      pthread_join(thread, NULL);
    __lsan_enable();
    if (is("disable-then-leak")) leak();
  }

  if (is("root-region") || is("root-region-unregistered")) {
    void** region = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    __lsan_register_root_region(region, 4096);
    fill(region);
    if (is("root-region-unregistered")) __lsan_unregister_root_region(region, 4096);
  }

  if (is("check-then-leak") || is("leak-then-check")) {
    if (is("leak-then-check")) leak();
    forget();
    __lsan_do_leak_check();
    leak();
  }

  if (is("recoverable")) {
    forgiven();
    forget();
    printf("%d", __lsan_do_recoverable_leak_check());
    hide();
    forget();
    printf("%d", __lsan_do_recoverable_leak_check());
    free((void*)~hidden);
    printf("%d\n", __lsan_do_recoverable_leak_check());
  }
}

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  play();
  forget();
}
