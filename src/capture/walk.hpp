// The fast unwinder. It takes no lock, allocates nothing and is safe in a signal handler.
#pragma once

#include <csignal>
#include <cstddef>
#include <span>

#include "capture/cursor.hpp"
#include "capture/layout.hpp"
#include "capture/rule_cache.hpp"

namespace bt::capture {

struct Walked {
  std::size_t count = 0;
  bool truncated = false;  ///< There are more frames, or may be.
};

/// Fills `frames` with return addresses, from `caller` outward. `caller` belongs to a call on this thread that has not
/// returned. A frame that a signal interrupted gives its instruction's address plus one.
Walked walk(RuleCache& rules, os::cpu::Caller caller, std::span<Address> frames);

/// The same, and notes where it looked. Both lists of `layout` are as long as `frames`.
Walked walk(RuleCache& rules, os::cpu::Caller caller, std::span<Address> frames, Layout& layout);

/// The same with the general unwinder, from any frame.
Walked walk(Cursor cursor, std::span<Address> frames);

/// The same, from the code that a signal interrupted. `frames` is not empty.
Walked walk_interrupted(const siginfo_t& info, const ucontext_t& context, std::span<Address> frames);

}  // namespace bt::capture
