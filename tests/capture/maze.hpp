#pragma once

#include <functional>
#include <random>

namespace bt::capture {

/// Calls `visit` from the bottom of `depth` nested calls, each through a frame of a kind chosen at random: optimised
/// code of many shapes, the C and C++ libraries, signal handlers.
void descend(std::mt19937& random, int depth, const std::function<void()>& visit);

// Each of these calls `next(argument)` from a frame written by hand.
extern "C" {
/// Its CFA is found through a register that is neither the stack pointer nor the frame pointer.
void call_from_odd_register_frame(void (*next)(void*), void* argument);
/// Its CFA is an expression that reads memory.
void call_from_expression_frame(void (*next)(void*), void* argument);
/// It has a frame pointer, and no unwind tables.
void call_without_tables(void (*next)(void*), void* argument);
/// Its tables put the CFA at `frame_pointer`, which may be anything.
void call_with_wrong_tables(void (*next)(void*), void* argument, const void* frame_pointer);
}

}  // namespace bt::capture
