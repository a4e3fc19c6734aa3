// A fault on a guard page kills a thread that has SIGSEGV blocked. So with --guard that signal is kept open, and the
// program is shown the masks that it set.
#pragma once

#include <csignal>

namespace bt::runtime {

/// Whether the runtime must get SIGSEGV before the program does.
bool has_guard_pages();

/// For the handler. False if the fault is the program's own business.
bool handle_guard_fault(const siginfo_t& info, const ucontext_t& context);

/// To be called when the calling thread's mask has been changed, with what sigprocmask was given. It opens SIGSEGV
/// again, and corrects `old`.
void review_signal_mask(int how, const sigset_t* given, sigset_t* old);

/// What the program believes of the calling thread. A new thread inherits it.
bool seems_to_block_faults();
void open_faults_in_new_thread(bool seems_blocked);

/// The mask of `action`, which is about to be set, loses SIGSEGV. Returns whether that of the last one did.
bool open_faults_in_handler(int number, struct sigaction* action);

}  // namespace bt::runtime
