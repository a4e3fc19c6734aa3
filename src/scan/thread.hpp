#pragma once

#include <ucontext.h>

#include <csignal>

#include "os/cpu.hpp"
#include "os/proc.hpp"
#include "os/system_call.hpp"

namespace bt::scan {

using os::Address;
using os::Range;

/// A live thread that is standing still.
struct Thread {
  int id = 0;
  os::ThreadName name{};
  Address thread_pointer = 0;  ///< Zero if it would not take the signal.
  /// Of the innermost frame that is the program's. The frames below are dead, or our own.
  os::cpu::Registers registers;
  /// If a signal interrupted it. Then its vector registers and its red zone are in use as well.
  const ucontext_t* context = nullptr;
  stack_t signal_stack{};

  /// The calling thread.
  static Thread current(const os::cpu::Registers& registers, const ucontext_t* context = nullptr) {
    return {os::thread_id(), os::own_thread_name(), os::cpu::thread_pointer(), registers, context, os::signal_stack()};
  }
  static Thread interrupted(const ucontext_t& context) {
    Thread thread = current(os::cpu::Registers::interrupted(context), &context);
    thread.signal_stack = context.uc_stack;
    return thread;
  }
};

}  // namespace bt::scan
