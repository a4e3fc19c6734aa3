#pragma once

#include <doctest/doctest.h>

#include "cli/checked_run.hpp"

namespace bt::test {

inline const std::string slips = BACKTRACK_BUILD_DIR "/tests/heap_errors/slips";
inline const std::string habits = BACKTRACK_BUILD_DIR "/tests/heap_errors/habits";

/// The innermost of the program's own functions, or `-` for no stack.
inline std::string first_function(const nlohmann::json& stack) {
  if (stack.is_null()) return "-";
  for (const nlohmann::json& frame : stack["frames"]) {
    if (frame["module"] == slips) return frame["function"];
  }
  return "?";
}

/// A line for each heap error: `write overflow at 7 of 7 from make, noticed in drop`.
inline std::string errors_in(const nlohmann::json& report) {
  std::string text;
  for (const nlohmann::json& error : report["heap_errors"]) {
    text += text.empty() ? "" : "\n";
    text += error["access"].get<std::string>() + ' ' + error["kind"].get<std::string>() + " at " +
            error["offset"].dump() + " of " + error["size"].dump() + " from " + first_function(error["allocated"]);
    if (!error["freed"].is_null()) text += ", freed in " + first_function(error["freed"]);
    text += (error["exact"] ? ", in " : ", noticed in ") + first_function(error["stack"]);
  }
  return text;
}

/// Of a program that must go on to its end, with nothing else wrong.
inline std::string errors_of(const CheckedRun& outcome) {
  INFO(outcome.err);
  CHECK(outcome.out.ends_with("end\n"));
  CHECK(outcome.report["leaks"].empty());
  CHECK(outcome.report["bad_frees"].empty());
  CHECK(outcome.status == (outcome.report["heap_errors"].empty() ? 0 : 23));
  return errors_in(outcome.report);
}

inline std::string errors_of(const Words& arguments, const Words& environment = {}) {
  return errors_of(checked_run(arguments, environment));
}

}  // namespace bt::test
