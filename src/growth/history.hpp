// Compares the reports of one process at different moments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/model/change.hpp"

namespace bt::growth {

/// Each report numbers its stacks and roots in its own way. Here they get stable keys, by their names and lines,
/// or else their modules and offsets. Of an earlier report, only the amounts under those keys are kept.
class History {
 public:
  /// Only the last `most_moments` count.
  explicit History(std::size_t most_moments = SIZE_MAX) : most_moments_(most_moments) {}

  /// `report` lists its reachable blocks. Returns the change up to it.
  report::Change add(const report::Report& report, std::uint64_t time);
  /// The same, without working out the change.
  void remember(const report::Report& report, std::uint64_t time);

 private:
  class Keys;
  using Key = char32_t;

  struct Tally {
    report::Moment moment;
    std::vector<report::Amount> amounts;  ///< By key.

    report::Amount operator[](Key key) const { return key < amounts.size() ? amounts[key] : report::Amount{}; }
  };

  void remember(const report::Report& report, std::uint64_t time, Keys& keys);
  report::Difference growth_of(Key key) const;
  report::Growth site_growth(const report::Record& record, const report::Blocks& blocks, Key site) const;
  void add_allocations(const report::Profile& profile, Keys& keys, report::Change& change) const;
  std::vector<report::HolderGrowth> holders_growth(const report::Reachable& record, Key site, Keys& keys) const;

  std::size_t most_moments_;
  std::unordered_map<std::string, Key> names_;
  std::unordered_map<std::u32string, Key> combinations_;
  std::deque<Tally> tallies_;
};

}  // namespace bt::growth
