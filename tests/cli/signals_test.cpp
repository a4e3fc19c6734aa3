#include <doctest/doctest.h>

#include <csignal>

#include "cli/checked_run.hpp"

namespace bt::test {
namespace {

/// The letter of /proc/PID/stat, or 'X' once the process is gone.
char state_of(pid_t pid) {
  const Outcome stat = run({{"cat", "/proc/" + std::to_string(pid) + "/stat"}});
  return stat.status == 0 ? stat.out.at(stat.out.rfind(')') + 2) : 'X';
}

bool prints(const Child& child, std::string_view text) {
  return eventually([&] { return contains(child.out(), text); });
}

}  // namespace

TEST_CASE("signals are passed on, but for those that the command sent") {
  Child child({backtrack({"run", actor, "tell-parent", "12", "echo-signals"})});
  REQUIRE(prints(child, "ready"));
  for (const int signal : {SIGHUP, SIGINT, SIGUSR1, SIGWINCH, 40}) {
    ::kill(child.pid(), signal);
    REQUIRE(prints(child, '[' + std::to_string(signal) + ']'));
  }
  ::kill(child.pid(), SIGTERM);
  const Outcome outcome = child.wait();
  CHECK(outcome.out == "ready\n[1][2][10][28][40]done\n");
  CHECK(outcome.status == 0);
}

TEST_CASE("a command that is terminated is still reported on") {
  Child child({backtrack({"run", actor, "leak", "pid", "pause"})});
  REQUIRE(prints(child, "pid"));
  ::kill(child.pid(), SIGTERM);
  const Outcome outcome = child.wait();
  CHECK(outcome.status == 143);
  CHECK(outcome.signal == 0);
  CHECK(contains(outcome.err, "lose_block"));
}

TEST_CASE("killing run kills the command") {
  const TempDir directory;
  const Child child({backtrack({"run", actor, "pid", "pause"}), {"TMPDIR=" + directory.path().string()}});
  REQUIRE(prints(child, "pid"));
  ::kill(child.pid(), SIGKILL);
  CHECK(eventually([&] { return contains("XZ", std::string(1, state_of(printed_pid(child.out())))); }));
}

TEST_CASE("run stops with the command, and goes on when either is continued") {
  Child child({backtrack({"run", actor, "pid", "raise", "19", "leak"})});
  REQUIRE(eventually([&] { return state_of(child.pid()) == 'T'; }));
  SUBCASE("run") { ::kill(child.pid(), SIGCONT); }
  SUBCASE("the command") { ::kill(printed_pid(child.out()), SIGCONT); }
  CHECK(child.wait().status == 23);
}

TEST_CASE("the verdict outlives the reader of standard error") {
  const Outcome outcome = run({{"bash", "-c", "exec 2> >(:); wait $!; $0 run $1 leak", backtrack_path(), actor}});
  CHECK(outcome.status == 23);
}

}  // namespace bt::test
