// LeakSanitizer's interface. In a program that has the real thing behind us, the calls go on to that.
#include <cstddef>

#include "preload/interpose.hpp"
#include "runtime/checks.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/process.hpp"

namespace bt::preload {
namespace {

template <class Result = void, class... Arguments>
Result pass_to_sanitizer(const char* name, Arguments... arguments) {
  auto* const next = process.unchecked == snapshot::Unchecked::sanitizer
                         ? glibc::next_definition(name).as<Result (*)(Arguments...)>()
                         : nullptr;
  return next != nullptr ? next(arguments...) : Result();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

BT_EXPORT void __lsan_disable() {
  if (!is_tracking()) return pass_to_sanitizer("__lsan_disable");
  ++track::ignoring;
}

BT_EXPORT void __lsan_enable() {
  if (!is_tracking()) return pass_to_sanitizer("__lsan_enable");
  if (track::ignoring > 0) --track::ignoring;
}

BT_EXPORT void __lsan_ignore_object(const void* pointer) {
  if (!is_tracking()) return pass_to_sanitizer("__lsan_ignore_object", pointer);
  tracker->ignore(os::address_of(pointer));
}

BT_EXPORT void __lsan_register_root_region(const void* first, std::size_t size) {
  if (!is_tracking()) return pass_to_sanitizer("__lsan_register_root_region", first, size);
  known_memory->registered.add(os::Range::of(first, size));
}

BT_EXPORT void __lsan_unregister_root_region(const void* first, std::size_t size) {
  if (!is_tracking()) return pass_to_sanitizer("__lsan_unregister_root_region", first, size);
  known_memory->disowned.add(os::Range::of(first, size));
  known_memory->registered.remove(os::Range::of(first, size));
}

BT_EXPORT void __lsan_do_leak_check() {
  if (!is_tracking()) return pass_to_sanitizer("__lsan_do_leak_check");
  scan_ahead_of_end(calling_thread(os::cpu::Registers::here()));
}

BT_EXPORT int __lsan_do_recoverable_leak_check() {
  if (!is_tracking()) return pass_to_sanitizer<int>("__lsan_do_recoverable_leak_check");
  const Checked checked = check_now(calling_thread(os::cpu::Registers::here()), track::SiteId::none);
  print_report(checked.report);
  return checked.count == 0U ? 0 : 1;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace bt::preload
