// What stands behind <backtrack/runtime.h>.
#include <backtrack/runtime.h>

#include "preload/interpose.hpp"
#include "runtime/bad_frees.hpp"
#include "runtime/checks.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/live.hpp"

namespace bt::preload {
namespace {

std::size_t check_leaks(backtrack_epoch since, backtrack_report_callback receive, void* context) {
  const Checked checked = check_now(calling_thread(os::cpu::Registers::here()), static_cast<track::SiteId>(since));
  if (receive == nullptr) {
    print_report(checked.report);
  } else if (!checked.report.empty()) {
    receive(checked.report.c_str(), context);
  }
  return checked.leaked_blocks.value_or(BACKTRACK_NOT_CHECKED);
}

int write_snapshot(const char* path) {
  const scan::Thread caller = calling_thread(os::cpu::Registers::here());
  return path != nullptr && write_live_snapshot(caller, path) ? 1 : 0;
}

}  // namespace

extern "C" BT_EXPORT constinit const backtrack_runtime backtrack_runtime_table{
    .size = sizeof(backtrack_runtime),
    .is_active = [] { return is_tracking() ? 1 : 0; },
    .on_bad_free = set_bad_free_callback,
    .mark = [] { return static_cast<backtrack_epoch>(tracker->sites().begin_epoch()); },
    .check_leaks = check_leaks,
    .ignore = [](const void* pointer) { tracker->ignore(os::address_of(pointer)); },
    .snapshot = write_snapshot,
};

}  // namespace bt::preload
