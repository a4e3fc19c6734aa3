// Differences, sizes and times, as `diff` and `watch` word them.
#pragma once

#include <cstdint>
#include <string>

#include "report/model/change.hpp"

namespace bt::growth {

/// `+1,234`, `-5`, `0`.
std::string with_sign(std::int64_t number);

/// `+4,096 B (+2 blocks)`.
std::string in_words(const report::Difference& difference);

/// `512 B`, `1.5 KiB`, `230 MiB`: for a table that is read at a glance.
std::string rounded_bytes(double bytes);

/// From the first moment to the last. Negative if they are out of order.
double seconds_spanned(const report::Change& change);

/// `0.4 s`, `12 min 5 s`, `3 h 20 min`.
std::string rounded_time(double seconds);

}  // namespace bt::growth
