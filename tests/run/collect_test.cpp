#include "run/collect.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <csignal>

#include "run/executable.hpp"
#include "run/processes.hpp"
#include "run/records.hpp"
#include "snapshot/file.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::run {
namespace {

using snapshot::Event;
using snapshot::Unchecked;

// Linux gives out no pid this large.
constexpr std::uint32_t command_pid = 5'000'000;
constexpr std::uint32_t dead_pid = 5'000'001;

std::string encoded(Event event, std::uint32_t pid, std::optional<Unchecked> reason = {}) {
  snapshot::Snapshot snapshot = record(event, pid, command_pid, "/bin/true");
  snapshot.process.time = current_time();
  snapshot.process.unchecked = reason;
  return snapshot::encode(snapshot);
}

std::string last_reason(const std::string& journal, Ending ending = {.exit_code = 0}, const Selection& selection = {}) {
  const RunDirectory directory;
  test::write_file(directory.journal_path(), journal);
  ending.pid = command_pid;
  const auto reason = collect(directory, announce({{"true"}}), ending, selection).back().process.unchecked;
  return std::string(reason ? name(*reason) : "checked");
}

}  // namespace

TEST_CASE("a command that wrote no end is told apart by how it ended") {
  const std::string start = encoded(Event::started, command_pid);
  CHECK(last_reason(start + encoded(Event::ended, command_pid)) == "checked");
  CHECK(last_reason(start) == "killed");
  CHECK(last_reason(start + start.substr(0, 30)) == "write-failed");
  CHECK(last_reason(start, {.signal = SIGKILL}) == "killed");
  CHECK(last_reason(start + encoded(Event::may_go_unchecked, command_pid, Unchecked::sandboxed)) == "sandboxed");
  CHECK(last_reason("") == "not-loaded");
  CHECK(last_reason(encoded(Event::exec_failed, command_pid)) == "not-loaded");
  CHECK(last_reason("", {}, {.skip = {"tr*"}}) == "skipped");
  CHECK(last_reason("", {}, {.only = {"app"}}) == "skipped");
}

TEST_CASE("a descendant that wrote no end was killed, unless a record was torn") {
  const std::string fork = encoded(Event::forked, dead_pid);
  CHECK(last_reason(fork) == "killed");
  CHECK(last_reason(fork + encoded(Event::ended, dead_pid).substr(0, 30)) == "write-failed");
}

TEST_CASE("a descendant is still running only if its pid is alive, and still its own") {
  test::Child child({.arguments = {"sleep", "100"}});
  const auto pid = static_cast<std::uint32_t>(child.pid());
  CHECK(last_reason(encoded(Event::forked, pid)) == "still-running");
  CHECK(last_reason(snapshot::encode(record(Event::forked, pid, command_pid))) == "killed");  // In 1970.
  ::kill(child.pid(), SIGKILL);
  child.wait();  // This leaves a zombie.
  CHECK(last_reason(encoded(Event::forked, pid)) == "killed");
}

TEST_CASE("a process that has not written yet is not overlooked") {
  const RunDirectory directory;
  const test::Child child(
      {.arguments = {"sleep", "100"}, .environment = {"BACKTRACK_JOURNAL=" + directory.journal_path().string()}});
  REQUIRE(test::eventually([&] {
    return describe_process(child.pid()).executable.ends_with("/sleep") &&
           activity_of(child.pid())->state == Activity::State::asleep;
  }));
  const auto snapshots = collect(directory, announce({{"true"}}), {.pid = command_pid}, {});
  REQUIRE(snapshots.size() == 2);
  CHECK(snapshots[1].process.command == std::vector<std::string>{"sleep", "100"});
  CHECK(snapshots[1].process.unchecked == Unchecked::still_running);
}

TEST_CASE("the journal can be appended to by anybody who knows its name, and goes away") {
  using std::filesystem::perms;
  std::filesystem::path journal;
  {
    const RunDirectory directory;
    journal = directory.journal_path();
    CHECK(status(journal).permissions() == perms{0622});
    CHECK(status(journal.parent_path()).permissions() == perms{0711});
  }
  CHECK_FALSE(exists(journal.parent_path()));
}

TEST_CASE("a file that is no program gives no particular reason") {
  const test::TempDir directory;
  test::write_file(directory / "loop", "#!" + (directory / "loop").string());
  test::write_file(directory / "cut", test::read_file("/bin/true").substr(0, 100));
  REQUIRE(::mkfifo((directory / "pipe").c_str(), 0700) == 0);
  for (const char* file : {"loop", "cut", "pipe", "missing"})
    CHECK(why_not_loaded(directory / file) == Unchecked::not_loaded);
}

}  // namespace bt::run
