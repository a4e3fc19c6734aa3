#include <doctest/doctest.h>

#include "cli/checked_run.hpp"

namespace bt::test {
namespace {

Outcome preloaded(const Words& command, const std::string& options = "", const std::filesystem::path& directory = {}) {
  return run({command, {"LD_PRELOAD=" + preload_path().string(), "BACKTRACK_OPTIONS=" + options}, directory});
}

}  // namespace

TEST_CASE("a bare preload reports, and changes the status only for --exit-code") {
  const Outcome outcome = preloaded({actor, "leak"});
  CHECK(contains(outcome.err, "lose_block"));
  CHECK(outcome.status == 0);
  CHECK(preloaded({actor, "leak"}, "--exit-code 9").status == 9);
  CHECK(preloaded({actor}, "--exit-code 9").status == 0);
}

TEST_CASE("under a bare preload, clean descendants and system helpers say nothing") {
  const Outcome outcome = preloaded({"sh", "-c", "$0; expr 1 + 2; exit 0", actor});
  CHECK(outcome.out == "3\n");
  CHECK_MESSAGE(outcome.err.find("backtrack:") == outcome.err.rfind("backtrack:"), outcome.err);
  CHECK(contains(outcome.err, "backtrack:"));
}

TEST_CASE("under a bare preload, each process writes its own outputs") {
  const TempDir directory;
  const Outcome outcome = preloaded({actor, "fork", "pid", "leak"},
                                    "--json r.%p.json --log-file log --snapshot-dir kept", directory.path());
  CHECK(outcome.err.empty());
  CHECK(contains(read_file(directory / ("r." + std::to_string(printed_pid(outcome.out)) + ".json")), "lose_block"));
  CHECK(contains(read_file(directory / "log"), "lose_block"));
  CHECK(run({backtrack({"report", directory / "kept"})}).status == 23);
}

}  // namespace bt::test
