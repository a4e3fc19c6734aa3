#pragma once

#include <nlohmann/json.hpp>

#include "cli/words.hpp"

namespace bt::test {

/// programs/actor.c, as built in three ways.
inline const std::string actor = BACKTRACK_BUILD_DIR "/tests/cli/actor";
inline const std::string static_actor = BACKTRACK_BUILD_DIR "/tests/cli/static_actor";
inline const std::string static_pie_actor = BACKTRACK_BUILD_DIR "/tests/cli/static_pie_actor";

struct CheckedRun : Outcome {
  nlohmann::json report;

  int leaked_bytes() const { return report["totals"]["leaked"]["bytes"]; }
  /// For each process, "checked" or the reason why not.
  std::string reasons() const {
    std::string text;
    for (const nlohmann::json& process : report["processes"]) {
      text += text.empty() ? "" : " ";
      text += process["checked"] ? "checked" : process["reason"].get<std::string>();
    }
    return text;
  }
};

/// `backtrack run --json`, in a directory of its own.
inline CheckedRun checked_run(const Words& arguments, const Words& environment = {}) {
  const TempDir directory;
  return {run({backtrack({"run", "--json", "r.json"}) + arguments, environment, directory.path()}),
          nlohmann::json::parse(read_file(directory / "r.json"))};
}

/// The pid that an actor's `pid` step printed.
inline int printed_pid(const std::string& out) { return std::stoi(out.substr(out.find("pid ") + 4)); }

}  // namespace bt::test
