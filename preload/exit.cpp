// Every orderly way for a process to end.
#include "runtime/exit.hpp"

#include <unistd.h>

#include <cstdlib>

#include "preload/interpose.hpp"

namespace bt::preload {
namespace {

using Exit = void(int);

constinit Next<Exit> next_exit("exit");
constinit Next<Exit> next_quick_exit("quick_exit");
constinit Next<Exit> next_immediate_exit("_exit");
constinit Next<int(int, int)> next_daemon("daemon");
constinit Next<void()> next_cxa_atexit("__cxa_atexit");
constinit Next<void()> next_cxa_at_quick_exit("__cxa_at_quick_exit");
constinit Next<void()> next_on_exit("on_exit");

auto* after_our_handlers(Next<void()>& registration) {
  watch_exit();
  return registration.get();
}

[[noreturn]] void exit_immediately(int status) {
  next_immediate_exit(before_immediate_exit(status));
  __builtin_unreachable();
}

}  // namespace

extern "C" {

/// Another library's constructor may call exit before ours has run.
[[gnu::used]] Exit* bt_before_exit() {
  watch_exit();
  return next_exit.get();
}
BT_INTERPOSE_WITHOUT_FRAME(exit, bt_before_exit);

[[gnu::used]] Exit* bt_before_quick_exit(int status) {
  note_quick_exit(status);
  watch_exit();
  return next_quick_exit.get();
}
BT_INTERPOSE_WITHOUT_FRAME(quick_exit, bt_before_quick_exit);

// And it may register handlers.
[[gnu::used]] auto* bt_before_cxa_atexit() { return after_our_handlers(next_cxa_atexit); }
BT_INTERPOSE_WITHOUT_FRAME(__cxa_atexit, bt_before_cxa_atexit);
[[gnu::used]] auto* bt_before_cxa_at_quick_exit() { return after_our_handlers(next_cxa_at_quick_exit); }
BT_INTERPOSE_WITHOUT_FRAME(__cxa_at_quick_exit, bt_before_cxa_at_quick_exit);
[[gnu::used]] auto* bt_before_on_exit() { return after_our_handlers(next_on_exit); }
BT_INTERPOSE_WITHOUT_FRAME(on_exit, bt_before_on_exit);

BT_EXPORT void _exit(int status) { exit_immediately(status); }
BT_EXPORT void _Exit(int status) noexcept { exit_immediately(status); }

BT_EXPORT int daemon(int keep_directory, int keep_streams) noexcept {
  before_daemon();
  return next_daemon(keep_directory, keep_streams);
}

}  // extern "C"

}  // namespace bt::preload
