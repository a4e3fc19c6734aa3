// The calls in progress, as the hooks of -finstrument-functions tell of them.
//
// longjmp skips the exit hooks, and with clang so does an exception. So no record is trusted for having been entered:
// each says where its frame is, and counts only while the real stack still has its return address there. Calls on
// other stacks, such as a coroutine's, are not recorded. All of this is safe in a signal handler.
#pragma once

#include <backtrack/export.hpp>
#include <span>

#include "capture/walk.hpp"

namespace bt::library {

/// Whether instrumented code has run on this thread.
bool has_shadow_stack();

/// With the contract of `capture::walk`. Functions that are not instrumented are missing, except for the innermost of
/// each run of them.
capture::Walked walk_shadow_stack(os::cpu::Caller caller, std::span<os::Address> frames);

}  // namespace bt::library

namespace backtrack::detail {

/// A call of a hook. Programs have hooks.cpp built in, so this is part of the library's binary interface.
struct Hook {
  std::uintptr_t pc;
  std::uintptr_t sp;
  std::uintptr_t function;
  std::uintptr_t returns_to;
};

BACKTRACK_API void enter_function(const Hook& hook) noexcept;
BACKTRACK_API void exit_function(const Hook& hook) noexcept;

}  // namespace backtrack::detail
