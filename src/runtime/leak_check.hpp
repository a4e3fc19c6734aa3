// Bringing this process to a standstill, scanning it, and making a snapshot of that.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "os/side_thread.hpp"
#include "os/signals.hpp"
#include "runtime/runtime.hpp"
#include "scan/scan.hpp"
#include "scan/stopped_threads.hpp"
#include "track/snapshot_builder.hpp"

namespace bt::runtime {

/// The right to scan the process, which one thread has at a time. Its holder has all signals blocked.
class ScanLock {
 public:
  enum class Wait : std::uint8_t { yes, no };

  explicit ScanLock(Wait wait = Wait::yes);
  ScanLock(const ScanLock&) = delete;
  ~ScanLock();

  explicit operator bool() const { return held_; }

  /// Runs `work()` with room on the stack and for descriptors, however little of either the program has left.
  void run(auto&& work) const {
    os::cpu::call_on_stack(work_stack_top(), [&] { os::with_spare_descriptors(work); });
  }

  static void reset_after_fork();

 private:
  static os::Address work_stack_top();

  os::SignalMask blocked_;
  bool held_ = false;
};

/// It is made and used under the ScanLock.
class LeakCheck {
 public:
  /// Blocks from before `first_site`, and those of a parent process, are none of its business.
  explicit LeakCheck(track::SiteId first_site = track::SiteId::none);

  void stop_threads(const scan::Thread& caller);
  /// These count as findings from now on. After `stop_threads`, in this process.
  void list_resources();
  /// The snapshot is to say where the process's memory is, and has its profile. Likewise.
  void measure_memory(bool is_asked_for);
  // These two come after all those: in this process, or in a copy that was forked since.
  void check_heap();
  void scan(bool list_reachable, bool caller_is_exiting = false);
  void resume_threads() { stopped_.reset(); }
  void leave_threads_stopped() { std::construct_at(&stopped_); }

  /// The last moment at which it can be told whether all threads stood still. A copy cannot, so ask before forking it.
  void check_standstill();

  /// Those from a moment of the log on. Returns their number.
  std::uint64_t add_errors(std::uint32_t since = 0, std::optional<std::uint32_t> fatal_serial = std::nullopt);
  void add_note(std::string_view kind, std::string_view text) { builder_.add_note(kind, text); }

  /// Completes the snapshot. Nothing if there was no room for it.
  std::optional<std::string_view> finish(track::ProcessRecord record, capture::StackId crash = capture::StackId::none);

  std::optional<snapshot::Unchecked> failure() const { return scan_.failure; }
  bool has_leaks() const { return !scan_.failure && scan_.census.has_leaks; }
  bool has_findings() const { return has_leaks() || resource_count_ > 0 || !tracker->errors().empty(); }
  std::uint64_t resource_count() const { return resource_count_; }
  const scan::Census& census() const { return scan_.census; }

 private:
  void add_resource(snapshot::ResourceKind kind, std::uint64_t bytes, std::string_view what, track::SiteId site);
  void add_lost_mappings();
  void add_memory();
  void add_notes();

  track::SiteId first_site_;
  std::optional<scan::StoppedThreads> stopped_;
  std::optional<bool> stood_still_;
  bool turned_off_ = false;
  bool needs_scan_ = false;
  bool lists_lost_mappings_ = false;
  bool measures_memory_ = false;
  os::ResidentSizes resident_;
  std::uint64_t resource_count_ = 0;
  scan::Scan scan_;
  track::SnapshotBuilder builder_ = new_snapshot();
};

/// The calling thread, as of the innermost frame outside this library, or of the caller of `function` if that is among
/// the next few. `here` belongs to a frame that has not returned.
scan::Thread calling_thread(const os::cpu::Registers& here, const void* function = nullptr);

}  // namespace bt::runtime
