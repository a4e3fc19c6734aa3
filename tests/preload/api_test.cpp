#include <doctest/doctest.h>

#include "cli/checked_run.hpp"

namespace bt::test {
namespace {

const std::string asks = BACKTRACK_BUILD_DIR "/tests/preload/asks";
constexpr std::string_view answers =
    "active 1\nat first 0\nsince mark 0\nsince mark 2\nin all 3\nsnapshot 1 0\ntold: interior-pointer of 40, frames "
    "1\n";

}  // namespace

TEST_CASE("without the preload, runtime.h does nothing") {
  const TempDir directory;
  const Outcome outcome = run({.arguments = {asks}, .directory = directory.path()});
  CHECK(outcome.out == "active 0\nat first 0\nsince mark 0\nsince mark 0\nin all 0\nsnapshot 0 0\n");
  CHECK(outcome.err.empty());
}

TEST_CASE("under run, a program's checks are answered at once") {
  const CheckedRun outcome = checked_run({"--log-file", "log", asks});
  CHECK(outcome.out == answers);
  CHECK(contains(outcome.err, "lose(22)"));
  CHECK(outcome.leaked_bytes() == 66);
  CHECK(outcome.report["totals"]["suppressed"]["bytes"] == 96);
}

TEST_CASE("a snapshot that a program takes of itself gives a report") {
  const TempDir directory;
  CHECK(run({{asks}, {"LD_PRELOAD=" + preload_path().string()}, directory.path()}).out == answers);
  const Outcome report = run({backtrack({"report", directory / "now.snapshot"})});
  CHECK(report.status == 23);
  CHECK(contains(report.out, "lose(33)"));
}

TEST_CASE("without run too, bad options and files stop the program before it starts") {
  const TempDir directory;
  write_file(directory / "rules", "leak:fine\n<<<<<<< HEAD\n");
  for (const auto& [options, cause] :
       {std::pair{"--dept 3", "--dept"}, {"--suppressions rules", "rules:2"}, {"--json no/r.json", "no/r.json"}}) {
    const Outcome outcome = run({{asks},
                                 {"LD_PRELOAD=" + preload_path().string(), std::string("BACKTRACK_OPTIONS=") + options},
                                 directory.path()});
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK(contains(outcome.err, std::string(cause)));
  }
}

TEST_CASE("with no reporter beside it, the preload prints raw frames and still counts") {
  const TempDir directory;
  const std::filesystem::path alone = directory / preload_path().filename().string();
  std::filesystem::copy_file(preload_path(), alone);
  const Outcome outcome = run({{asks}, {"LD_PRELOAD=" + alone.string()}, directory.path()});
  CHECK(outcome.out == answers);
  CHECK(contains(outcome.err, "Leak: 22 B in 1 block\n  allocated\n    #0 (" + asks + "+0x"));
  CHECK(contains(outcome.err, "Bad free: interior-pointer"));
}

}  // namespace bt::test
