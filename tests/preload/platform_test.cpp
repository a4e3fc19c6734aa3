// Newer versions of glibc and Linux, a glibc that we do not know, and gVisor.
#include <dlfcn.h>
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "cli/checked_run.hpp"

namespace bt::test {
namespace {

const std::string platform = BACKTRACK_BUILD_DIR "/tests/preload/platform";

bool libc_has(const char* name) { return ::dlsym(RTLD_DEFAULT, name) != nullptr; }

bool has_guard_regions() {
  constexpr int guard_install = 102;
  return ::madvise(nullptr, 0, guard_install) == 0;
}

const Words in_gvisor{"runsc", "--rootless", "--network=none", "--ignore-cgroups", "do"};

/// A runsc that was built with a Go too new for it starts, and then panics as soon as processes read files side by
/// side.
bool can_run_gvisor() {
  const char* readers = "for i in 1 2 3 4 5 6 7 8; do cat /usr/bin/perl | cksum & done; wait";
  static const bool works = run({Words{"env"} + in_gvisor + Words{"sh", "-c", readers}}).status == 0;
  return works;
}

}  // namespace

TEST_CASE("a program finds the functions that its C library has, and no others") {
  const Words command{platform, "look", "pidfd_spawn", "pidfd_spawnp", "free_sized", "free_aligned_sized"};
  CHECK(checked_run(command).out == run({command}).out);
}

TEST_CASE("children of pidfd_spawn are checked, whatever their environment" * doctest::skip(!libc_has("pidfd_spawn"))) {
  const CheckedRun outcome = checked_run({platform, "spawn"});
  CHECK(outcome.reasons() == "checked checked checked");
  CHECK(outcome.leaked_bytes() == 222);
}

TEST_CASE("C's sized frees are held to their word" * doctest::skip(!libc_has("free_sized"))) {
  const CheckedRun outcome = checked_run({platform, "sized"});
  std::multiset<std::string> kinds;
  for (const nlohmann::json& bad : outcome.report["bad_frees"]) kinds.insert(bad["kind"].get<std::string>());
  CHECK(kinds == std::multiset<std::string>{"mismatched-size", "mismatched-alignment"});
  CHECK(outcome.leaked_bytes() == 0);
}

TEST_CASE("the scan passes over guard regions" * doctest::skip(!has_guard_regions())) {
  const CheckedRun outcome = checked_run({platform, "guards"});
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
}

TEST_CASE("a thread's arena is no root, whatever the size of its heaps") {
  for (const std::string huge_pages : {"0", "1", "2"}) {
    const CheckedRun outcome = checked_run({platform, "lose"}, {"GLIBC_TUNABLES=glibc.malloc.hugetlb=" + huge_pages});
    CHECK_MESSAGE(outcome.leaked_bytes() == 111, huge_pages);
    CHECK(outcome.report["notes"].empty());
  }
}

TEST_CASE("a C library that breaks an assumption gives no clean verdict, and leaks that are found still count") {
  Dl_info libc{};
  REQUIRE(::dladdr(reinterpret_cast<void*>(&::getppid), &libc) != 0);
  std::string bytes = read_file(libc.dli_fname);
  const std::size_t name = bytes.find("_thread_db_rtld_global__dl_stack_used");
  REQUIRE(name != std::string::npos);
  bytes[name + 1] = 'T';
  const TempDir directory;
  write_file(directory / "libc.so.6", bytes);
  const Words with_other_libc{"env", "LD_LIBRARY_PATH=" + directory.path().string(), platform};

  const CheckedRun clean = checked_run(with_other_libc + Words{"thread"});
  CHECK(clean.status == 24);
  CHECK(clean.reasons() == "unknown-glibc");
  const CheckedRun leaking = checked_run(with_other_libc + Words{"lose"});
  CHECK(leaking.leaked_bytes() == 111);
  CHECK(contains(leaking.err, "its list of threads was not found"));
}

TEST_CASE("it checks a tree of processes in gVisor" * doctest::skip(!can_run_gvisor())) {
  const Outcome outcome =
      run({in_gvisor + backtrack({"run", "--json", "-", "sh", "-c", platform + " lose; " + platform + " thread"})});
  INFO(outcome.err);
  const CheckedRun checked{outcome, nlohmann::json::parse(outcome.out)};
  CHECK(checked.reasons() == "checked checked checked");
  CHECK(checked.leaked_bytes() == 111);
}

TEST_CASE("a snapshot in gVisor cuts no sleep short" * doctest::skip(!can_run_gvisor())) {
  const char* script =
      R"("$0" run perl -e 'exit(sleep(3) < 3)' & "$0" snapshot $! -o /dev/stdout | "$0" report - && wait $!)";
  const Outcome outcome = run({in_gvisor + Words{"sh", "-c", script, backtrack_path()}});
  INFO(outcome.out, outcome.err);
  CHECK(contains(outcome.out, "no leaks"));
  CHECK(outcome.status != 1);
}

}  // namespace bt::test
