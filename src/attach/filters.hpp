// A seccomp filter may kill a process for a system call that it would never have made by itself.
#pragma once

#include <linux/filter.h>

#include <vector>

#include "attach/traced_thread.hpp"

namespace bt::attach {

using Filter = std::vector<sock_filter>;

/// The distinct filters of all threads. Throws Refusal if they cannot be read, or forbid a call that an errand or a
/// snapshot cannot do without. The runtime puts its other calls to them first.
std::vector<Filter> read_tolerant_filters(pid_t process, Clock::time_point deadline);

}  // namespace bt::attach
