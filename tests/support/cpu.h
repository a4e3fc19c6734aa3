// What the tests' programs cannot say in C. The folders have the same files, and those of x86_64/ say what each name
// is.
#pragma once

#if defined(__x86_64__)
#include "x86_64/cpu.h"
#elif defined(__aarch64__)
#include "aarch64/cpu.h"
#endif
