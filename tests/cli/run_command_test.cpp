#include <doctest/doctest.h>

#include "cli/checked_run.hpp"

namespace bt::test {

TEST_CASE("the status is the command's own, or else the verdict's") {
  CHECK(checked_run({actor}).status == 0);
  CHECK(checked_run({actor, "leak"}).status == 23);
  CHECK(checked_run({"--exit-code", "5", actor, "leak"}).status == 5);
  CHECK(checked_run({"--exit-code", "0", actor, "leak"}).status == 0);
  const CheckedRun failed = checked_run({actor, "leak", "exit", "3"});
  CHECK(failed.status == 3);
  CHECK(failed.leaked_bytes() == 100);
}

TEST_CASE("a command that cannot be run has the status that env gives") {
  const Outcome missing = run({backtrack({"run", "no-such-program"})});
  CHECK(is_error(missing, "cannot run 'no-such-program': No such file"));
  CHECK(missing.status == 127);
  CHECK(run({backtrack({"run", "/etc/passwd"})}).status == 126);
}

TEST_CASE("the command gets its arguments and input untouched") {
  const Words odd{"[a,b]", "--", "--json=", "", "report", "-h", "++"};
  const std::string echoed = "<[a,b]><--><--json=><><report><-h><++>";
  CHECK(run({backtrack({"run", "printf", "<%s>"}) + odd}).out == echoed);
  CHECK(run({backtrack({"--skip", "run", "run", "--", "printf", "<%s>"}) + odd}).out == echoed);
  CHECK(run({.arguments = backtrack({"run", "cat"}), .input = "typed"}).out == "typed");
}

TEST_CASE("the command keeps its descriptors, signal mask and ignored signals") {
  const auto seen = [](const std::string& wrapper) {
    const std::string start = "env --block-signal=USR1 --ignore-signal=HUP,CHLD " + wrapper;
    return run(
        {{"sh", "-c", start + " grep -E 'Sig(Blk|Ign)' /proc/self/status; " + start + " ls /proc/self/fd 7>&1 <&-"}});
  };
  const Outcome plain = seen("");
  REQUIRE(contains(plain.out, "\n7\n"));
  CHECK(seen(backtrack_path().string() + " run").out == plain.out);
}

TEST_CASE("a reader sees the end of a pipe that the command closed") {
  const TempDir directory;
  const Child child(
      {{"sh", "-c", "$0 run sh -c 'exec sleep 100 >&- 3>&-' 3>&1 | { cat; echo closed; }", backtrack_path()},
       {"TMPDIR=" + directory.path().string()}});
  CHECK(eventually([&] { return child.out() == "closed\n"; }));
}

TEST_CASE("our variables are added to the user's, and the command line wins over BACKTRACK_OPTIONS") {
  const TempDir directory;
  const Outcome outcome =
      run({backtrack({"--log-file=it's", "run", "--depth", "9", "--skip", "b", "env"}),
           {"BACKTRACK_OPTIONS=--depth 3 --skip a", "LD_PRELOAD=libm.so.6", "ASAN_OPTIONS=x=1", "G_SLICE"},
           directory.path()});
  CHECK(contains(outcome.out, "\nBACKTRACK_OPTIONS=--skip='a' --depth='9' --skip='b' --log-file='" +
                                  directory.path().string() + "/it'\\''s'\n"));
  CHECK(contains(outcome.out, "\nLD_PRELOAD=" + canonical(preload_path()).string() + ":libm.so.6\n"));
  CHECK(contains(outcome.out, "\nASAN_OPTIONS=verify_asan_link_order=0:x=1\n"));
  CHECK(contains(outcome.out, "\nG_SLICE=always-malloc\n"));
  CHECK(outcome.err.empty());
}

TEST_CASE("outputs are named after the command's pid, and nothing else is left") {
  const TempDir directory;
  const Outcome outcome = run({backtrack({"run", "--log-file", "%p.log", actor, "pid", "leak"}),
                               {"TMPDIR=" + directory.path().string()},
                               directory.path()});
  const std::filesystem::path log = directory / (std::to_string(printed_pid(outcome.out)) + ".log");
  CHECK(contains(read_file(log), "lose_block"));
  remove(log);
  CHECK(is_empty(directory.path()));
}

TEST_CASE("runs can share a snapshot directory, and report gives their verdicts again") {
  const TempDir kept;
  const Words keep{"--snapshot-dir", kept / "new"};
  const CheckedRun leaky = checked_run(keep + Words{actor, "leak", "fork", "double-free"});
  CHECK(run({backtrack({"report", kept.path()})}).out == leaky.err);
  CHECK(checked_run(keep + Words{actor}).status == 0);
  checked_run(keep + Words{actor, "leak"});
  const Outcome merged = run({backtrack({"report", "--reachable", "--json", "-", kept.path()})});
  CHECK(merged.status == 23);
  CHECK(nlohmann::json::parse(merged.out)["totals"]["leaked"]["bytes"].get<int>() == 200);
}

TEST_CASE("an installed prefix can be moved, even to a path that LD_PRELOAD cannot name") {
  const TempDir directory;
  REQUIRE(run({{"cmake", "--install", BACKTRACK_BUILD_DIR, "--prefix", directory / "prefix"}}).status == 0);
  rename(directory / "prefix", directory / "my tools: v1");
  create_symlink(directory / "my tools: v1/bin/backtrack", directory / "link");
  CHECK(run({{directory / "link", "run", actor, "leak"}}).status == 23);

  remove_all(directory / "my tools: v1/lib");
  const Outcome outcome = run({{directory / "link", "run", actor}});
  CHECK(is_error(outcome, "libbacktrack_preload.so"));
  CHECK(outcome.status == 125);
}

}  // namespace bt::test
