// What stands behind <backtrack/runtime.h>.
#include <backtrack/runtime.h>

#include "preload/interpose.hpp"
#include "runtime/checks.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/errors.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/live.hpp"
#include "runtime/process.hpp"

namespace bt::preload {
namespace {

/// An epoch has the error log's moment above the first site.
backtrack_epoch mark() {
  date_unseen_descriptors();
  return backtrack_epoch{tracker->errors().moment()} << 32 | static_cast<std::uint32_t>(tracker->begin_epoch());
}

template <bool WithErrors>
std::size_t check(backtrack_epoch since, backtrack_report_callback receive, void* context) {
  const Checked checked =
      check_now(calling_thread(os::cpu::Registers::here()), static_cast<track::SiteId>(since & 0xffffffff),
                WithErrors ? std::optional(static_cast<std::uint32_t>(since >> 32)) : std::nullopt);
  if (receive == nullptr) {
    print_report(checked.report);
  } else if (!checked.report.empty()) {
    receive(checked.report.c_str(), context);
  }
  return checked.count.value_or(BACKTRACK_NOT_CHECKED);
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
    .mark = mark,
    .check_leaks = check<false>,
    .ignore = [](const void* pointer) { tracker->ignore(os::address_of(pointer)); },
    .snapshot = write_snapshot,
    .on_heap_error = set_heap_error_callback,
    .check_findings = check<true>,
    .has_stepped_aside = [] { return !is_tracking() && process.unchecked == snapshot::Unchecked::sanitizer ? 1 : 0; },
};

}  // namespace bt::preload
