#include "runtime/threads.hpp"

#include <memory>

#include "os/glibc/loader.hpp"
#include "os/page_size.hpp"
#include "runtime/guard_faults.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"
#include "runtime/unjoined_threads.hpp"

namespace bt::runtime {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local os::Range own_signal_stack;

void note_thread(scan::ThreadStack stack) {
  stack.thread_pointer = os::cpu::thread_pointer();
  stack.thread_id = os::thread_id();
  own_signal_stack = known_memory->thread_stacks.add(stack);
  use_own_signal_stack();
}

}  // namespace

void note_main_thread() {
  glibc::learn_thread_layout();
  note_thread({.frames = {0, glibc::main_stack_top()},
               .storage = glibc::storage_of_thread(os::cpu::thread_pointer()),
               .from_glibc = true});
}

void note_stopped_threads(std::span<const scan::Thread> threads) {
  for (const scan::Thread& thread : threads) {
    if (thread.thread_pointer == 0) continue;
    const os::Range storage = glibc::storage_of_thread(thread.thread_pointer);
    const bool is_first = thread.id == process.pid && thread.registers.sp() > storage.end;
    known_memory->thread_stacks.add({.frames = {0, is_first ? glibc::main_stack_top() : storage.begin},
                                     .storage = storage,
                                     .thread_pointer = thread.thread_pointer,
                                     .thread_id = thread.id,
                                     .from_glibc = true});
  }
}

ThreadStart* ThreadStart::prepare(Routine routine, void* argument, const pthread_attr_t* attributes,
                                  const os::cpu::Caller& caller) {
  auto* const start = static_cast<ThreadStart*>(os::allocate(sizeof(ThreadStart)));
  if (start == nullptr) return nullptr;
  start->site_ =
      settings.tracks(snapshot::ResourceKind::thread) ? tracker->site_of_resource(caller) : track::SiteId::none;
  start->routine_ = routine;
  start->argument_ = argument;
  start->seems_to_block_faults_ = seems_to_block_faults();
  std::construct_at(&start->stack_, attributes);
  known_memory->registered.add(start->root());
  return start;
}

void* ThreadStart::run(void* erased) {
  auto* const start = static_cast<ThreadStart*>(erased);
  const Routine routine = start->routine_;
  void* const argument = start->argument_;
  start->note_own_stack(BT_CALLER().sp);
  open_faults_in_new_thread(start->seems_to_block_faults_);
  start->discard();
  return routine(argument);  // A tail call, which leaves no frame of ours.
}

void ThreadStart::discard() {
  known_memory->registered.remove(root());
  os::deallocate(this, sizeof(ThreadStart));
}

[[gnu::noinline]] void ThreadStart::note_own_stack(os::Address frames_end) const {
  note_thread({.frames = {stack_.bottom(), frames_end},
               .storage = {frames_end, glibc::storage_end()},
               .from_glibc = stack_.is_mapped_by_glibc(),
               .argument = os::address_of(argument_)});
  note_own_origin(
      site_, os::align_up(glibc::storage_end(), os::page_size()) - os::align_down(stack_.bottom(), os::page_size()));
}

void use_own_signal_stack() {
  const stack_t stack{.ss_sp = os::pointer_to(own_signal_stack.begin), .ss_size = own_signal_stack.size()};
  if (!own_signal_stack.empty() && (os::signal_stack().ss_flags & SS_DISABLE) != 0)
    os::call(SYS_sigaltstack, &stack, nullptr);
}

bool is_own_signal_stack(const stack_t& stack) { return own_signal_stack.contains(os::address_of(stack.ss_sp)); }

}  // namespace bt::runtime
