// This folder has all that leans on glibc's internals. Each assumption names the versions on which it was seen: "2.36
// to 2.43" stands for 2.36, 2.41 and 2.43, on which the tests run. Those that can be checked at run time are listed
// here, so that a glibc which breaks one cannot change a verdict in silence.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace bt::os::glibc {

enum class Assumption : std::uint8_t { arenas, thread_list, signal_reservation, unloading, writable_symbols };

struct AssumptionInfo {
  Assumption assumption;
  /// If it fails, a scan that finds no leak proves nothing.
  bool can_hide_leaks;
  std::string_view failure;
};

inline constexpr std::array assumptions{
    AssumptionInfo{Assumption::arenas, true, "the arenas of its malloc were not found, so leaks may have been missed"},
    AssumptionInfo{Assumption::thread_list, true,
                   "its list of threads was not found, so what an ended thread lost may have been missed"},
    AssumptionInfo{Assumption::signal_reservation, false,
                   "it does not reserve signal 33, so threads cannot be stopped and no snapshot can be asked for"},
    AssumptionInfo{Assumption::unloading, false,
                   "a library was unloaded unseen, so frames at its addresses may have the wrong names"},
    AssumptionInfo{Assumption::writable_symbols, true,
                   "its symbol table cannot be changed, so calls that go straight to its malloc were not seen"},
};

/// Returns `holds`, and remembers a failure for the rest of the process's life. Safe in a signal handler.
bool verify(Assumption assumption, bool holds);
bool has_failed(Assumption assumption);

/// Such as "2.41".
std::string_view version();
bool is_at_least(unsigned minor_version);

}  // namespace bt::os::glibc
