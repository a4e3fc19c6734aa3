// Scanning this process, and getting the result to whoever is to judge it.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/stack.hpp"
#include "os/text.hpp"
#include "preload/reporter.hpp"
#include "scan/thread.hpp"
#include "track/site_table.hpp"

namespace bt::preload {

struct Ending {
  std::optional<std::uint32_t> exit_code;
  std::optional<std::uint32_t> signal;
  capture::StackId crash = capture::StackId::none;
  std::optional<std::uint32_t> fatal_bad_free;  ///< Its serial.
  /// None of the program's code is to run after this. The other threads then stay stopped, since one that woke up
  /// could change how the program ends.
  bool is_final = false;
};

/// Scans a process that is ending, and writes to the journal or has the report printed. Safe in a signal handler, on
/// the smallest of stacks. Under `run`, the judgement is not known here.
Judgement examine_at_end(const scan::Thread& caller, const Ending& ending);

/// Has the bad frees so far reported, by a process that is not under `run` and is about to lose them to an exec.
void report_bad_frees_now();

void reset_examination_after_fork();

/// The registers of the innermost frame outside this library, or of the caller of `function` if that is on the stack.
os::cpu::Registers registers_of_program(os::cpu::Registers here, const void* function = nullptr);

}  // namespace bt::preload
