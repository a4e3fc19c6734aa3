#pragma once

#include <csignal>
#include <cstdint>
#include <cstring>
#include <string>

namespace bt::report {

/// Whether the signal comes from a crash or an abort, and not from outside.
constexpr bool is_fault(std::uint32_t signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT ||
         signal == SIGTRAP || signal == SIGSYS;
}

inline std::string signal_name(std::uint32_t signal) {
  const char* name = sigabbrev_np(static_cast<int>(signal));
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

}  // namespace bt::report
