#pragma once

namespace bt::os {

/// Prints the condition and aborts, without malloc or a lock, and past any handler.
[[noreturn, gnu::cold]] void fail_assertion(const char* condition, const char* file, unsigned line);

}  // namespace bt::os

/// An invariant, which only a build with BACKTRACK_CHECKED tests. Safe inside malloc and in a signal handler.
#ifdef BACKTRACK_CHECKED
#define BT_ASSERT(...) ((__VA_ARGS__) ? void() : ::bt::os::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#else
#define BT_ASSERT(...) static_cast<void>(sizeof((__VA_ARGS__) ? 1 : 0))
#endif
