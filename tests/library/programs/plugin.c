static __attribute__((noinline)) void INNER(void (*callback)(void*), void* context) {
  volatile char room[FRAME_SIZE];
  room[0] = 0;
  callback(context);
  room[0] = room[0];
}

void call_back(void (*callback)(void*), void* context) {
  INNER(callback, context);
  __asm__ volatile("");
}
