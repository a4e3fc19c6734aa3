// What the tests of both frameworks do.
#pragma once

#include <cstdlib>

#define ESCAPE(pointer) asm volatile("" : : "r"(pointer) : "memory")

/// Leaves copies of the pointer all over the caller's own frame, where the framework's next frames will lie.
#define LEAK_AND_LITTER(size)                       \
  void* volatile litter[600];                       \
  void* const block = std::malloc(size);            \
  for (void* volatile& copy : litter) copy = block; \
  ESCAPE(litter)

inline void* volatile kept = nullptr;
