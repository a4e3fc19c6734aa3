#include "report/baseline/apply.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "report/baseline/match.hpp"
#include "report/model/ids.hpp"
#include "report/model/origin.hpp"

namespace bt::report {
namespace {

/// An entry that a trail could claim. The best sort first.
struct Candidate {
  std::size_t differences = 0;
  bool other_size = false;
  std::size_t entry = 0;
  std::size_t covered = 0;

  auto merit() const { return std::pair(differences, other_size); }
  friend auto operator<=>(const Candidate&, const Candidate&) = default;
};

/// Finds a trail's candidates without trying every entry.
class EntryIndex {
 public:
  explicit EntryIndex(const std::vector<BaselineEntry>& entries) : entries_(entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) by_functions_[entries[i].functions].push_back(i);
  }

  /// Those with the very same names.
  std::vector<Candidate> exact(const Trail& trail) {
    const auto found = by_functions_.find(trail.entry().functions);
    std::vector<Candidate> candidates;
    if (found != by_functions_.end()) add(trail, found->second, candidates);
    std::erase_if(candidates, [](const Candidate& candidate) { return candidate.differences > 0; });
    std::ranges::sort(candidates);
    return candidates;
  }

  std::vector<Candidate> all(const Trail& trail) {
    std::vector<Candidate> candidates;
    for (const auto& [functions, numbers] : by_functions_) add(trail, numbers, candidates);
    std::ranges::sort(candidates);
    return candidates;
  }

 private:
  void add(const Trail& trail, const std::vector<std::size_t>& numbers, std::vector<Candidate>& candidates) {
    for (const std::size_t number : numbers) {
      const BaselineEntry& entry = entries_[number];
      if (const std::optional<Likeness> like = likeness(trail, entry, sources_)) {
        candidates.push_back({like->differences, entry.block_size != trail.block_size(), number, like->covered});
      }
    }
  }

  const std::vector<BaselineEntry>& entries_;
  std::map<std::vector<std::string>, std::vector<std::size_t>> by_functions_;
  SourceLines sources_;
};

/// Gives as many trails as it can an entry each, by augmenting paths. The likeliest pairs are made first, so that the
/// trail which is left over is the new one.
class Pairing {
 public:
  Pairing(const std::vector<Trail>& trails, EntryIndex& index, std::size_t entry_count)
      : trails_(trails), index_(index), candidates_(trails.size()), claims_(trails.size()), holders_(entry_count) {
    for (const bool other_size : {false, true}) {
      for (std::size_t trail = 0; trail < trails.size(); ++trail) claim_exact(trail, other_size);
    }
    std::vector<std::size_t> waiting;
    for (std::size_t trail = 0; trail < trails.size(); ++trail) {
      if (!claims_[trail] && !candidates(trail).empty()) waiting.push_back(trail);
    }
    std::ranges::sort(waiting, {}, [&](std::size_t trail) {
      const Candidate& best = candidates(trail).front();
      return std::tuple(best.other_size, best.differences, trail);
    });
    for (const std::size_t trail : waiting) {
      std::vector<bool> tried(entry_count);
      claim(trail, tried);
    }
  }

  bool is_known(std::size_t trail) const { return claims_[trail].has_value(); }
  bool is_used(std::size_t entry) const { return holders_[entry].has_value(); }

  /// The known trails that might as well have been left over in place of this one.
  std::vector<std::size_t> rivals(std::size_t trail) {
    std::vector<std::size_t> found;
    for (const Candidate& candidate : candidates(trail)) {
      const std::optional<std::size_t> holder = holders_[candidate.entry];
      if (holder && candidate.merit() <= claims_[*holder]->merit()) found.push_back(*holder);
    }
    return found;
  }

 private:
  const std::vector<Candidate>& candidates(std::size_t trail) {
    if (!candidates_[trail]) candidates_[trail] = index_.all(trails_[trail]);
    return *candidates_[trail];
  }

