#pragma once

#ifndef SCRUB_BYTES
#define SCRUB_BYTES 32768
#endif

#if __has_attribute(zero_call_used_regs)
__attribute__((zero_call_used_regs("all")))
#endif
// Clears dead stack and scratch registers, so that no stale pointer keeps a lost block alive.
__attribute__((noinline, unused)) static void
scrub(void) {
  volatile long dead[SCRUB_BYTES / sizeof(long)];
  for (unsigned i = 0; i < sizeof dead / sizeof dead[0]; i++) dead[i] = 0;
}
