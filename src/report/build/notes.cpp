#include "report/build/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/model/origin.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

/// The note by which the runtime says that Python's pool is off. It is not printed.
constexpr std::string_view python_malloc = "python-malloc";

/// python, python3.11d, python3.11-dbg and libpython3.11.so.1.0, but not python-config.
bool is_cpython(std::string_view path) {
  std::string_view name = file_name(path);
  if (name.starts_with("lib")) name.remove_prefix(3);
  constexpr std::string_view stem = "python";
  if (!name.starts_with(stem)) return false;
  name.remove_prefix(std::min(name.find_first_not_of("0123456789.dmt", stem.size()), name.size()));
  return name.empty() || name == "-dbg" || name.starts_with("so");
}

bool hides_leaks_in_python_pool(const snapshot::Snapshot& snapshot) {
  if (!snapshot.has_census() || std::ranges::count(snapshot.notes, python_malloc, &Note::kind) > 0) return false;
  return is_cpython(snapshot.process.executable) ||
         std::ranges::any_of(snapshot.modules, is_cpython, &snapshot::Module::path);
}

std::optional<Note> note_on_sampling(const SnapshotRefs& snapshots, const Settings& settings) {
  std::uint64_t interval = 0;
  bool has_rules = !settings.suppressions.empty() || !settings.lsan.suppressions.empty();
  for (const snapshot::Snapshot& snapshot : snapshots) {
    interval = std::max(interval, snapshot.process.sample_interval);
    has_rules |= !snapshot.process.suppressions.empty();
  }
  if (interval == 0) return std::nullopt;
  const std::string_view on_totals =
      has_rules
          ? "The sum of all leaks is exact, but not the part that is suppressed: a rule that hides a sample hides all "
            "that it stands for, which may include another leak of the same caller and size. What has no sample is "
            "matched by its caller alone."
          : "The totals are exact.";
  return Note{"sampled", fmt::format("A stack was taken once in {}, so each record's amounts are estimates. {}",
                                     rounded_size(interval), on_totals)};
}

std::optional<Note> note_on_unlisted(const SnapshotRefs& snapshots) {
  Amount unlisted;
  std::uint64_t count = 0;
  for (const snapshot::Snapshot& snapshot : snapshots) {
    if (snapshot.totals.reachable_listed || snapshot.totals.reachable.blocks == 0) continue;
    unlisted += snapshot.totals.reachable;
    ++count;
  }
  if (count == 0) return std::nullopt;
  return Note{
      "reachable-unlisted",
      fmt::format("{} only the sum of what is reachable ({}). Run the program again with --reachable to list it.",
                  count == 1 ? "One snapshot has" : grouped(count) + " snapshots have", in_words(unlisted))};
}

}  // namespace

std::vector<Note> notes_on(const SnapshotRefs& snapshots, const Settings& settings) {
  std::vector<Note> notes;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const snapshot::Snapshot& snapshot : snapshots) {
    for (const Note& note : snapshot.notes) {
      if (note.kind != python_malloc && seen.emplace(note.kind, note.text).second) notes.push_back(note);
    }
  }
  std::set<std::string> unheeded;
  for (const snapshot::Snapshot& snapshot : snapshots) {
    for (std::string& sentence : unheeded_lsan_keys(snapshot.process.lsan_options))
      unheeded.insert(std::move(sentence));
  }
  for (const std::string& sentence : unheeded) notes.push_back({"lsan-options", sentence});
  if (std::ranges::any_of(snapshots, hides_leaks_in_python_pool)) {
    notes.push_back({"python-pool",
                     "Python keeps small objects in a pool of its own, which hides their leaks. "
                     "Set PYTHONMALLOC=malloc to see them."});
  }
  if (std::optional<Note> note = note_on_sampling(snapshots, settings)) notes.push_back(std::move(*note));
  if (settings.needs_reachable()) {
    if (std::optional<Note> note = note_on_unlisted(snapshots)) notes.push_back(std::move(*note));
  }
  return notes;
}

Note note_on_superseded(std::size_t count) {
  return {"earlier-snapshots", "Only the latest snapshot of each process counts, which leaves out " + grouped(count) +
                                   ". `backtrack diff` says what grew."};
}

}  // namespace bt::report