  bool take(std::size_t trail, const Candidate& candidate) {
    claims_[trail] = candidate;
    holders_[candidate.entry] = trail;
    return true;
  }

  void claim_exact(std::size_t trail, bool other_size) {
    if (claims_[trail]) return;
    for (const Candidate& candidate : index_.exact(trails_[trail])) {
      if (candidate.other_size == other_size && !holders_[candidate.entry] && take(trail, candidate)) return;
    }
  }

  bool claim(std::size_t trail, std::vector<bool>& tried) {
    for (const Candidate& candidate : candidates(trail)) {
      if (!holders_[candidate.entry]) return take(trail, candidate);
    }
    for (const Candidate& candidate : candidates(trail)) {
      const std::size_t holder = *holders_[candidate.entry];
      // A trail that has an entry's very names gives way only to another such.
      if (tried[candidate.entry] || (claims_[holder]->differences == 0 && candidate.differences > 0)) continue;
      tried[candidate.entry] = true;
      if (claim(holder, tried)) return take(trail, candidate);
    }
    return false;
  }

  const std::vector<Trail>& trails_;
  EntryIndex& index_;
  std::vector<std::optional<std::vector<Candidate>>> candidates_;
  std::vector<std::optional<Candidate>> claims_;
  std::vector<std::optional<std::size_t>> holders_;
};

/// Names the first line at which each rival leaves the trail.
Note note_on_rivals(const Trail& trail, std::span<const Trail> trails, std::span<const std::size_t> rivals) {
  constexpr std::size_t most_places = 5;
  std::vector<std::string> places;
  for (const std::size_t rival : rivals.first(std::min(rivals.size(), most_places))) {
    const std::vector<Step>& steps = trails[rival].steps;
    const auto fork = std::ranges::mismatch(steps, trail.steps, {}, &Step::place, &Step::place).in1;
    const Step& step = fork == steps.end() ? steps.back() : *fork;
    const Frame& frame = *step.frame;
    places.push_back(frame.line == 0 ? step.function : fmt::format("{}:{}", file_name(frame.file), frame.line));
  }
  return {"baseline-namesakes",
          fmt::format("The baseline cannot tell {:.6} from the known finding by way of {}{}. One of them is new.",
                      to_string(trail.records.front()->id), fmt::join(places, ", "),
                      rivals.size() > places.size() ? " and others" : "")};
}

}  // namespace

std::vector<BaselineEntry> baseline_entries(Report& report) {
  std::vector<BaselineEntry> entries;
  for (const Trail& trail : merge_trails(trails_of(report), [](const Trail&) { return functions_in_entry; })) {
    entries.push_back(trail.entry());
  }
  return entries;
}

void apply_baseline(const Baseline& baseline, Report& report) {
  EntryIndex index(baseline.entries);
  // Lost frames bring callers into view that the entry never saw. Trails that differ only in those are one finding.
  const std::vector<Trail> trails = merge_trails(trails_of(report), [&](const Trail& trail) {
    std::vector<Candidate> candidates = index.exact(trail);
    if (candidates.empty()) candidates = index.all(trail);
    return candidates.empty() ? functions_in_entry : candidates.front().covered;
  });

  Pairing pairing(trails, index, baseline.entries.size());
  BaselineUse& use = report.baseline.emplace(BaselineUse{.file = baseline.file});
  for (std::size_t i = 0; i < trails.size(); ++i) {
    if (pairing.is_known(i)) {
      for (Record* record : trails[i].records) record->suppressed_by = suppressed_by::baseline;
      ++use.known;
    } else if (const std::vector<std::size_t> rivals = pairing.rivals(i); !rivals.empty()) {
      report.notes.push_back(note_on_rivals(trails[i], trails, rivals));
    }
  }
  for (std::size_t i = 0; i < baseline.entries.size(); ++i) {
    if (!pairing.is_used(i)) use.stale.push_back(baseline.entries[i]);
  }
}

}  // namespace bt::report
