#include "report/baseline/renames.hpp"

#include <algorithm>
#include <utility>

namespace bt::report {

RenameFinder::RenameFinder(std::span<const BaselineEntry> entries, std::vector<BaselineEntry> stale,
                           std::span<const CallPath> paths)
    : stale_(std::move(stale)) {
  for (const BaselineEntry& entry : entries) known_names_.insert(entry.functions.begin(), entry.functions.end());
  for (const CallPath& path : paths) {
    for (const Step& step : path.steps) current_names_.insert(step.function);
  }
}

/// After a renaming, the old name is nowhere in the run, and the new one nowhere in the baseline. Most else is the
/// same.
std::optional<RenameFinder::Rename> RenameFinder::compare(const BaselineEntry& now, const BaselineEntry& before) const {
  if (now.kind != before.kind || now.functions.size() != before.functions.size()) return std::nullopt;
  Rename rename{.line = before.line};
  for (std::size_t i = 0; i < now.functions.size(); ++i) {
    if (now.functions[i] == before.functions[i]) continue;
    if (known_names_.contains(now.functions[i]) || current_names_.contains(before.functions[i])) return std::nullopt;
    rename.old_names.push_back(before.functions[i]);
  }
  const std::size_t changed = rename.old_names.size();
  const std::size_t kept = now.functions.size() - changed;
  const bool is_alike = now.block_size == before.block_size ? changed <= kept + 1 : changed < kept;
  return changed > 0 && is_alike ? std::optional(rename) : std::nullopt;
}

std::optional<RenameFinder::Rename> RenameFinder::find(const CallPath& path) {
  const BaselineEntry now = path.entry();
  std::optional<Rename> best;
  std::pair<bool, std::size_t> least_cost;
  for (const BaselineEntry& before : stale_) {
    std::optional<Rename> rename = compare(now, before);
    if (!rename) continue;
    const std::pair cost(now.block_size != before.block_size, rename->old_names.size());
    if (best && least_cost <= cost) continue;
    best = std::move(rename);
    least_cost = cost;
  }
  if (best) std::erase_if(stale_, [&](const BaselineEntry& entry) { return entry.line == best->line; });
  return best;
}

}  // namespace bt::report
