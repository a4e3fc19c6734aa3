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

/// From the first moment to the last. Negative if they are out of order.
double seconds_spanned(const report::Change& change);

/// From the first moment to the last. Zero if they are not in order.
double per_second(std::int64_t amount, const report::Change& change);

}  // namespace bt::growth
