#include "report/baseline/apply.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "report/baseline/match.hpp"
#include "report/baseline/older_names.hpp"
#include "report/baseline/renames.hpp"
#include "report/model/ids.hpp"
#include "report/model/origin.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

/// An entry that matches a call path. Better matches sort first.
struct Candidate {
  std::size_t differences = 0;
  bool other_size = false;
  std::size_t entry = 0;
  std::size_t covered = 0;

  auto cost() const { return std::pair(differences, other_size); }
  friend auto operator<=>(const Candidate&, const Candidate&) = default;
};

/// Finds a path's candidates without trying every entry.
class EntryIndex {
 public:
  explicit EntryIndex(const std::vector<BaselineEntry>& entries) : entries_(entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) by_functions_[entries[i].functions].push_back(i);
  }

  /// The entries that match exactly.
  std::vector<Candidate> exact(const CallPath& path) {
    const auto found = by_functions_.find(path.entry().functions);
    std::vector<Candidate> candidates;
    if (found != by_functions_.end()) add(path, found->second, candidates);
    std::erase_if(candidates, [](const Candidate& candidate) { return candidate.differences > 0; });
    std::ranges::sort(candidates);
    return candidates;
  }

  std::vector<Candidate> all(const CallPath& path) {
    std::vector<Candidate> candidates;
    for (const auto& [functions, numbers] : by_functions_) add(path, numbers, candidates);
    std::ranges::sort(candidates);
    return candidates;
  }

 private:
  void add(const CallPath& path, const std::vector<std::size_t>& numbers, std::vector<Candidate>& candidates) {
    for (const std::size_t number : numbers) {
      const BaselineEntry& entry = entries_[number];
      if (const std::optional<Match> found = match(path, entry, sources_)) {
        candidates.push_back({found->differences, entry.block_size != path.block_size(), number, found->covered});
      }
    }
  }

  const std::vector<BaselineEntry>& entries_;
  std::map<std::vector<std::string>, std::vector<std::size_t>> by_functions_;
  SourceLines sources_;
};

/// A maximum bipartite matching of call paths to entries. The closest pairs are made first, so that a call path left
/// without an entry is the new one.
class Pairing {
 public:
  Pairing(const std::vector<CallPath>& paths, EntryIndex& index, std::size_t entry_count)
      : paths_(paths), index_(index), candidates_(paths.size()), claims_(paths.size()), claimants_(entry_count) {
    for (const bool other_size : {false, true}) {
      for (std::size_t path = 0; path < paths.size(); ++path) claim_exact(path, other_size);
    }
    std::vector<std::size_t> waiting;
    for (std::size_t path = 0; path < paths.size(); ++path) {
      if (!claims_[path] && !candidates(path).empty()) waiting.push_back(path);
    }
    std::ranges::sort(waiting, {}, [&](std::size_t path) {
      const Candidate& best = candidates(path).front();
      return std::tuple(best.other_size, best.differences, path);
    });
    for (const std::size_t path : waiting) {
      std::vector<bool> tried(entry_count);
      claim(path, tried);
    }
  }

  std::optional<std::size_t> entry_of(std::size_t path) const {
    return claims_[path] ? std::optional(claims_[path]->entry) : std::nullopt;
  }
  bool is_used(std::size_t entry) const { return claimants_[entry].has_value(); }

  /// The matched call paths that fit their entry no better than this unmatched one does.
  std::vector<std::size_t> ambiguous(std::size_t path) {
    std::vector<std::size_t> found;
    for (const Candidate& candidate : candidates(path)) {
      const std::optional<std::size_t> claimant = claimants_[candidate.entry];
      if (claimant && candidate.cost() <= claims_[*claimant]->cost()) found.push_back(*claimant);
    }
    return found;
  }

 private:
  const std::vector<Candidate>& candidates(std::size_t path) {
    if (!candidates_[path]) candidates_[path] = index_.all(paths_[path]);
    return *candidates_[path];
  }

  bool take(std::size_t path, const Candidate& candidate) {
    claims_[path] = candidate;
    claimants_[candidate.entry] = path;
    return true;
  }

  void claim_exact(std::size_t path, bool other_size) {
    if (claims_[path]) return;
    for (const Candidate& candidate : index_.exact(paths_[path])) {
      if (candidate.other_size == other_size && !claimants_[candidate.entry] && take(path, candidate)) return;
    }
  }

  bool claim(std::size_t path, std::vector<bool>& tried) {
    for (const Candidate& candidate : candidates(path)) {
      if (!claimants_[candidate.entry]) return take(path, candidate);
    }
    for (const Candidate& candidate : candidates(path)) {
      const std::size_t claimant = *claimants_[candidate.entry];
      // An exact match loses its entry only to another exact match.
      if (tried[candidate.entry] || (claims_[claimant]->differences == 0 && candidate.differences > 0)) continue;
      tried[candidate.entry] = true;
      if (claim(claimant, tried)) return take(path, candidate);
    }
    return false;
  }

  const std::vector<CallPath>& paths_;
  EntryIndex& index_;
  std::vector<std::optional<std::vector<Candidate>>> candidates_;
  std::vector<std::optional<Candidate>> claims_;
  std::vector<std::optional<std::size_t>> claimants_;
};

