#include "os/fault_guard.hpp"

#include <atomic>

#include "os/cpu.hpp"

namespace bt::os {
namespace {

constinit std::atomic<Address> guarded_thread = 0;
constinit std::atomic<bool> key_fault_seen = false;

constinit std::atomic<std::size_t> faults = 0;

void on_fault(int number, siginfo_t* info, void* context) {
  // Another thread's fault comes again, until the program's own handler is back.
  if (cpu::thread_pointer() != guarded_thread || info->si_code <= 0) return;
  ++faults;
  if (number == SIGSEGV && info->si_code == SEGV_PKUERR) key_fault_seen = true;
  if (!cpu::skip_failed_peek(*static_cast<ucontext_t*>(context))) set_signal_action(number, {});
}

}  // namespace

FaultGuard::FaultGuard()
    : previous_segv_(set_signal_action(SIGSEGV, handled_by(on_fault, 0))),
      previous_bus_(set_signal_action(SIGBUS, handled_by(on_fault, 0))),
      mask_(all_signals & ~signal_bit(SIGSEGV) & ~signal_bit(SIGBUS)) {
  guarded_thread = cpu::thread_pointer();
  key_fault_seen = false;
}

FaultGuard::~FaultGuard() {
  set_signal_action(SIGSEGV, previous_segv_);
  set_signal_action(SIGBUS, previous_bus_);
  guarded_thread = 0;
}

bool FaultGuard::armed() const { return signal_action(SIGSEGV).handler == on_fault; }

bool FaultGuard::met_locked_memory() const { return key_fault_seen; }

bool is_fault_guarded() { return guarded_thread.load(std::memory_order_relaxed) == cpu::thread_pointer(); }

bool can_peek(Address address) {
  const std::size_t before = faults;
  cpu::peek(address);
  return faults == before;
}

}  // namespace bt::os
