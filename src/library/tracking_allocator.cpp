#include <algorithm>
#include <backtrack/tracking_allocator.hpp>
#include <memory>
#include <mutex>
#include <new>

#include "library/capture_above.hpp"
#include "library/crash_printer.hpp"
#include "library/ledger.hpp"
#include "library/output.hpp"
#include "library/results.hpp"

namespace backtrack {

using bt::library::Ledger;
using bt::library::OwnFrame;
using bt::library::trace_above;

struct TrackingAllocator::State {
  using Callback = std::function<void(const BadFree&)>;
  using DamageCallback = std::function<void(const HeapError&)>;

  State(std::pmr::memory_resource* backing, std::pmr::memory_resource* bookkeeping, Unwinder chosen)
      : unwinder(chosen), ledger(backing, bookkeeping), bad_frees(bookkeeping), heap_errors(bookkeeping) {}

  /// Runs `release()` under the lock, unless the free is one to ignore. Then tells of whatever was wrong with it.
  void check(TrackingAllocator& tracker, const Ledger::Free& free, auto&& release) {
    std::unique_lock lock(mutex);
    std::optional<BadFree> bad = ledger.check(free);
    std::vector<HeapError> damage;
    if (!bad || bad->kind == BadFree::Kind::mismatched_size || bad->kind == BadFree::Kind::mismatched_alignment) {
      damage = ledger.take_damage(free.memory, free.trace);
      release();
    }
    const std::shared_ptr<const Callback> tell = bad ? callback : nullptr;
    tell_and_unlock(tracker, std::move(damage), lock);
    if (!bad) return;
    bad->tracker = &tracker;
    tell ? (*tell)(*bad) : collect_bad_free(*bad);
  }

  void tell_and_unlock(TrackingAllocator& tracker, std::vector<HeapError> damage, std::unique_lock<std::mutex>& lock) {
    for (HeapError& error : damage) error.tracker = &tracker;
    const std::shared_ptr<const DamageCallback> tell = damage.empty() ? nullptr : damage_callback;
    if (!tell) heap_errors.insert(heap_errors.end(), damage.begin(), damage.end());
    lock.unlock();
    if (tell) std::ranges::for_each(damage, *tell);
  }

  void clear() {
    ledger.forget_blocks();
    bad_frees.clear();
    heap_errors.clear();
    unrecorded_bad_frees = 0;
  }

