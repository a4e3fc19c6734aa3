// The target backtrack::instrumented. Each module gets hidden hooks of its own, since for a plugin the C library's
// empty ones would come first.
#include "library/shadow_stack.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

[[gnu::no_instrument_function]] void __cyg_profile_func_enter(void* function, void* returns_to) {
  const bt::os::cpu::Caller hook = bt::os::cpu::caller_of(backtrack::detail::own_frame());
  backtrack::detail::enter_function({hook.pc, hook.sp, bt::os::address_of(function), bt::os::address_of(returns_to)});
}

[[gnu::no_instrument_function]] void __cyg_profile_func_exit(void* function, void* returns_to) {
  const bt::os::cpu::Caller hook = bt::os::cpu::caller_of(backtrack::detail::own_frame());
  backtrack::detail::exit_function({hook.pc, hook.sp, bt::os::address_of(function), bt::os::address_of(returns_to)});
}

// The compiler may have declared them already, with default visibility.
asm(".hidden __cyg_profile_func_enter\n.hidden __cyg_profile_func_exit");

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
