#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "os/errand.hpp"
#include "os/sighting.hpp"
#include "os/signals.hpp"

namespace bt::attach {

using Clock = std::chrono::steady_clock;

/// One thread of another process, which stands still for as long as this lives. It then goes on unaware.
///
/// If we die, the kernel lets it go on too. So each change to it is whole by itself, and a stop is looked at without
/// being taken, since the signal of one that was taken would be lost.
class TracedThread {
 public:
  /// Throws Refusal.
  TracedThread(pid_t id, Clock::time_point deadline);
  TracedThread(const TracedThread&) = delete;
  ~TracedThread();

  /// False if it has ended, or is about to take a signal. Nothing else may be asked of it then.
  explicit operator bool() const { return stop_ == Stop::interrupted || stop_ == Stop::system_call; }

  pid_t id() const { return id_; }
  const os::cpu::TracedRegisters& registers() const { return registers_; }
  /// Whether it was asleep in a system call. The kernel is going to restart that, unless its time is up by now.
  bool was_asleep() const { return was_asleep_; }
  /// Where a word lies that is set in a restartable sequence. The kernel aborts one by the thread's program counter.
  std::optional<os::Address> restartable_sequence_pointer() const;

  /// What an errand needs to bring it back. Nothing if it has state that an errand would lose.
  std::optional<os::errand::Frame> frame() const;
  /// Has it go on at `pc`, up to the return of the system call that ends at `until`. False if something has come in
  /// between; it may then do the rest by itself.
  bool divert(os::Address pc, os::Address sp, os::Address until);

 private:
  enum class Stop : std::uint8_t { none, interrupted, system_call, signal };

  void await_stop();
  void repeat_cut_call(const std::optional<os::Sighting>& before);
  void reveal_deadline();
  bool has_signal_coming() const;

  os::SignalMask blocked_;  ///< So that no Ctrl-C comes between a call that we cut short and its repair.
  pid_t id_;
  Clock::time_point deadline_;
  Stop stop_ = Stop::none;
  int signal_ = 0;
  bool was_asleep_ = false;
  os::cpu::TracedRegisters registers_;
  std::optional<os::cpu::TracedRegisters> when_cut_;  ///< Until it is diverted.
};

}  // namespace bt::attach
