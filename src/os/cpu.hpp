// All that is particular to the processor stands in one folder, behind this header.
#pragma once

#if defined(__x86_64__)
#include "os/x86_64/cpu.hpp"
#include "os/x86_64/signal_frame.hpp"
#include "os/x86_64/traced.hpp"
#else
#error "backtrack runs on x86-64 only"
#endif
