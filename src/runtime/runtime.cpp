#include "runtime/runtime.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/errand.hpp"
#include "os/glibc/arenas.hpp"
#include "os/glibc/exports.hpp"
#include "os/growing_region.hpp"
#include "runtime/bypasses.hpp"
#include "runtime/checks.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/environment.hpp"
#include "runtime/errors.hpp"
#include "runtime/exit.hpp"
#include "runtime/fatal_signals.hpp"
#include "runtime/guard_faults.hpp"
#include "runtime/journal.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/live.hpp"
#include "runtime/lsan_hooks.hpp"
#include "runtime/next_allocator.hpp"
#include "runtime/optional_libraries.hpp"
#include "runtime/process.hpp"
#include "runtime/reporter.hpp"
#include "runtime/threads.hpp"
#include "runtime/unjoined_threads.hpp"

namespace bt::runtime {

constinit ModeWord mode{};
constinit os::Immortal<track::Tracker> tracker;
constinit os::Immortal<scan::KnownMemory> known_memory;
constinit Settings settings;
constinit os::Range loader_code;
constinit os::Range own_code;
constinit bool serves_new = false;

namespace {

enum class Stage : std::uint8_t { fresh, starting, started };
constinit std::atomic<Stage> stage = Stage::fresh;

os::Range extent_of(const link_map* image, std::uint32_t segment_flags = 0) {
  const std::optional<capture::Image> found = capture::Image::containing(os::address_of(image->l_ld));
  return found ? found->extent(segment_flags) : os::Range{};
}

void read_options() {
  const std::array<std::string_view, 3> names{process.executable, os::pointer_to<const char>(getauxval(AT_EXECFN)),
                                              process.command.empty() ? "" : process.command[0]};
  // The hooks of a program that has a sanitizer must not run before that is ready.
  process.unchecked = why_malloc_is_not_ours();
  const LsanDefaults defaults = exported_lsan_defaults();
  if (const auto error =
          read_settings(variable_at_start(options::options_variable), lsan_options_over(defaults.options),
                        !defaults.suppressions.empty(), names, settings))
    refuse_to_start(error->message());
  if (!settings.selected) process.unchecked = snapshot::Unchecked::skipped;
}

void survey_address_space() {
  loader_code = extent_of(glibc::loader_image(), PF_X);
  known_memory->own_image = own_code;
  known_memory->allocator.first_break = static_cast<os::Address>(os::call(SYS_brk, 0));
  const link_map* libc = glibc::libc_image();
  known_memory->allocator.libc_data = {os::address_of(libc->l_ld), extent_of(libc).end};
  // Only a library that is nothing but an allocator can be trusted to hold no roots.
  const link_map* allocator = glibc::next_definition("malloc").image;
  if (os::file_name(allocator->l_name).find("malloc") != std::string_view::npos) {
    known_memory->allocator.image = extent_of(allocator);
  }
}

/// Programs look these up to learn whether the C library has them, and must get the same answer as without us.
void hide_what_libc_lacks() {
  for (const char* name : {"pidfd_spawn", "pidfd_spawnp", "free_sized", "free_aligned_sized"}) {
    if (!glibc::next_definition(name)) glibc::find_definition(name, glibc::own_image()).redirect_to(nullptr);
  }
}

/// A program that brings an allocator may pass any block to that one's own functions.
os::Range room_for_slabs(const heap::Backing& backing) {
  const bool wanted =
      settings.allocator == Settings::Allocator::automatic || settings.allocator == Settings::Allocator::slabs;
  return wanted && backing.is_glibc ? os::unused_addresses(0) : os::Range{};
}

/// A test that fails on glibc, for memory that it should not have read, must not pass on zeros.
heap::Fill choose_fill() {
  const bool is_perturbed = os::to_number(variable_at_start("MALLOC_PERTURB_")).value_or(0) != 0;
  const bool wants_junk = settings.guard || settings.judges_tests || is_perturbed || !was_preloaded();
  return settings.fill.value_or(wants_junk ? heap::Fill::junk : heap::Fill::zero);
}

void start() {
  hide_what_libc_lacks();
  const heap::Backing backing = find_backing();
  own_code = extent_of(glibc::own_image());
  describe_process();
  remember_environment();
  read_options();

  if (!process.unchecked) {
    tracker->start({settings.depth, settings.free_depth, on_error, settings.guard_alignment, own_code, settings.profile,
                    settings.sample_interval},
                   {.backing = backing,
                    .quarantine = settings.quarantine,
                    .room_for_slabs = room_for_slabs(backing),
                    .room_for_guards = settings.guard ? os::unused_addresses(1) : os::Range{},
                    .guard_memory = settings.guard_memory,
                    .checks = {choose_fill()}});
    if (backing.is_glibc) glibc::set_up_malloc();
    survey_address_space();
    serves_new = has_standard_operators();
    if (!backing.is_glibc && settings.allocator != Settings::Allocator::mimalloc) watch_private_entry_points();
    note_main_thread();
    watch_fatal_signals();
    note_inherited_descriptors();
    if (settings.tracks(snapshot::ResourceKind::thread)) prepare_to_track_threads();
  }
  listen_for_requests();
  os::call(SYS_madvise, &mode, sizeof mode, MADV_WIPEONFORK);
  append_to_journal(process.record(snapshot::Event::started));
}

void begin_sampling() { tracker->begin_sampling(os::mix(os::now()) ^ static_cast<std::uint64_t>(process.pid)); }

/// A forked child answers only for what it does itself.
void adopt_child() {
  os::Mutex::open_all_after_fork();
  ScanLock::reset_after_fork();
  leave_libunwind_if_forked_inside();
  describe_child();
  drop_kept_stderr();
  if (!process.unchecked) {
    process.first_site = tracker->begin_epoch_in_child();
    begin_sampling();
    known_memory->program_mappings.note_fork();
    note_inherited_descriptors();
    if (process.pid == 1) stop_watching_fatal_signals();
  }
  append_to_journal(process.record(snapshot::Event::forked));
}

[[gnu::constructor]] void on_load() {
  if (std::string_view(glibc::own_image()->l_name).starts_with(os::errand::path_prefix)) return;
  const int saved_errno = errno;
  if (is_tracking() && !calls_reach_us()) stop_tracking(snapshot::Unchecked::sanitizer);
  if (is_tracking()) load_optional_libraries();
  // By now another allocator has set itself up. Only whole stacks show which blocks were made for it.
  if (is_tracking()) begin_sampling();
  open_faults_in_new_thread(seems_to_block_faults());
  if (settings.names_files) have_files_checked();
  // These may allocate, so they cannot be part of a start from inside malloc.
  pthread_atfork(nullptr, nullptr, notice_fork);
  watch_exit();
  errno = saved_errno;
}

}  // namespace

void start_late() {
  const heap::Backing backing = find_backing();
  own_code = extent_of(glibc::own_image());
  describe_process();
  settings.depth = 32;
  settings.detect_leaks = true;
  tracker->start({.depth = settings.depth, .own_code = own_code}, {.backing = backing});
  process.older_site = tracker->sites().site_for(nullptr, snapshot::Allocator::malloc);
  glibc::learn_thread_layout();
  survey_address_space();
  os::Address& first_break = known_memory->allocator.first_break;
  const os::Mappings mappings = os::Mappings::read();
  if (const auto heap = std::ranges::find(mappings.all(), "[heap]", &os::Mapping::name); heap != mappings.all().end())
    first_break = heap->range.begin;
  os::call(SYS_madvise, &mode, sizeof mode, MADV_WIPEONFORK);
  stage = Stage::started;
  pthread_atfork(nullptr, nullptr, notice_fork);
}

void stop_tracking(snapshot::Unchecked reason) {
  if (!is_tracking()) return;
  process.unchecked = reason;
  if (has_guard_pages()) shield_from_guarded_blocks();
  mode.store(Mode::passing);
}

void notice_fork() {
  if (process.pid != os::process_id()) mode.store(Mode::unready);
  ensure_started();
}

void refuse_to_start(std::string_view reason) {
  os::write_all(STDERR_FILENO, os::Text{"backtrack: ", reason, "\n"});
  process.unchecked = snapshot::Unchecked::refused;
  append_to_journal(process.record(snapshot::Event::started));
  os::call(SYS_exit_group, wrong_usage_status);
  __builtin_trap();
}

bool is_tracking_slowly() {
  while (mode.load() == Mode::paused) os::wait_while(mode.word, static_cast<std::uint32_t>(Mode::paused));
  if (mode.load() == Mode::unready) {
    // There is only one thread at the start, and in a new child. So whoever finds us starting is one of our callees.
    if (stage == Stage::starting) return false;
    const os::SignalMask blocked;
    stage.exchange(Stage::starting) == Stage::fresh ? start() : adopt_child();
    stage = Stage::started;
    mode.store(process.unchecked ? Mode::passing : Mode::tracking);
  }
  return mode.load() != Mode::passing;
}

}  // namespace bt::runtime
