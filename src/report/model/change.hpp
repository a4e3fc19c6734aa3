// How one process's heap changed from snapshot to snapshot, as plain data. Stacks are those of the newest report.
#pragma once

#include <cstdint>
#include <vector>

#include "report/model/report.hpp"

namespace bt::report {

struct Difference {
  std::int64_t bytes = 0;
  std::int64_t blocks = 0;

  static Difference between(const Amount& before, const Amount& after) {
    return {static_cast<std::int64_t>(after.bytes - before.bytes),
            static_cast<std::int64_t>(after.blocks - before.blocks)};
  }
  Difference& operator+=(const Difference& other) {
    bytes += other.bytes;
    blocks += other.blocks;
    return *this;
  }
  friend bool operator==(const Difference&, const Difference&) = default;
};

struct HolderGrowth {
  Holder holder;  ///< With one chain: the one that grew most.
  Difference growth;
};

/// An allocation site that has more bytes than it had.
struct Growth {
  Id id{};        ///< Of its record in the newest report.
  Blocks blocks;  ///< As they are now. A leak's amount includes what it owns.
  Difference growth;
  std::vector<HolderGrowth> holders;  ///< Those that hold more of it, most first. A leak has none.
  std::vector<std::uint64_t> sizes;   ///< Its bytes at each moment.
};

struct Moment {
  std::uint64_t time = 0;  ///< Nanoseconds since the Unix epoch.
  Amount leaked;
  Amount reachable;
  std::optional<snapshot::Memory> memory;
  Amount peak;  ///< Of the heap so far, if there is a profile.
};

struct ResourceGrowth {
  Resource now;
  std::uint64_t more = 0;
};

/// Differences are from the first moment to the last.
struct Change {
  std::vector<Moment> moments;
  std::vector<Growth> reachable;  ///< Most growth first. Mappings are among them.
  std::vector<Growth> leaks;      ///< Likewise.
  /// From a profile: what each site has allocated, freed since or not. Most blocks first.
  std::vector<Growth> allocations;
  std::vector<ResourceGrowth> resources;  ///< Most growth first.
  Difference grown;                       ///< The sum of `reachable`.
  Difference leaked;                      ///< The sum of `leaks`.
  Difference net;                         ///< Of the whole heap, with the sites that shrank.
  /// The change is the command's output, as with `diff`, and not only a timeline for the viewers.
  bool is_subject = false;
};

inline bool is_diff(const Report& report) { return report.change && report.change->is_subject; }

}  // namespace bt::report
