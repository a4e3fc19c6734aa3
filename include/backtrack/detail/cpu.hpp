// The parts of the headers that are particular to the processor. Not for direct use.
#pragma once

#if defined(__x86_64__)
#include <backtrack/detail/x86_64.hpp>
#elif defined(__aarch64__)
#include <backtrack/detail/aarch64.hpp>
#else
#error "backtrack runs on x86-64 and arm64 only"
#endif
