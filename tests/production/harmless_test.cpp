#include <future>

#include "production/unprepared.hpp"
#include "run/processes.hpp"

namespace bt::test {
namespace {

void visit_often(const Unprepared& process, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    process.attach();
    process.snapshot("any");
    process.detach();
  }
}

/// This holds attach for a while when the thread has every signal blocked.
Words slowly_attaching_to(const Unprepared& process) {
  return Words{"strace", "-o", "/dev/null", "-e", "ftruncate", "-e", "inject=ftruncate:delay_enter=500000"} +
         backtrack({"attach", process.pid_word()});
}

std::size_t count_descriptors(pid_t pid) {
  const std::filesystem::directory_iterator entries("/proc/" + std::to_string(pid) + "/fd");
  return static_cast<std::size_t>(std::distance(begin(entries), end(entries)));
}

}  // namespace

TEST_CASE("no wait is cut short") {
  for (const std::string call : {"usleep", "poll", "select", "epoll", "semaphore", "read", "pause"}) {
    CAPTURE(call);
    Unprepared process({"ready", "wait-in", call});
    visit_often(process, 3);
    process.expect_unharmed();
  }
}

TEST_CASE("a sleep keeps its deadline") {
  Unprepared process({"ready", "sleep-once"});
  const run::LiveProcess live = run::LiveProcess::find(process.pid());
  // One that began again at each visit would never end.
  CHECK(eventually([&] {
    run({backtrack({"attach", process.pid_word()})});
    run({backtrack({"detach", process.pid_word()})});
    return live.ends_within({});
  }));
  const Outcome outcome = process.wait();
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(std::stoi(outcome.out.substr(outcome.out.find("slept ") + 6)) >= 1000);
}

TEST_CASE("a process may be inside malloc or the loader, be computing, or have hundreds of threads") {
  for (const Words& words :
       {Words{"allocate"}, Words{"allocators", "allocate"}, Words{"load"}, Words{"loader", "allocate"},
        Words{"compute"}, Words{"crowd", "allocators", "wait-in", "epoll"}}) {
    for (const std::string preload : {"", "libjemalloc.so.2"}) {
      CAPTURE(words[0]);
      CAPTURE(preload);
      Unprepared process(Words{"ready"} + words, {"LD_PRELOAD=" + preload});
      visit_often(process, 2);
      process.expect_unharmed();
    }
  }
}

TEST_CASE("another thread may change its user, or run a constructor that wants a lock of the one that is sent") {
  for (const Words& words : {Words{"changer", "allocate"}, Words{"loader", "hold"}}) {
    for (int round = 0; round < 5; ++round) {
      CAPTURE(words[0]);
      Unprepared process(Words{"ready"} + words);
      process.attach();
      process.detach();
      process.expect_unharmed();
    }
  }
}

TEST_CASE("a child that is forked while calls are redirected can load libraries") {
  Unprepared process({"step", "forker", "forker", "wait-in", "usleep"});
  process.attach();
  ::kill(process.pid(), SIGUSR1);
  for (int round = 0; round < 15; ++round) {
    process.detach();
    process.attach();
  }
  process.expect_unharmed();
}

TEST_CASE("a thread that is cancelled while it is away runs its cleanups") {
  Unprepared process({"reader"});
  const pid_t reader = run::threads_of(process.pid()).back();
  REQUIRE(eventually([&] { return run::Status(reader)["State"].starts_with('S'); }));
  Child attacher({slowly_attaching_to(process)});
  REQUIRE(eventually([&] { return run::Status(reader)["SigBlk"].starts_with("ffff"); }));
  process.expect_unharmed(SIGUSR1);
  CHECK(contains(process.out(), "cleaned up"));
}

TEST_CASE("several may attach at once") {
  Unprepared process({"crowd", "step", "remember", "step"});
  std::vector<std::future<Outcome>> outcomes(4);
  for (auto& outcome : outcomes)
    outcome = std::async(std::launch::async, run, Command{backtrack({"attach", process.pid_word()}) + patience()});
  for (auto& outcome : outcomes) CHECK(outcome.get().err == "");
  CHECK(record_of(process.growth(), "remember")["blocks"] == 1000);
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("the process goes on if attach is killed at any of its steps") {
  for (const std::string call : {"ptrace", "waitid", "pwrite64", "ftruncate", "write"}) {
    Unprepared process({"ready", "wait-in", "read"});
    REQUIRE(eventually([&] { return run::Status(process.pid())["State"].starts_with('S'); }));
    const std::size_t descriptors = count_descriptors(process.pid());
    int kills = 0;
    for (;; ++kills) {
      const std::string injection = "inject=" + call + ":signal=KILL:when=" + std::to_string(kills + 1);
      CAPTURE(injection);
      const Outcome outcome = run({Words{"strace", "-o", "/dev/null", "-e", call, "-e", injection} +
                                   backtrack({"attach", process.pid_word()})});
      REQUIRE(eventually([&] {
        return run::Status(process.pid())["State"].starts_with('S') && count_descriptors(process.pid()) == descriptors;
      }));
      if (outcome.signal != SIGKILL) break;
      process.detach();
    }
    CHECK(kills > 0);
    process.snapshot("any");
    process.expect_unharmed();
  }
}

TEST_CASE("a signal that comes during a snapshot still ends a read") {
  Unprepared process({"crowd", "ready", "wait-in", "read"});
  process.attach();
  Child watch({backtrack({"watch", "--interval", "0.01", process.pid_word()})});
  REQUIRE(eventually([&] { return run::Status(process.pid())["SigBlk"].starts_with("ffff"); }));
  process.expect_unharmed();
}

TEST_CASE("a signal that comes while a thread is away still ends its wait") {
  Unprepared process({"ready", "wait-in", "pause"});
  Child attacher({slowly_attaching_to(process)});
  REQUIRE(eventually([&] { return run::Status(process.pid())["SigBlk"].starts_with("ffff"); }));
  process.expect_unharmed();
  attacher.wait();
}

}  // namespace bt::test
