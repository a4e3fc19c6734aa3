#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "cli/words.hpp"

namespace bt::test {

/// Runs programs/consumer.cpp in a directory of its own. `@NAME` takes a snapshot, and `?STEP` runs a step as a test.
struct WithConsumer {
  Outcome command(const Words& arguments) const { return run({backtrack(arguments), environment, directory.path()}); }

  Outcome consume(const Words& options, const Words& steps) {
    const Outcome outcome =
        command(Words{"run", "--json=r"} + options + Words{BACKTRACK_BUILD_DIR "/tests/memory/consumer"} + steps);
    report = nlohmann::json::parse(read_file(directory / "r"));
    return outcome;
  }

  nlohmann::json diff(const std::string& first, const std::string& last) const {
    return nlohmann::json::parse(command({"diff", "--json", "-", first, last}).out);
  }

  TempDir directory;
  Words environment;
  nlohmann::json report;
};

/// The entry whose stack has that function, or null.
inline nlohmann::json entry_of(const nlohmann::json& entries, std::string_view function) {
  for (const nlohmann::json& entry : entries) {
    if (entry["stack"].is_null()) continue;
    for (const nlohmann::json& frame : entry["stack"]["frames"]) {
      if (frame["function"] == function) return entry;
    }
  }
  return {};
}

inline nlohmann::json amount(std::uint64_t bytes, std::uint64_t blocks) {
  return {{"bytes", bytes}, {"blocks", blocks}};
}

}  // namespace bt::test