  const Unwinder unwinder;
  std::mutex mutex;
  Ledger ledger;
  std::pmr::vector<BadFree> bad_frees;
  std::uint64_t unrecorded_bad_frees = 0;
  std::shared_ptr<const Callback> callback;  ///< Shared, since it may be replaced while it runs.
  std::pmr::vector<HeapError> heap_errors;
  std::shared_ptr<const DamageCallback> damage_callback;
  std::optional<Style> final_report;
};

TrackingAllocator::TrackingAllocator(std::pmr::memory_resource* backing, std::pmr::memory_resource* bookkeeping,
                                     Unwinder unwinder) noexcept {
  static_assert(sizeof(State) <= sizeof storage_ && alignof(State) <= alignof(std::max_align_t));
  new (storage_) State(backing, bookkeeping, unwinder);
}

TrackingAllocator::~TrackingAllocator() {
  try {
    if (state().final_report) print_results(*state().final_report);
  } catch (const std::exception&) {
    bt::library::print_text("backtrack: there was no memory left for a tracker's report.\n");
  }
  std::destroy_at(&state());
}

TrackingAllocator::State& TrackingAllocator::state() const noexcept {
  return *std::launder(reinterpret_cast<State*>(storage_));
}

[[gnu::noinline]] void* TrackingAllocator::do_allocate(std::size_t size, std::size_t alignment) {
  const OwnFrame frame;
  const Allocation wanted{.size = size, .alignment = alignment, .trace = trace_above(frame, state().unwinder)};
  const std::scoped_lock lock(state().mutex);
  return state().ledger.allocate(wanted);
}

[[gnu::noinline]] void TrackingAllocator::do_deallocate(void* memory, std::size_t size, std::size_t alignment) {
  const OwnFrame frame;
  const Trace trace = trace_above(frame, state().unwinder);
  state().check(*this, {memory, size, alignment, trace}, [&] { state().ledger.release(memory, trace); });
}

bool TrackingAllocator::do_is_equal(const std::pmr::memory_resource& other) const noexcept { return this == &other; }

[[gnu::noinline]] void* TrackingAllocator::resize(void* memory, std::size_t old_size, std::size_t new_size,
                                                  std::size_t alignment) {
  const OwnFrame frame;
  const Allocation wanted{.size = new_size,
                          .alignment = alignment,
                          .mode = Allocation::Mode::resize,
                          .trace = trace_above(frame, state().unwinder)};
  if (memory == nullptr) {
    const std::scoped_lock lock(state().mutex);
    return state().ledger.allocate(wanted);
  }
  void* moved = nullptr;
  state().check(*this, {memory, old_size, alignment, wanted.trace},
                [&] { moved = state().ledger.resize(memory, wanted); });
  return moved;
}

[[gnu::noinline]] void TrackingAllocator::free_all() {
  const OwnFrame frame;
  const Trace trace = trace_above(frame, state().unwinder);
  std::unique_lock lock(state().mutex);
  std::vector<HeapError> damage = state().ledger.take_damage(nullptr, trace);
  state().ledger.release_all(trace);
  state().tell_and_unlock(*this, std::move(damage), lock);
}

[[gnu::noinline]] void TrackingAllocator::check_canaries() {
  const OwnFrame frame;
  const Trace trace = trace_above(frame, state().unwinder);
  std::unique_lock lock(state().mutex);
  state().tell_and_unlock(*this, state().ledger.take_damage(nullptr, trace), lock);
}

void TrackingAllocator::detect_heap_errors(std::function<void(const HeapError&)> callback) {
  std::shared_ptr<const State::DamageCallback> other;
  if (callback) other = std::make_shared<State::DamageCallback>(std::move(callback));
  const std::scoped_lock lock(state().mutex);
  state().ledger.use_canaries();
  state().damage_callback.swap(other);
}

std::vector<HeapError> TrackingAllocator::heap_errors() const {
  const std::scoped_lock lock(state().mutex);
  return {state().heap_errors.begin(), state().heap_errors.end()};
}

Stats TrackingAllocator::stats() const {
  const std::scoped_lock lock(state().mutex);
  return state().ledger.stats();
}

std::vector<Allocation> TrackingAllocator::allocations() const {
  const std::scoped_lock lock(state().mutex);
  return state().ledger.blocks();
}

std::vector<BadFree> TrackingAllocator::bad_frees() const {
  const std::scoped_lock lock(state().mutex);
  return {state().bad_frees.begin(), state().bad_frees.end()};
}

void TrackingAllocator::on_bad_free(std::function<void(const BadFree&)> callback) {
  // The earlier one is destroyed after the lock is released: what it holds may have come from this tracker.
  std::shared_ptr<const State::Callback> other;
  if (callback) other = std::make_shared<State::Callback>(std::move(callback));
  const std::scoped_lock lock(state().mutex);
  state().callback.swap(other);
}

std::string TrackingAllocator::results(Style style) const {
  std::unique_lock lock(state().mutex);
  const bt::library::Findings findings{.blocks = state().ledger.blocks(),
                                       .bad_frees = {state().bad_frees.begin(), state().bad_frees.end()},
                                       .heap_errors = {state().heap_errors.begin(), state().heap_errors.end()},
                                       .unrecorded_bad_frees = state().unrecorded_bad_frees};
  lock.unlock();
  return describe(findings, style);
}

void TrackingAllocator::print_results(Style style) const { bt::library::print_text(results(style)); }

void TrackingAllocator::print_results_on_destruction(Style style) {
  const std::scoped_lock lock(state().mutex);
  state().final_report = style;
}

void TrackingAllocator::clear() {
  const std::scoped_lock lock(state().mutex);
  state().clear();
}

void TrackingAllocator::reset() {
  const std::scoped_lock lock(state().mutex);
  state().clear();
  state().ledger.zero_counters();
}

void collect_bad_free(const BadFree& bad) noexcept {
  if (bad.tracker == nullptr) return;
  TrackingAllocator::State& state = bad.tracker->state();
  const std::scoped_lock lock(state.mutex);
  try {
    state.bad_frees.push_back(bad);
  } catch (const std::exception&) {
    ++state.unrecorded_bad_frees;
  }
}

void abort_on_bad_free(const BadFree& bad) noexcept {
  using namespace bt::library;
  try {
    print_text(describe({.bad_frees = {bad}, .aborted = true}, requested_style().value_or(Style::brief)));
  } catch (const std::exception&) {
    print_crash("Bad free\n", bad.trace, bad.trace.truncated);
  }
  abort_quietly();
}

}  // namespace backtrack
