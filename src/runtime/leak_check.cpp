#include "runtime/leak_check.hpp"

#include <array>
#include <atomic>

#include "capture/cursor.hpp"
#include "os/glibc/assumptions.hpp"
#include "os/glibc/frames.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/environment.hpp"
#include "runtime/lsan_hooks.hpp"
#include "runtime/process.hpp"
#include "runtime/threads.hpp"
#include "runtime/unjoined_threads.hpp"

namespace bt::runtime {
namespace {

using snapshot::Unchecked;

constinit std::atomic<std::uint32_t> lock_taken = 0;
alignas(16) constinit std::array<std::byte, 64 << 10> work_stack{};

/// Many forked children and small tools end with no block of their own, and then there is nothing to look for.
bool may_have_blocks_from(track::SiteId first_site) {
  if (std::max(first_site, track::SiteId{1}) == tracker->sites().next_id()) return false;
  if (__libc_single_threaded == 0 || tracker->heap().untracked_blocks() != 0 || !tracker->heap().is_small())
    return true;
  bool found = false;
  tracker->heap().for_each_live([&](const heap::Block& block) { found |= block.label().site >= first_site; },
                                heap::Since::fork);
  return found;
}

std::string_view allocator_name() {
  if (tracker->heap().has_slabs()) return "slabs";
  if (tracker->heap().backing().is_glibc) return "glibc";
  if (settings.allocator == Settings::Allocator::mimalloc) return "mimalloc";
  std::string_view name = os::file_name(glibc::next_definition("malloc").image->l_name);  // libjemalloc.so.2
  if (name.starts_with("lib")) name.remove_prefix(3);
  return os::take_until(name, ".");
}

void let_threads_into_heap() {
  mode.change(Mode::paused, Mode::tracking);
  if (__libc_single_threaded == 0) os::wake_all(mode.word);
}

}  // namespace

ScanLock::ScanLock(Wait wait) {
  while (!(held_ = lock_taken.exchange(1) == 0) && wait == Wait::yes) {
    const os::SignalMask stoppable(os::all_signals & ~os::signal_bit(scan::stop_signal));
    os::wait_while(lock_taken, 1);
  }
}

ScanLock::~ScanLock() {
  if (!held_) return;
  lock_taken = 0;
  os::wake_all(lock_taken);
}

void ScanLock::reset_after_fork() { lock_taken = 0; }

os::Address ScanLock::work_stack_top() { return os::address_of(work_stack.data()) + work_stack.size(); }

LeakCheck::LeakCheck(track::SiteId first_site)
    : first_site_(std::max(first_site, process.first_site)),
      turned_off_(!settings.detect_leaks),
      scan_{.failure = process.unchecked} {}

void LeakCheck::stop_threads(const scan::Thread& caller) {
  if (scan_.failure) return;
  needs_scan_ = !turned_off_ && may_have_blocks_from(first_site_);
  if (!stopped_.emplace(caller).complete() && needs_scan_)
    scan_.failure = os::is_sandboxed() ? Unchecked::sandboxed : Unchecked::hidden_roots;
}

void LeakCheck::add_resource(snapshot::ResourceKind kind, std::uint64_t bytes, std::string_view what,
                             track::SiteId site) {
  builder_.add_resource(kind, bytes, what, site);
  ++resource_count_;
}

void LeakCheck::list_resources() {
  using enum snapshot::ResourceKind;
  if (settings.tracked_resources == 0 || !stopped_) return;
  if (!stopped_->complete()) {
    scan_.failure = scan_.failure.value_or(Unchecked::hidden_roots);
    return;
  }
  if (settings.tracks(descriptor)) {
    const auto add = [](void* self, track::SiteId site, std::string_view what) {
      static_cast<LeakCheck*>(self)->add_resource(descriptor, 0, what, site);
    };
    for_each_open_descriptor(first_site_, stopped_->all()[0].id == os::thread_id(), add, this);
  }
  if (settings.tracks(thread)) {
    for (const ThreadOrigin& origin : list_unjoined_threads(first_site_, stopped_->all()))
      add_resource(thread, origin.stack_size, origin.name.data(), origin.site);
  }
  lists_lost_mappings_ = settings.tracks(mapping);
  needs_scan_ |= lists_lost_mappings_ && !turned_off_;
}

void LeakCheck::add_lost_mappings() {
  for (const scan::ProgramMappings::Piece& piece : scan_.census.lost_mappings) {
    // It may have been unmapped by a call that we did not see.
    const os::Mapping* const mapping = scan_.space.mappings.containing(piece.range.begin);
    if (mapping == nullptr) continue;
    add_resource(snapshot::ResourceKind::mapping, piece.range.size(), mapping->has_file ? mapping->name : "anonymous",
                 piece.site);
  }
}

/// Most forked children and small tools need no scan, or only a quick one, and nobody asks where their memory is.
void LeakCheck::measure_memory(bool is_asked_for) {
  if (!stopped_ || !stopped_->complete()) return;
  measures_memory_ = true;
  const bool has_mapped = !process.forked && known_memory->program_mappings.was_ever_used();
  needs_scan_ |= (is_asked_for || has_mapped) && !turned_off_;
  if (needs_scan_ && (is_asked_for || !process.forked)) resident_ = os::read_resident_sizes();
}

void LeakCheck::add_memory() {
  if (scan_.memory) {
    scan_.memory->allocator = allocator_name();
    builder_.add_memory(*scan_.memory);
  }
  if (const auto profile = measures_memory_ ? tracker->sum_up_profile() : std::nullopt) builder_.add_profile(*profile);
}

/// A forked child passes over the slabs that it has not allocated from, unless they are few.
void LeakCheck::check_heap() {
  if (!stopped_ || !stopped_->complete()) return;
  mode.change(Mode::tracking, Mode::paused);
  tracker->check_heap(process.forked && !tracker->heap().is_small() ? heap::Since::fork : heap::Since::start);
  let_threads_into_heap();
}

void LeakCheck::check_standstill() {
  if (stopped_ && !stood_still_) stood_still_ = stopped_->unstopped_lay_still();
}

void LeakCheck::scan(bool list_reachable, bool caller_is_exiting) {
  if (needs_scan_ && stopped_ && !scan_.failure) {
    mode.change(Mode::tracking, Mode::paused);
    if (process.is_attached()) note_stopped_threads(stopped_->all());
    const bool is_copy = os::process_id() != process.pid;
    scan_ = scan::scan_process(
        stopped_->all(), *tracker, *known_memory,
        {.first_site = first_site_,
         .list_reachable = list_reachable,
         .loader_code = loader_code,
         .allocator_code = known_memory->allocator.image,
         .caller_is_exiting = caller_is_exiting,
         .is_forked = process.forked,
         .is_attached = process.is_attached(),
         .older_site = is_copy ? process.older_site.value_or(track::SiteId::none) : track::SiteId::none,
         .parts_leaks_by_size = settings.sample_interval != 0,
         .mappings = list_reachable || lists_lost_mappings_ ? &known_memory->program_mappings : nullptr,
         .first_roots = settings.fail_on_reachable ? known_memory->allocator.libc_data : os::Range{}},
        resident_);
    check_standstill();
    let_threads_into_heap();

    if (has_leaks() && stood_still_ == false) scan_.failure = Unchecked::hidden_roots;
    if (scan_.failure && os::is_sandboxed()) scan_.failure = Unchecked::sandboxed;
    turned_off_ = has_leaks() && program_turned_leak_checks_off(caller_is_exiting);
    if (turned_off_) scan_ = {};
    if (has_leaks() && scan_.skipped_shared_files) {
      builder_.add_note(
          "unread-files",
          "Over 1 GiB of shared file mappings is read-only or out of memory, and not all of it was read. A "
          "block that only such a page points to would count as leaked.");
    }
    if (has_leaks() && stopped_->has_unstopped_threads()) {
      builder_.add_note("unseen-registers",
                        "A thread had every signal blocked, so only its stack could be scanned. A block that it held "
                        "in a register alone would count as leaked.");
    }
  }
  add_memory();
  if (scan_.failure) return;
  scan_.census.write_to(builder_, list_reachable);
  if (lists_lost_mappings_) add_lost_mappings();
}

std::uint64_t LeakCheck::add_errors(std::uint32_t since, std::optional<std::uint32_t> fatal_serial) {
  std::uint64_t count = 0;
  tracker->errors().for_each(since, [&](const track::Error& error) {
    builder_.add_error(error, error.serial == fatal_serial);
    ++count;
  });
  return count;
}

void LeakCheck::add_notes() {
  if (variable_at_start("PYTHONMALLOC").starts_with("malloc")) builder_.add_note("python-malloc", "");
  if (settings.allocator == Settings::Allocator::slabs && !process.unchecked && !tracker->heap().backing().is_glibc) {
    builder_.add_note("no-slabs",
                      "A program has an allocator of its own, which served its blocks in spite of --allocator=slabs.");
  }
  if (turned_off_)
    builder_.add_note("leaks-off",
                      "The leak check was turned off, by detect_leaks=0, leak_check_at_exit=0 or __lsan_is_turned_off. "
                      "Only errors were looked for.");
  for (const os::glibc::AssumptionInfo& info : os::glibc::assumptions) {
    if (!os::glibc::has_failed(info.assumption)) continue;
    builder_.add_note("unknown-glibc",
                      os::Text{"glibc ", os::glibc::version(), " is not as backtrack expects: ", info.failure, "."});
  }
  if (tracker->recorder().stacks().overflowed()) {
    builder_.add_note("cut-stacks", "backtrack ran out of room for stacks. Later ones have one frame, or none.");
  }
  if (process.is_attached()) {
    builder_.add_note("attached",
                      "Only blocks from after attaching are known. One with no holder may be leaked, or be held by "
                      "memory that backtrack does not know.");
  }
  if (tracker->met_race()) {
    builder_.add_note(
        "exit-race",
        "A thread was printing as its process exited, and the C library overflowed the stream's buffer. So "
        "the blocks that were left were not checked for damage.");
  }
  if (!tracker->checks_families()) {
    builder_.add_note("deepbind",
                      "A library was opened with RTLD_DEEPBIND, so mismatched families of new, delete and free were "
                      "not checked from then on.");
  }
}

std::optional<std::string_view> LeakCheck::finish(track::ProcessRecord record, capture::StackId crash) {
  add_notes();
  if (const auto coverage = tracker->guard_coverage(first_site_)) builder_.add_coverage(*coverage);
  const LsanDefaults defaults = has_findings() ? all_lsan_defaults() : exported_lsan_defaults();
  const os::Text lsan_options = lsan_options_over(defaults.options);
  record.suppressions = defaults.suppressions;
  record.lsan_options = lsan_options;
  record.crash = builder_.add_stack(crash);
  record.unchecked = process.is_attached() ? scan_.failure.value_or(Unchecked::attached) : scan_.failure;
  return builder_.finish(record);
}

scan::Thread calling_thread(const os::cpu::Registers& here, const void* function) {
  capture::Cursor cursor(here, capture::StackMemory(here.sp()));
  while (own_code.contains(cursor.registers().pc())) {
    if (cursor.step() != capture::Step::moved) return scan::Thread::current(here);
  }
  const os::cpu::Registers outside = cursor.registers();
  for (int i = 0; function != nullptr && i < os::glibc::frames_below_exit && cursor.step() == capture::Step::moved;
       ++i) {
    if (cursor.function_left() == os::address_of(function)) return scan::Thread::current(cursor.registers());
  }
  return scan::Thread::current(outside);
}

}  // namespace bt::runtime
