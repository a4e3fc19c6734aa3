// Numbers and reasons, as the report words them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "snapshot/vocabulary.hpp"

namespace bt::report {

/// `1,234,567`, whatever the locale.
std::string grouped(std::uint64_t number);

/// `1 block`, `2 blocks`, `3 processes`.
std::string counted(std::uint64_t count, std::string_view noun);

/// `1,000 B`. Sizes are exact, since a size often tells which type it is.
std::string in_bytes(std::uint64_t bytes);

/// `327 B in 12 blocks`.
std::string in_words(const snapshot::Amount& amount);

/// `512 B`, `1.5 KiB`, `230 MiB`: for what is read at a glance.
std::string rounded_bytes(double bytes);
inline std::string rounded_size(std::uint64_t bytes) { return rounded_bytes(static_cast<double>(bytes)); }

/// `0.4 s`, `12 min 5 s`, `3 h 20 min`.
std::string rounded_time(double seconds);

struct Explanation {
  std::string_view cause;
  std::string_view remedy;
};

Explanation explain(snapshot::Unchecked reason);

}  // namespace bt::report
