#include <doctest/doctest.h>

#include "gate/checked.hpp"

namespace bt::test {
namespace {

constexpr std::array legacy_builds{"legacy-gcc-O0", "legacy-gcc-O2", "legacy-clang-O2"};

struct Adopted {
  Adopted() { REQUIRE(first.status == 0); }

  TempDir directory;
  std::string baseline = directory / "leaks.baseline";
  Checked first = check({"--write-baseline", baseline, program("legacy-gcc-O0")});
};

}  // namespace

TEST_CASE_FIXTURE(Adopted, "a baseline from gcc -O0 passes other compilers, levels, checkouts and an inserted test") {
  CHECK(contains(first.err, "wrote 15 findings"));
  for (const std::string build : legacy_builds) {
    const Checked checked = check({"--baseline", baseline, program(build)});
    INFO(build, "\n", checked.err);
    CHECK(checked.status == 0);
    CHECK(checked.leaked() == 0);
    CHECK(checked.report["baseline"]["known"] == 15);
    CHECK(checked.report["suppressed"][0]["by"] == "baseline");
  }
}

TEST_CASE_FIXTURE(Adopted, "one more leak fails, even through the same helper, and is the only one shown") {
  const std::map<std::string, int> sizes{{"line-above", 101}, {"line-below", 102}, {"direct", 103}, {"caller", 104}};
  for (const std::string build : legacy_builds) {
    for (const auto& [added, size] : sizes) {
      const Checked checked = check({"--baseline", baseline, program(build), added});
      INFO(build, "\n", checked.err);
      CHECK(checked.status == 23);
      CHECK(checked.leaked() == size);
      CHECK(contains(checked.err, "backtrack: 1 new leak"));
    }
    CHECK(check({"--baseline", baseline, program(build), "bad-free"}).report["bad_frees"].size() == 1);
  }
}

TEST_CASE_FIXTURE(Adopted, "a baseline from an optimised build passes itself, and is written the same each time") {
  const std::string again = directory / "again";
  check({"--write-baseline", again, program("legacy-gcc-O0")});
  CHECK(read_file(again) == read_file(baseline));
  for (const std::string build : legacy_builds) {
    check({"--write-baseline", again, program(build)});
    const Checked checked = check({"--baseline", again, program(build)});
    CHECK(checked.status == 0);
    CHECK(checked.report["baseline"]["stale"].empty());
  }
}

TEST_CASE("a baseline of version 1 is still understood") {
  const Checked checked = check({"--baseline", source_path("tests/gate/version-1.baseline"), program("legacy-gcc-O0")});
  CHECK(checked.status == 0);
  CHECK(checked.report["baseline"]["known"] == 15);
}

TEST_CASE_FIXTURE(Adopted, "entries that no longer occur are listed, and rewriting drops them") {
  const std::string current = read_file(baseline);
  write_file(baseline, current + "leak of 1 B from new\n  in long_gone\n");
  const Checked checked = check({"--baseline", baseline, "--write-baseline", baseline, program("legacy-gcc-O0")});
  CHECK(checked.status == 0);
  CHECK(contains(checked.err, ":" + std::to_string(std::ranges::count(current, '\n') + 1) + "   leak in long_gone\n"));
  CHECK(read_file(baseline) == current);
}

TEST_CASE_FIXTURE(Adopted, "a run that fails leaves the baseline as it was") {
  const std::string before = read_file(baseline);
  const auto status_of = [&](const Words& arguments) {
    const Checked checked = check(Words{"--write-baseline", baseline} + arguments);
    CHECK(read_file(baseline) == before);
    return checked.status;
  };
  CHECK(status_of({program("legacy-gcc-O0"), "failure"}) == 1);
  CHECK(status_of({"sh", "-c", "kill -KILL $$"}) == 137);
  CHECK(status_of({"sh", "-c", "kill -TERM $$"}) == 143);
  CHECK(status_of({"--skip", "true", "true"}) == 24);
  CHECK(status_of({"./no-such-program"}) == 127);
  CHECK(status_of({"--baseline", baseline, program("legacy-gcc-O0"), "caller"}) == 23);
}

TEST_CASE("report --write-baseline succeeds with a warning whenever it writes, however many commands failed") {
  const TempDir directory;
  const std::string baseline = directory / "known";
  const Words write = backtrack({"report", "--write-baseline", baseline, directory / "snapshots"});
  for (const std::string cause : {"the command exited 1", "2 commands failed"}) {
    run({backtrack(
        {"run", "--record-only", "--snapshot-dir", directory / "snapshots", program("legacy-gcc-O0"), "failure"})});
    std::filesystem::remove(baseline);
    const Outcome written = run({write});
    CHECK(written.status == 0);
    CHECK_MESSAGE(contains(written.err, "Warning: some may be missing, since " + cause), written.err);
    const Outcome again = run({write});
    CHECK((again.status == 0) == contains(again.err, "wrote "));
  }
}

TEST_CASE_FIXTURE(Adopted, "--max-growth needs a baseline that was written with it") {
  const Words limited{"--max-growth=0", "--baseline", baseline, program("legacy-gcc-O0")};
  CHECK(is_error(check(limited), "Write the baseline again, with --max-growth"));
  CHECK(check(Words{"--write-baseline", baseline} + limited).status == 0);
  CHECK(read_file(baseline).starts_with("backtrack baseline 2\n"));
  CHECK(check(limited).status == 0);
}

TEST_CASE("bad files and paths are refused before the program starts") {
  const TempDir directory;
  write_file(directory / "conflict", "backtrack baseline 1\n\n<<<<<<< HEAD\n");
  write_file(directory / "rules", "leak:a\nrace:b\n");
  const auto refused = [&](const Words& options, std::string_view cause, const Words& environment = {}) {
    const Checked checked = check(options + Words{"echo", "started"}, environment, directory.path());
    return checked.status == 125 && is_error(checked, cause);
  };
  CHECK(refused({"--baseline", "conflict"}, "conflict:3: a merge-conflict marker"));
  CHECK(refused({"--baseline", "absent"}, "cannot read absent: No such file"));
  CHECK(refused({"--suppressions", "rules"}, "rules:2: expected 'leak:PATTERN'"));
  CHECK(refused({"--suppressions", "."}, "cannot read .: Is a directory"));
  CHECK(refused({"--suppressions", "/dev/zero"}, "over 64 MiB"));
  CHECK(refused({}, "rules:2: expected", {"LSAN_OPTIONS=suppressions=rules"}));
  CHECK(refused({}, "exitcode takes a number", {"LSAN_OPTIONS=exitcode=many"}));
  CHECK(refused({}, "cannot write", {"LSAN_OPTIONS=log_path=absent/log"}));
  CHECK(refused({"--record-only"}, "needs --snapshot-dir"));
  for (const char* option : {"--write-baseline", "--junit", "--sarif"}) {
    CHECK(refused({option, "absent/file"}, "cannot write absent/file"));
  }
}

TEST_CASE("a library's private operator new is no mismatch, but its malloc still is") {
  CHECK(check({program("private_new")}).status == 0);
  const Checked checked = check({program("private_new"), "wrongly"});
  REQUIRE(checked.report["bad_frees"].size() == 1);
  CHECK(checked.report["bad_frees"][0]["allocated"]["frames"][0]["function"] == "make_raw()");
}

}  // namespace bt::test
