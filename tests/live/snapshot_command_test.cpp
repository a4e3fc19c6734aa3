#include <unistd.h>

#include <csignal>

#include "live/served.hpp"
#include "snapshot/file.hpp"

namespace bt::test {
namespace {

/// Also checks that nothing was left behind.
bool snapshot_fails(const std::string& pid, std::string_view cause, int status = 1) {
  const TempDir directory;
  const Outcome outcome = run({backtrack({"snapshot", pid, "-o", directory / "s"})});
  CHECK_MESSAGE(is_error(outcome, cause), outcome.err);
  return outcome.status == status && std::filesystem::is_empty(directory.path());
}

}  // namespace

TEST_CASE("snapshot takes run's pid to mean its command, and the report names the holder and the chain") {
  const TempDir directory;
  const Served served({keeper, "grow", "lose", "wait"});
  REQUIRE(run({backtrack({"snapshot", std::to_string(served.pid()), "-o", directory / "s.%p"})}).status == 0);

  const Outcome report = run({backtrack({"report", "--reachable", directory / ("s." + served.pid_word())})});
  CHECK(report.status == 23);
  CHECK(contains(report.out, "1 leak (333 B in 1 block)"));
  const std::size_t holder = report.out.find("held by   the global cache\n  through   make_table");
  CHECK_MESSAGE(report.out.find("make_entry", holder) < report.out.find("\n\n", holder), report.out);
  CHECK(holder != std::string::npos);
}

TEST_CASE("a process with a bare preload answers too") {
  const Child child({{keeper, "lose", "wait"}, {"LD_PRELOAD=" + preload_path().string()}});
  REQUIRE(eventually([&] { return contains(child.out(), "pid"); }));
  const Outcome outcome = run({backtrack({"snapshot", std::to_string(child.pid()), "-o", "-"})});
  CHECK(leaked_bytes(snapshot::decode(outcome.out).at(0)) == 333);
}

TEST_CASE("a process that is not under backtrack is told apart, and not signalled") {
  // glibc catches the signal in one that has threads.
  for (const Words& steps : {Words{"wait"}, Words{"thread", "wait"}}) {
    Child plain({Words{keeper} + steps});
    REQUIRE(eventually([&] { return contains(plain.out(), "pid"); }));
    const auto switches = [&] {
      const std::string status = read_file("/proc/" + std::to_string(plain.pid()) + "/status");
      return contains(status, "(sleeping)") ? status.substr(status.find("voluntary_ctxt")) : "";
    };
    REQUIRE(eventually([&] { return !switches().empty(); }));
    const std::string before = switches();
    CHECK(snapshot_fails(std::to_string(plain.pid()), "is not under backtrack"));
    CHECK(switches() == before);
  }
}

TEST_CASE("a wrong pid gets a clear message") {
  CHECK(snapshot_fails("2147483647", "there is no process 2147483647"));
  for (const char* word : {"0", "12x", "99999999999", ""}) CHECK(snapshot_fails(word, "is not a pid", 2));
  CHECK(is_error(run({backtrack({"snapshot", "2147483647"})}), "-o FILE is missing"));

  const Served served({keeper, "thread", "wait"});
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + served.pid_word() + "/task")) {
    if (task.path().filename() == served.pid_word()) continue;
    CHECK(snapshot_fails(task.path().filename(), "is a thread, and its process is " + served.pid_word()));
  }
  CHECK(is_error(run({backtrack({"snapshot", served.pid_word(), "-o", "/no/such/place"})}), "cannot write"));
}

TEST_CASE("a process that is stopped, skipped or ends in the middle leaves no file") {
  const Served stopped({keeper, "wait"});
  ::kill(stopped.printed_pid(), SIGSTOP);
  REQUIRE(eventually([&] { return contains(read_file("/proc/" + stopped.pid_word() + "/status"), "(stopped)"); }));
  CHECK(snapshot_fails(stopped.pid_word(), "is stopped"));

  const Served skipped({"--skip", "keeper", keeper, "wait"});
  CHECK(snapshot_fails(skipped.pid_word(), "was not checked (skipped)"));

  const Served dying({keeper, "die-when-scanned"});
  CHECK(snapshot_fails(dying.pid_word(), "ended"));
}

TEST_CASE("root reaches other users and network namespaces, and others do not reach root" *
          doctest::skip(::geteuid() != 0)) {
  const Served dropped({keeper, "lose", "nobody", "wait"});
  CHECK(leaked_bytes(dropped.ask()) == 333);

  const Served apart({keeper, "lose", "unshare", "wait"});
  if (apart.printed_pid() == 0) {
    MESSAGE("skipped in part: this system allows no new network namespace");
  } else {
    CHECK(leaked_bytes(apart.ask()) == 333);
  }

  const Served own({keeper, "wait"});
  const TempDir directory;
  std::filesystem::permissions(directory.path(), std::filesystem::perms::all);
  std::filesystem::copy_file(backtrack_path(), directory / "backtrack");
  const Outcome refused = run({{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", directory / "backtrack",
                                "snapshot", own.pid_word(), "-o", directory / "s"}});
  CHECK_MESSAGE(is_error(refused, "is another user's"), refused.err);
}

TEST_CASE("a program's own snapshot is whole, or not there") {
  const TempDir directory;
  const Words steps{keeper, "lose", "snapshot=s", "snapshot=missing/s"};
  CHECK(run({steps, {}, directory.path()}).out == "0\n0\n");
  CHECK(run({backtrack({"run"}) + steps, {}, directory.path()}).out == "1\n0\n");
  CHECK(leaked_bytes(snapshot::read_file(directory / "s").at(0)) == 333);
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 1);
}

}  // namespace bt::test
