// A program cannot tell that snapshots are being taken.
#include <sys/syscall.h>
#include <unistd.h>

#include "live/served.hpp"
#include "run/processes.hpp"

namespace bt::test {
namespace {

/// Takes one snapshot after another until the command ends, and returns how many.
int snapshots_to_the_end(const Child& child) {
  const run::LiveProcess process = run::LiveProcess::find(child.pid());
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{90} * slowdown();
  int count = 0;
  try {
    for (; std::chrono::steady_clock::now() < deadline; ++count) run::request_snapshot(process);
    FAIL("the program never ended");
  } catch (const run::ProcessEnded&) {  // NOLINT(bugprone-empty-catch): that is the end that it waits for.
  }
  return count;
}

bool has_children(pid_t parent) {
  return std::ranges::any_of(run::younger_processes(), [&](pid_t pid) {
    return contains(run::read_proc_file(pid, "status"), "\nPPid:\t" + std::to_string(parent) + '\n');
  });
}

}  // namespace

TEST_CASE("waits end neither early nor never, registers survive, and no child is seen") {
  Child sleeper({backtrack({"run", BACKTRACK_BUILD_DIR "/tests/live/sleeper"})});
  CHECK(snapshots_to_the_end(sleeper) > 20);
  const Outcome outcome = sleeper.wait();
  CHECK(outcome.out == "ok\n");
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
}

TEST_CASE("in a crowd of threads, none is woken for nothing and none misses its signal") {
  Child sleeper({backtrack({"run", BACKTRACK_BUILD_DIR "/tests/live/sleeper", "crowd"})});
  CHECK(snapshots_to_the_end(sleeper) > 1);
  CHECK(sleeper.wait().out == "ok\n");
}

TEST_CASE("200 snapshots of a busy, threaded program find no leak and change no output") {
  const TempDir directory;
  const Words command{BACKTRACK_BUILD_DIR "/tests/live/busy", directory / "stop"};
  Child busy({backtrack({"run"}) + command});
  const run::LiveProcess process = run::LiveProcess::find(busy.pid());
  int with_blocks = 0;
  for (int i = 0; i < 200; ++i) {
    const snapshot::Snapshot snapshot = run::request_snapshot(process);
    CHECK(leaked_bytes(snapshot) == 0);
    CHECK(snapshot.bad_frees.empty());
    with_blocks += snapshot.totals.reachable.blocks > 10 ? 1 : 0;
  }
  CHECK(with_blocks > 100);
  write_file(directory / "stop", "");
  const Outcome outcome = busy.wait();
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.out == run({command}).out);
}

TEST_CASE("the scanning copy leaves no zombie") {
  const Served served({keeper, "grow", "wait"});
  served.ask();
  CHECK(eventually([&] { return !has_children(served.printed_pid()); }));
}

TEST_CASE("a request that crosses an exec does not kill the new image") {
  for (const Words& image : {Words{"grow", "exec"}, Words{"thread", "grow", "exec"}}) {
    Words command = backtrack({"run", keeper});
    for (int i = 0; i < 60; ++i) command = command + image;
    Child child({command});
    const run::LiveProcess process = run::LiveProcess::find(child.pid());
    while (!process.ends_within({})) {
      try {
        run::request_snapshot(process);
      } catch (const std::runtime_error& error) {
        // An image may well be gone before its scan is over.
        CHECK_MESSAGE((contains(error.what(), "ended") || contains(error.what(), "broke off")), error.what());
      }
    }
    const Outcome outcome = child.wait();
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
  }
}

TEST_CASE("memory that a fork does not copy as it is still holds its blocks") {
  for (const char* step : {"shared", "dontfork", "wipeonfork"}) {
    CAPTURE(step);
    const Served served({keeper, "thread", step, "lose", "wait"});
    CHECK(leaked_bytes(served.ask()) == 333);
    CHECK(leaked_bytes(served.ask()) == 333);
  }
}

TEST_CASE("it answers after a fork, an exec, a thread of glibc's own, and the end of its main thread") {
  for (const Words& steps :
       {Words{"lose", "fork", "lose", "wait"}, Words{"lose", "exec", "lose", "wait"}, Words{"timer", "lose", "wait"},
        Words{"thread", "fork", "thread", "lose", "wait"}, Words{"thread", "lose", "leave"}}) {
    CAPTURE(steps[0] + " " + steps[1]);
    const Served served(Words{keeper} + steps);
    const snapshot::Snapshot snapshot = served.ask();
    CHECK(snapshot.process.pid == served.printed_pid());
    CHECK(leaked_bytes(snapshot) == 333);
  }
}

}  // namespace bt::test
