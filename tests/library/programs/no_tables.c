/* Built with neither unwind tables nor frame pointers. */
#define KEEP_FRAME __asm__ volatile("")

__attribute__((noinline)) void bare_inner(void (*callback)(void)) {
  volatile char room[100];
  room[0] = 0;
  callback();
  room[0] = room[0];
}

__attribute__((noinline)) void bare_outer(void (*callback)(void)) {
  bare_inner(callback);
  KEEP_FRAME;
}
