#include "runtime/errors.hpp"

#include <bit>
#include <cstdlib>

#include "runtime/checks.hpp"
#include "runtime/fatal_signals.hpp"
#include "runtime/journal.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

constinit os::Mutex listener_mutex;

template <class Told>
class Listener {
 public:
  using Callback = void (*)(const Told* told, void* context);

  void set(Callback callback, void* context) {
    const os::Lock lock(listener_mutex);
    callback_ = callback;
    context_ = context;
  }

  /// Completes `told` with the frames of `stack`.
  void tell(Told told, capture::StackId stack) const {
    const Listener present = [&] {
      const os::Lock lock(listener_mutex);
      return *this;
    }();
    if (present.callback_ == nullptr) return;
    os::Vector<void*> frames;
    if (stack != capture::StackId::none) {
      for (const capture::Slot frame : tracker->recorder().stacks()[stack].frames())
        frames.push_back(os::pointer_to(frame.value()));
    }
    told.frames = frames.data();
    told.frame_count = frames.size();
    const int saved_errno = errno;
    present.callback_(&told, present.context_);
    errno = saved_errno;
  }

 private:
  Callback callback_ = nullptr;
  void* context_ = nullptr;
};

constinit Listener<backtrack_bad_free> bad_free_listener;
constinit Listener<backtrack_heap_error> heap_error_listener;

/// The names are literals, so the callback may keep them.
void tell_listener(const track::Error& error) {
  void* const address = os::pointer_to(error.address);
  if (const auto* bad = std::get_if<track::BadFree>(&error.what))
    bad_free_listener.tell({name(bad->kind).begin(), address, error.block.size()}, error.stack);
  if (const auto* slip = std::get_if<track::HeapError>(&error.what)) {
    heap_error_listener.tell({name(slip->kind).begin(), name(slip->access).begin(), address,
                              os::pointer_to(error.block.begin), error.block.size(), slip->exact ? 1 : 0},
                             error.stack);
  }
}

/// An error in a loop must not fill the disk. Its exact count comes with the last snapshot.
bool is_worth_journaling(std::uint64_t count) { return count <= 128 || std::has_single_bit(count); }

[[gnu::noinline]] void journal_error(const track::Error& counted, bool aborts) {
  track::SnapshotBuilder builder = new_snapshot();
  builder.add_error(counted, aborts);
  if (const auto snapshot = builder.finish(process.record(snapshot::Event::error))) append_to_journal(*snapshot);
}

[[noreturn, gnu::noinline]] void abort_at(const track::Error& counted) {
  check_at_end(calling_thread(os::cpu::Registers::here()), {.signal = SIGABRT, .fatal_error = counted.serial});
  stop_watching_fatal_signals();
  std::abort();
}

}  // namespace

void set_bad_free_callback(backtrack_bad_free_callback callback, void* context) {
  bad_free_listener.set(callback, context);
}

void set_heap_error_callback(backtrack_heap_error_callback callback, void* context) {
  heap_error_listener.set(callback, context);
}

void on_error(const track::Error& error, const track::Error& counted) {
  const bool aborts =
      std::holds_alternative<track::BadFree>(error.what) ? settings.abort_on_bad_free : settings.abort_on_heap_error;
  if (is_under_run() && is_worth_journaling(counted.count)) journal_error(counted, aborts);
  tell_listener(error);
  if (aborts) abort_at(counted);
}

}  // namespace bt::runtime
