#pragma once

#include <string>
#include <string_view>

#include "report/model/crashes.hpp"
#include "report/model/report.hpp"

namespace bt::report {

/// `Double free`.
std::string_view title(snapshot::BadFreeKind kind);

/// What was wrong and what came of it: `a block of 77 B (ignored; the program went on)`.
std::string describe(const BadFree& bad);

/// `Use after free`.
std::string_view title(snapshot::HeapErrorKind kind);

/// `Read of freed memory, 0 B into a block of 8 B (the program went on)`.
std::string describe(const HeapError& error);

/// How to catch the write behind damage that was only noticed. Empty for an exact error.
std::string_view advice_on(const HeapError& error, bool run_had_guards);

/// `Descriptor left open`.
std::string_view title(snapshot::ResourceKind kind);

/// `3 descriptors, such as /dev/null`.
std::string describe(const Resource& resource);

/// `"worker-2"`, or the thread's id if it has no name.
std::string thread_of(const Error& error);

/// `Crash` or `Interrupted`.
std::string_view title(const Crash& crash);

/// `a pointer read from unwritten heap memory`.
std::string describe(snapshot::Junk pointer);

}  // namespace bt::report
