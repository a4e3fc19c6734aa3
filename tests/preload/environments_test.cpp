#include <doctest/doctest.h>

#include <set>

#include "cli/checked_run.hpp"
#include "support/cpu.h"

namespace bt::test {
namespace {

const std::string subjects = BACKTRACK_BUILD_DIR "/tests/preload/";
const std::string busy = subjects + "busy";

void check_verdict_on_busy(const nlohmann::json& report) {
  CHECK(report["processes"][0]["leaked"] == nlohmann::json{{"bytes", 7096}, {"blocks", 15}});
  REQUIRE(report["bad_frees"].size() == 1);
  CHECK(report["bad_frees"][0]["kind"] == "double-free");
}

void check_busy(const CheckedRun& outcome) {
  INFO(outcome.err);
  CHECK(outcome.out == "done\n");
  CHECK(outcome.reasons() == "checked checked");
  check_verdict_on_busy(outcome.report);
}

}  // namespace

TEST_CASE("each block has its allocating function and alignment") {
  const CheckedRun outcome = checked_run({busy});
  check_busy(outcome);
  std::multiset<std::string> found;
  for (const nlohmann::json& leak : outcome.report["leaks"])
    found.insert(leak["allocator"].get<std::string>() + ' ' + leak["alignment"].dump());
  const std::string page = std::to_string(::getpagesize());
  CHECK(found == std::multiset<std::string>{"malloc 16", "calloc 16", "realloc 16", "reallocarray 16",
                                            "posix_memalign 128", "aligned_alloc 256", "memalign 512", "valloc " + page,
                                            "pvalloc " + page, "new 16", "new 16", "new 64", "new[] 16", "new[] 64",
                                            "new[] 64"});
}

TEST_CASE("the verdict is the same with every choice of options") {
  for (const char* option : {"--allocator=system", "--allocator=mimalloc", "--unwinder=precise", "--quarantine=0",
                             "--quarantine=64M", "--free-depth=0", "--depth=1", "--depth=256"}) {
    INFO(option);
    check_busy(checked_run({option, busy}));
  }
}

TEST_CASE("a child does not wait for a lock that its parent's other thread took in libunwind") {
  const CheckedRun outcome = checked_run({"--unwinder=precise", subjects + "forks"});
  CHECK(outcome.out == "done\n");
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
}

TEST_CASE("the program's own allocator goes on serving it") {
  const bool has_mimalloc_3 = run({{"env", "LD_PRELOAD=libmimalloc.so.3", "true"}}).err.empty();
  for (const std::string allocator :
       {"libjemalloc.so.2", "libtcmalloc_minimal.so.4", has_mimalloc_3 ? "libmimalloc.so.3" : "libmimalloc.so.2"}) {
    INFO(allocator);
    check_busy(checked_run({busy}, {"LD_PRELOAD=" + allocator}));
  }
}

TEST_CASE("a plugin that calls the allocator's own entry points works, and ends the tracking") {
  const CheckedRun outcome = checked_run({subjects + "platform", "plugin", subjects + "libjemalloc_plugin.so"},
                                         {"LD_PRELOAD=libjemalloc.so.2"});
  CHECK_MESSAGE(outcome.status == 24, outcome.err);
  CHECK(outcome.reasons() == "own-malloc");
  CHECK(outcome.report["bad_frees"].empty());
}

TEST_CASE("slabs are not forced on a program with an allocator of its own, and the report says so") {
  const CheckedRun outcome = checked_run({"--allocator=slabs", busy}, {"LD_PRELOAD=libjemalloc.so.2"});
  check_busy(outcome);
  CHECK(contains(outcome.err, "in spite of --allocator=slabs"));
}

TEST_CASE("under valgrind, which takes its malloc, a process is not called clean") {
  const Outcome outcome =
      run({{"valgrind", "-q", subjects + "platform", "lose"}, {"LD_PRELOAD=" + preload_path().string()}});
  CHECK(contains(outcome.err, "run under valgrind"));
}

TEST_CASE("the report does not go into a pipe that only a stopped thread would read") {
  const Outcome outcome = run({{subjects + "platform", "logger"}, {"LD_PRELOAD=" + preload_path().string()}});
  CHECK(contains(outcome.err, "1 leak (111 B in 1 block)"));
}

TEST_CASE("a process whose options are refused is named as that") {
  const CheckedRun outcome = checked_run({"env", "BACKTRACK_OPTIONS=--allocator=none", busy});
  CHECK(outcome.reasons() == "refused");
}

TEST_CASE("the summary says how much only the exiting stack holds") {
  const CheckedRun outcome = checked_run({subjects + "platform", "exit"});
  CHECK(outcome.status == 0);
  CHECK(outcome.report["totals"]["held_by_exit"] == nlohmann::json{{"bytes", 123}, {"blocks", 1}});
  CHECK(contains(outcome.err, "can hide a leak: 123 B in 1 block"));
  CHECK(!contains(checked_run({subjects + "platform", "thread"}).err, "can hide a leak"));
}

TEST_CASE("the command's own workers count though it is a system program, but a shell's subshells do not") {
  const auto status_of = [](const std::string& script) {
    // Perl frees everything at this level, so it has no findings of its own.
    return checked_run({"perl", "-e", script}, {"PERL_DESTRUCT_LEVEL=2"}).status;
  };
  CHECK(status_of("fork or kill 9, $$; wait") == 24);
  CHECK(status_of("system $^X, '-e', 'kill 9, $$'") == 24);
  CHECK(status_of("system 'sh', '-c', 'kill -9 $$'") == 0);
  CHECK(checked_run({"sh", "-c", "(sleep 0.3; true) & sleep 0.1; kill -9 $!; wait; true"}).status == 0);
}

TEST_CASE("a thread is not stopped between the old block and the new, however long its realloc takes") {
  const CheckedRun outcome = checked_run({subjects + "grows_at_exit"});
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
}

TEST_CASE("it works within 60 MB of address space") {
  // glibc would want 128 MB to place a second arena.
  check_busy(checked_run({"sh", "-c", "ulimit -v 60000; exec " + busy}, {"MALLOC_ARENA_MAX=1"}));
}

TEST_CASE("it works under strace and gdb") {
  const std::string preload = "LD_PRELOAD=" + preload_path().string();
  const std::string options = "BACKTRACK_OPTIONS=--json r.json";
  for (const Words& command :
       {Words{"strace", "-f", "-o", "/dev/null", "-E", preload, "-E", options, busy},
        Words{"gdb", "-batch", "-nx", "-ex", "set startup-with-shell off", "-ex", "set environment " + preload, "-ex",
              "set environment " + options, "-ex", "run", busy}}) {
    const TempDir directory;
    const Outcome outcome = run({.arguments = command, .directory = directory.path()});
    INFO(outcome.out, outcome.err);
    CHECK(contains(outcome.out, "done\n"));
    check_verdict_on_busy(nlohmann::json::parse(read_file(directory / "r.json")));
  }
}

TEST_CASE("a core dump shows the crash, and not our handler" *
          doctest::skip(!read_file("/proc/sys/kernel/core_pattern").starts_with("core\n"))) {
  const TempDir directory;
  const Outcome outcome =
      run({.arguments = backtrack({"run", "sh", "-c", "ulimit -c unlimited; exec " + busy + " crash"}),
           .directory = directory.path()});
  CHECK(outcome.status == 139);
  const std::filesystem::path core = std::filesystem::directory_iterator(directory.path())->path();
  const Outcome debugger = run({{"gdb", "-batch", "-nx", "-ex", "print $_siginfo.si_code", busy, core}});
  CHECK(contains(debugger.out, "in main ("));
  CHECK(contains(debugger.out, "$1 = 1\n"));
}

TEST_CASE("a program with a sanitizer runs, and is named as not checked") {
  for (const char* program : {"with_address", "with_thread", "with_leak"}) {
    const CheckedRun outcome = checked_run({"env", "-i", subjects + program});
    INFO(program, outcome.err);
    CHECK(outcome.out == "ran\n");
    CHECK(outcome.reasons() == "sanitizer");
    CHECK(outcome.status == 24);
  }
}

TEST_CASE("the preload needs only glibc") {
  const Outcome needed = run({{"sh", "-c", "objdump -p \"$0\" | awk '/NEEDED/ { print $2 }' | sort", preload_path()}});
  CHECK(needed.out == LOADER_NAME "\nlibc.so.6\n");
}

}  // namespace bt::test
