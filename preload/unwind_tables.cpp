// The functions by which a JIT compiler tells libgcc, or LLVM's libunwind, how to unwind its code.
#include <link.h>

#include "capture/generated_code.hpp"
#include "preload/interpose.hpp"

namespace bt::preload {
namespace {

/// The unwinder may have come with a plugin, and may go with it. So it is looked for at each call, under the loader's
/// lock. With none, nothing is done: start-up code calls these if they exist.
template <class Result, class... Arguments>
Result call_unwinder(const char* name, Arguments... arguments) {
  auto* const next = glibc::next_definition_under_lock(name).as<Result (*)(Arguments...)>();
  return next != nullptr ? next(arguments...) : Result();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

BT_EXPORT void __register_frame(void* table) {
  call_unwinder<void>("__register_frame", table);
  capture::generated_code->add(os::address_of(table));
}

BT_EXPORT void __register_frame_info(const void* table, void* object) {
  call_unwinder<void>("__register_frame_info", table, object);
  capture::generated_code->add(os::address_of(table));
}

BT_EXPORT void __deregister_frame(void* table) {
  capture::generated_code->remove(os::address_of(table));
  call_unwinder<void>("__deregister_frame", table);
}

BT_EXPORT void* __deregister_frame_info(const void* table) {
  capture::generated_code->remove(os::address_of(table));
  return call_unwinder<void*>("__deregister_frame_info", table);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace bt::preload
