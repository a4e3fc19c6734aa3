// The precise unwinder. libunwind is opened with RTLD_LOCAL and never linked: as a dependency it would take over
// _Unwind_*, and with that the program's exceptions and pthread_exit.
#pragma once

#include <cstdint>
#include <span>

#include "capture/walk.hpp"

namespace bt::capture {

enum class Probing : std::uint8_t {
  /// libunwind tests addresses by writing them to a pipe of its own.
  its_own,
  /// It asks us instead, and its pipe is closed: a program that closes and reuses descriptors would have its files read
  /// and written. Only for a process that has one thread so far.
  ours,
};

/// Thread-safe, and does its work once. It calls dlopen. False if libunwind is not installed, or is too old.
bool load_libunwind(Probing probing = Probing::its_own);

/// Like `walk`, once libunwind is loaded. It needs 8 KiB of stack, and may take the loader's lock.
Walked walk_with_libunwind(os::cpu::Caller caller, std::span<Address> frames);

/// To be called when an image is unloaded. libunwind's quick way has a cache that cannot be flushed, so from then on
/// walks take its slow way.
void distrust_libunwind_cache();

}  // namespace bt::capture
