#include "run/replay.hpp"

#include <doctest/doctest.h>

#include "run/records.hpp"
#include "snapshot/file.hpp"

namespace bt::run {
namespace {

using enum snapshot::Event;
using snapshot::Snapshot;

/// After a command with pid 10 has started: each other process as "PID:EXECUTABLE", with "?" if it never ended.
std::string story(std::vector<Snapshot> records) {
  records.insert(records.begin(), {record(executing, 10, 9, "sh"), record(started, 10, 9, "sh")});
  std::string text;
  for (const ProcessHistory& history : replay(records)) {
    if (history.programs.empty() || history.identity.pid == 10) continue;
    const snapshot::Process process = merge_programs(history).process;
    text += std::to_string(process.pid) + ':' + process.executable + (history.unfinished() ? "? " : " ");
  }
  return text;
}

Snapshot with_bad_free(Snapshot snapshot, std::uint32_t serial, std::uint64_t count, const std::string& module) {
  const auto index = static_cast<std::uint32_t>(snapshot.stacks.size());
  snapshot.modules.push_back({.path = module});
  snapshot.stacks.push_back({.frames = {{snapshot::ModuleIndex{index}, 0x100}}});
  snapshot.bad_frees.push_back(
      {.serial = serial, .count = count, .stack = snapshot::StackIndex{index}, .freed = snapshot::StackIndex{index}});
  return snapshot;
}

}  // namespace

TEST_CASE("a process is judged by its last program") {
  CHECK(story({record(forked, 11, 10, "sh"), record(executing, 11, 10, "env"), record(started, 11, 10, "env"),
               record(executing, 11, 10, "app"), record(started, 11, 10, "app"), record(ended, 11, 10, "app")}) ==
        "11:app ");
  CHECK(story({record(forked, 11, 10, "sh"), record(executing, 11, 10, "static")}) == "11:static? ");
  CHECK(story({record(forked, 11, 10, "sh"), record(started, 11, 10, "by-system-call")}) == "11:by-system-call? ");
}

TEST_CASE("after a failed exec the program goes on, and a vfork child is nothing") {
  CHECK(story({record(forked, 11, 10, "sh"), record(executing, 11, 10, "x"), record(exec_failed, 11, 10)}) ==
        "11:sh? ");
  CHECK(story({record(executing, 11, 10, "x"), record(exec_failed, 11, 10)}).empty());
  CHECK(story({record(executing, 11, 10, "x"), record(exec_failed, 11, 10), record(executing, 11, 10, "y")}) ==
        "11:y? ");
}

TEST_CASE("a spawned child is one process, whoever writes first") {
  const Snapshot spawn = record(spawned, 11, 10, "app");
  const Snapshot start = record(started, 11, 10, "app");
  const Snapshot end = record(ended, 11, 10, "app");
  CHECK(story({spawn, start, end}) == "11:app ");
  CHECK(story({start, spawn, end}) == "11:app ");
  CHECK(story({start, end, spawn}) == "11:app ");
  CHECK(story({spawn}) == "11:app? ");
}

TEST_CASE("a pid that is used again is another process") {
  for (const snapshot::Event first : {forked, executing, started, spawned}) {
    CHECK(story({record(forked, 11, 10), record(ended, 11, 10, "a"), record(first, 11, 10, "b")}) == "11:a 11:b? ");
  }
  CHECK(story({record(forked, 11, 10, "killed"), record(forked, 11, 10, "b")}) == "11:killed? 11:b? ");
  CHECK(story({record(executing, 11, 10, "static"), record(executing, 11, 10, "b")}) == "11:static? 11:b? ");
  CHECK(story({record(forked, 11, 10, "killed"), record(forked, 12, 10, "make"), record(executing, 11, 12, "b")}) ==
        "11:killed? 12:make? 11:b? ");
}

TEST_CASE("an orphan stays the process that it was") {
  for (const std::uint32_t adopter : {1U, 10U}) {
    CHECK(story({record(forked, 11, 10, "a"), record(forked, 12, 11, "a"), record(ended, 11, 10, "a"),
                 record(executing, 12, adopter, "daemon"), record(started, 12, adopter, "daemon")}) ==
          "11:a 12:daemon? ");
  }
}

TEST_CASE("equal pids in different namespaces are different processes") {
  Snapshot inner = record(started, 11, 1, "inner");
  inner.process.pid_namespace = 7;
  CHECK(story({record(forked, 11, 10, "a"), inner, record(ended, 11, 10, "a")}) == "11:a 11:inner? ");
}

TEST_CASE("of two ends the later counts") {
  CHECK(story({record(forked, 11, 10), record(ended, 11, 10, "first"), record(ended, 11, 10, "second")}) ==
        "11:second ");
}

TEST_CASE("every program keeps its bad frees, with their latest counts and their own stacks") {
  const std::vector records{record(started, 10, 9),
                            with_bad_free(record(error, 10, 9), 0, 1, "early"),
                            with_bad_free(record(error, 10, 9), 0, 2, "early"),
                            record(executing, 10, 9),
                            with_bad_free(record(error, 10, 9), 1, 1, "during-exec"),
                            record(started, 10, 9),
                            with_bad_free(record(error, 10, 9), 0, 1, "late"),
                            with_bad_free(record(ended, 10, 9), 0, 5, "late"),
                            with_bad_free(record(error, 10, 9), 1, 1, "after-scan")};
  const Snapshot merged = snapshot::decode(snapshot::encode(merge_programs(replay(records).at(0)))).at(0);
  std::string found;
  for (const snapshot::BadFree& bad : merged.bad_frees) {
    CHECK(merged[bad.stack] == merged[*bad.freed]);
    found += std::to_string(bad.serial) + merged[*merged[bad.stack].frames.at(0).module].path +
             std::to_string(bad.count) + ' ';
  }
  CHECK(found == "0early2 1during-exec1 2late5 3after-scan1 ");
}

}  // namespace bt::run
