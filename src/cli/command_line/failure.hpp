#pragma once

#include <stdexcept>

namespace bt::cli {

namespace status {
inline constexpr int clean = 0;
inline constexpr int failed = 1;
inline constexpr int wrong_usage = 2;
inline constexpr int findings = 23;
inline constexpr int incomplete = 24;
// Those of `run`, which are `env`'s.
inline constexpr int run_failed = 125;
inline constexpr int cannot_execute = 126;
inline constexpr int not_found = 127;
}  // namespace status

/// The user asked for something that makes no sense. Any other exception is a failure to do what was asked.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace bt::cli
