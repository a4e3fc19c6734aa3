#include <doctest/doctest.h>
#include <unistd.h>

#include "cli/checked_run.hpp"

namespace bt::test {

TEST_CASE("the same leak in many processes is one record") {
  const CheckedRun tree =
      checked_run({"sh", "-c", "cd /; $0 leak; env -i $0 leak | $0 spawn $0 leak; $0 fork leak; exit 0", actor});
  CHECK(tree.status == 23);
  REQUIRE(tree.report["leaks"].size() == 1);
  CHECK(tree.report["leaks"][0]["processes"].size() == 4);
  CHECK(tree.reasons() == "checked checked checked checked checked checked checked");
}

TEST_CASE("an exec forgets leaks and keeps bad frees") {
  const CheckedRun execed = checked_run({actor, "leak", "double-free", "exec", "true"});
  CHECK(execed.reasons() == "checked");
  CHECK(execed.leaked_bytes() == 0);
  CHECK(contains(execed.err, "free_twice"));
  CHECK(execed.status == 23);
}

TEST_CASE("--only and --skip choose programs, and their children are still found") {
  const Words tree{"sh", "-c", "$0 leak; exit 0", actor};
  const CheckedRun only = checked_run(Words{"--only", "act*"} + tree);
  CHECK(only.reasons() == "skipped checked");
  CHECK(only.status == 23);
  const CheckedRun skip = checked_run(Words{"--skip", actor} + tree);
  CHECK(skip.reasons() == "checked skipped");
  CHECK(skip.status == 0);
  CHECK(checked_run(Words{"--only", "nothing"} + tree).status == 24);
  CHECK(checked_run({"--skip", "static_*", actor, "spawn", static_actor}).reasons() == "checked skipped");
}

TEST_CASE("a system helper's leak counts only under --strict") {
  const Words script{"sh", "-c", "expr 1 + 2; exit 0"};
  CHECK(checked_run(script).status == 0);
  CHECK(checked_run(Words{"--strict"} + script).status == 23);
  CHECK(checked_run({"expr", "1", "+", "2"}).status == 23);
}

TEST_CASE("a static program is named, however it is started") {
  const TempDir directory;
  write_file(directory / "script", "#! " + static_actor + " leak\n");
  permissions(directory / "script", std::filesystem::perms::owner_all);
  for (const std::string& program : Words{static_actor, static_pie_actor, directory / "script"}) {
    const CheckedRun unchecked = checked_run({program});
    CHECK(unchecked.reasons() == "static");
    CHECK(unchecked.status == 24);
  }
  CHECK(checked_run({"env", static_actor}).reasons() == "static");
  CHECK(checked_run({actor, "spawn", static_actor}).reasons() == "checked static");
  CHECK(checked_run({static_actor, "exec", actor}).reasons() == "checked");
  CHECK(checked_run({"--allow-unchecked", "static", actor, "fork", "exec", static_actor}).status == 0);
}

TEST_CASE("a setuid program is named" * doctest::skip(::geteuid() != 0)) {
  const TempDir directory;
  copy_file(actor, directory / "setuid");
  REQUIRE(::chown((directory / "setuid").c_str(), 65534, 65534) == 0);
  permissions(directory / "setuid", std::filesystem::perms{04755});
  CHECK(checked_run({directory / "setuid"}).reasons() == "setuid");
}

TEST_CASE("a process that drops its privileges still reports" * doctest::skip(::geteuid() != 0)) {
  CHECK(checked_run({actor, "become-nobody", "fork", "leak"}, {"TMPDIR"}).leaked_bytes() == 100);
}

TEST_CASE("a killed process is named, and its bad frees survive") {
  const CheckedRun command = checked_run({actor, "double-free", "raise", "9"});
  CHECK(command.status == 137);
  CHECK(command.reasons() == "killed");
  CHECK(command.report["bad_frees"].size() == 1);
  const CheckedRun child = checked_run({actor, "fork", "raise", "9"});
  CHECK(child.status == 24);
  CHECK(child.reasons() == "checked killed");
}

TEST_CASE("--abort-on-bad-free stops at the first") {
  const CheckedRun aborted = checked_run({"--abort-on-bad-free", actor, "double-free", "pid"});
  CHECK(aborted.status == 134);
  CHECK(aborted.out.empty());
  CHECK(aborted.report["bad_frees"].size() == 1);
}

TEST_CASE("run ends when the command does, and names what still runs") {
  const CheckedRun left = checked_run({"sh", "-c", "$0 pause &", actor});
  CHECK(left.reasons() == "checked still-running");
  CHECK(left.status == 24);
}

TEST_CASE("a descendant that was signalled as the command ended is still checked") {
  const CheckedRun stopped =
      checked_run({"sh", "-c", "mkfifo up; $0 leak pid pause >up & read line <up; kill $!", actor});
  CHECK(stopped.leaked_bytes() == 100);
}

}  // namespace bt::test
