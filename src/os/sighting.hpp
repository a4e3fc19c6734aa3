// The result of a system call overwrites its number or its first argument, so a signal handler cannot tell all about
// the call that it has cut short. But /proc shows both while the thread sleeps, and the signal's sender can pass them
// on.
#pragma once

#include <sys/resource.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <optional>

#include "os/hash_map.hpp"
#include "os/proc.hpp"
#include "os/system_call.hpp"

namespace bt::os {

struct Sighting {
  Address first_argument;
  std::uint32_t fingerprint;  ///< Of all that the handler can see for itself. Never zero.
  std::uint16_t number;
  std::uint16_t sleeps;  ///< The low bits of the thread's count of voluntary context switches.

  static std::uint32_t fingerprint_of(Address pc, Address sp, cpu::SystemCallArguments arguments) {
    if constexpr (cpu::result_replaces_first_argument) arguments[0] = 0;
    std::uint64_t hash = mix(pc) ^ sp;
    for (const Address argument : arguments) hash = mix(hash ^ hash >> 32) + argument;
    return static_cast<std::uint32_t>(mix(hash ^ hash >> 32) >> 32) | 1;
  }

  /// `sleeps` must have been read first.
  static Sighting of(const SleepingCall& call, std::uint64_t sleeps) {
    return {call.arguments[0], fingerprint_of(call.pc, call.sp, call.arguments),
            static_cast<std::uint16_t>(call.number), static_cast<std::uint16_t>(sleeps)};
  }

  /// In a queued signal it follows the value, and takes all the room that the kernel carries there.
  void put_in(siginfo_t& info) const { std::memcpy(pointer_to(address_of(&info.si_value + 1)), this, sizeof *this); }
  static std::optional<Sighting> in(const siginfo_t& info) {
    Sighting sighting{};
    std::memcpy(&sighting, pointer_to(address_of(&info.si_value + 1)), sizeof sighting);
    return info.si_code == SI_QUEUE && sighting.fingerprint != 0 ? std::optional(sighting) : std::nullopt;
  }
};
static_assert(sizeof(Sighting) == 16);

/// For a handler to call before it can sleep. If the thread has slept since it was seen, this is a later call, and may
/// differ in nothing but a first argument that is lost.
inline std::optional<Sighting> if_current(const std::optional<Sighting>& sighting) {
  if (!cpu::result_replaces_first_argument || !sighting) return sighting;
  rusage usage{};
  const bool is_current =
      call(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 && static_cast<std::uint16_t>(usage.ru_nvcsw) == sighting->sleeps;
  return is_current ? sighting : std::nullopt;
}

}  // namespace bt::os
