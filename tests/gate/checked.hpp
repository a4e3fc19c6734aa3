// Runs the programs of programs/ under backtrack.
#pragma once

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/words.hpp"

namespace bt::test {

inline std::string program(const std::string& name) { return BACKTRACK_BUILD_DIR "/tests/gate/built/" + name; }

struct Checked : Outcome {
  nlohmann::json report;

  std::uint64_t leaked() const { return report.at("totals").at("leaked").at("bytes"); }
};

inline Checked check(const Words& arguments, const Words& environment = {},
                     const std::filesystem::path& directory = {}) {
  const TempDir scratch;
  const std::string json = scratch / "report.json";
  Checked checked{run({.arguments = backtrack(Words{"run", "--json", json} + arguments),
                       .environment = environment,
                       .directory = directory})};
  if (std::filesystem::exists(json)) checked.report = nlohmann::json::parse(read_file(json));
  return checked;
}

/// The text between the first `before` and the next `after`, or nothing.
inline std::string between(const std::string& text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string::npos) return {};
  return text.substr(start + before.size(), text.find(after, start + before.size()) - start - before.size());
}

/// The rules among the other lines that --gen-suppressions prints, be it ours or valgrind's.
inline std::string rules_in(const std::string& text) {
  std::istringstream lines(text);
  std::string rules;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    inside |= line == "{";
    if (inside || line.starts_with("leak:")) rules += line + '\n';
    inside &= line != "}";
  }
  return rules;
}

}  // namespace bt::test
