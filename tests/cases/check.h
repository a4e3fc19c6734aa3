#pragma once

#include <stdio.h>
#include <unistd.h>

// Ends the program at once, from any thread, if it does not behave as it would without backtrack.
#define CHECK(condition)                                              \
  do {                                                                \
    if (!(condition)) {                                               \
      fprintf(stderr, "line %d: failed: %s\n", __LINE__, #condition); \
      _exit(1);                                                       \
    }                                                                 \
  } while (0)