/// Names the first line at which each of the `ambiguous` call paths differs from `path`.
Note note_on_ambiguous(const CallPath& path, std::span<const CallPath> paths, std::span<const std::size_t> ambiguous) {
  constexpr std::size_t most_places = 5;
  std::vector<std::string> places;
  for (const std::size_t other : ambiguous.first(std::min(ambiguous.size(), most_places))) {
    const std::vector<Step>& steps = paths[other].steps;
    const auto fork = std::ranges::mismatch(steps, path.steps, {}, &Step::place, &Step::place).in1;
    const Step& step = fork == steps.end() ? steps.back() : *fork;
    const Frame& frame = *step.frame;
    places.push_back(frame.line == 0 ? step.function : fmt::format("{}:{}", file_name(frame.file), frame.line));
  }
  return {"baseline-namesakes",
          fmt::format("The baseline cannot tell {:.6} from the known finding by way of {}{}. One of them is new.",
                      to_string(path.records.front()->id), fmt::join(places, ", "),
                      ambiguous.size() > places.size() ? " and others" : "")};
}

/// The most blocks that each entry allows. Entries that differ in nothing else may be paired either way round, so they
/// share the highest count.
class Allowances {
 public:
  explicit Allowances(std::span<const BaselineEntry> entries) {
    for (const BaselineEntry& entry : entries) {
      if (!entry.blocks) continue;
      std::uint64_t& most = most_[{entry.kind, entry.functions, entry.block_size}];
      most = std::max(most, *entry.blocks);
    }
  }

  std::optional<std::uint64_t> of(const BaselineEntry& entry) const {
    const auto found = most_.find({entry.kind, entry.functions, entry.block_size});
    return found != most_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::map<std::tuple<FindingKind, std::vector<std::string>, std::uint64_t>, std::uint64_t> most_;
};

bool has_outgrown(std::uint64_t blocks, std::uint64_t known, std::uint64_t percent) {
  // (blocks - known) * 100 > known * percent, but a file may hold a number that the product would not fit.
  return blocks > known && (percent == 0 || ((blocks - known) * 100 - 1) / percent >= known);
}

void remark_on(const CallPath& path, const std::string& remark) {
  for (Record* record : path.records) record->remark = remark;
}

}  // namespace

std::vector<BaselineEntry> baseline_entries(Report& report, bool counted, const std::optional<Baseline>& old) {
  const Allowances allowances(old ? std::span(old->entries) : std::span<const BaselineEntry>());
  std::vector<BaselineEntry> entries;
  for (const CallPath& path : merge_paths(call_paths_of(report), [](const CallPath&) { return functions_in_entry; })) {
    BaselineEntry& entry = entries.emplace_back(path.entry());
    const std::optional<std::uint64_t> allowed = allowances.of(entry);
    if (path.all_blocks != 0 && (counted || allowed))
      entry.blocks = std::min(path.all_blocks, allowed.value_or(UINT64_MAX));
  }
  return entries;
}

void apply_baseline(const Baseline& baseline, std::optional<std::uint64_t> max_growth, Report& report) {
  std::vector<CallPath> paths = call_paths_of(report);
  const std::vector<BaselineEntry> entries = with_current_names(baseline.entries, paths);
  fall_back_to_outlines(entries, paths);
  EntryIndex index(entries);
  // With frames lost to tail calls, a path reaches callers beyond the entry. Paths that differ only there are merged.
  paths = merge_paths(std::move(paths), [&](const CallPath& path) {
    std::vector<Candidate> candidates = index.exact(path);
    if (candidates.empty()) candidates = index.all(path);
    return candidates.empty() ? functions_in_entry : candidates.front().covered;
  });

  Pairing pairing(paths, index, entries.size());
  BaselineUse& use = report.baseline.emplace(BaselineUse{.file = baseline.file});
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!pairing.is_used(i)) use.stale.push_back(baseline.entries[i]);
  }
  use.known = entries.size() - use.stale.size();

  const Allowances allowances(entries);
  RenameFinder renames(entries, use.stale, paths);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const CallPath& path = paths[i];
    if (const std::optional<std::size_t> entry = pairing.entry_of(i)) {
      const std::optional<std::uint64_t> allowed = max_growth ? allowances.of(entries[*entry]) : std::nullopt;
      if (allowed && has_outgrown(path.all_blocks, *allowed, *max_growth)) {
        remark_on(path, fmt::format("known, but grown from {} to {} ({}:{})", counted(*allowed, "block"),
                                    grouped(path.all_blocks), baseline.file, entries[*entry].line));
      } else {
        for (Record* record : path.records) record->suppressed_by = suppressed_by::baseline;
      }
    } else if (const std::vector<std::size_t> ambiguous = pairing.ambiguous(i); !ambiguous.empty()) {
      report.notes.push_back(note_on_ambiguous(path, paths, ambiguous));
    } else if (const std::optional<RenameFinder::Rename> rename = renames.find(path)) {
      remark_on(path, fmt::format("probably renamed from {} ({}:{})", fmt::join(rename->old_names, " and "),
                                  baseline.file, rename->line));
    }
  }
}

}  // namespace bt::report
