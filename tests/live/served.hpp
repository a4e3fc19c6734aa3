#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "cli/words.hpp"
#include "run/snapshot_request.hpp"

namespace bt::test {

inline const std::string keeper = BACKTRACK_BUILD_DIR "/tests/live/keeper";

/// A command under `backtrack run` that has printed `pid N`, and goes on.
class Served : public Child {
 public:
  explicit Served(const Words& arguments, const Words& environment = {})
      : Child({Words{"env", "TMPDIR=" + scratch().path().string()} + backtrack({"run"}) + arguments, environment}) {
    REQUIRE_MESSAGE(eventually([&] { return contains(out(), "pid ") && out().ends_with('\n'); }), err());
  }

  pid_t printed_pid() const { return std::stoi(out().substr(out().find("pid ") + 4)); }
  std::string pid_word() const { return std::to_string(printed_pid()); }
  snapshot::Snapshot ask() const { return run::request_snapshot(run::LiveProcess::find(printed_pid())); }

 private:
  /// A run that is killed leaves its directory behind.
  static const TempDir& scratch() {
    static const TempDir directory;
    return directory;
  }
};

inline std::uint64_t leaked_bytes(const snapshot::Snapshot& snapshot) {
  REQUIRE_FALSE(snapshot.process.unchecked);
  std::uint64_t bytes = 0;
  for (const snapshot::Group& group : snapshot.groups) {
    if (group.reachability == snapshot::Reachability::leaked) bytes += group.amount.bytes;
  }
  return bytes;
}

inline nlohmann::json diff_json(const TempDir& directory, const Words& snapshots) {
  const Outcome diff = run({backtrack({"diff", "--json", "-"}) + snapshots, {}, directory.path()});
  REQUIRE_MESSAGE(diff.status == 0, diff.err);
  return nlohmann::json::parse(diff.out);
}

inline bool has_function(const nlohmann::json& frames, std::string_view function) {
  return std::ranges::any_of(frames, [&](const nlohmann::json& frame) { return frame["function"] == function; });
}

}  // namespace bt::test
