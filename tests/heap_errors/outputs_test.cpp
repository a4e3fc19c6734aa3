#include <csignal>

#include "heap_errors/slips.hpp"

namespace bt::test {
namespace {

const Words exact_read{"--guard", slips, "read_freed", "8"};
const Words noticed_write{slips, "write_and_free", "7", "7"};

struct InDirectory {
  Outcome check(const Words& arguments) const { return run({backtrack({"run"}) + arguments, {}, directory.path()}); }
  TempDir directory;
};

}  // namespace

TEST_CASE_FIXTURE(InDirectory, "the text says what happened, with the source of each stack") {
  const std::string exact = check(exact_read).err;
  INFO(exact);
  CHECK(exact.starts_with("Use after free "));
  CHECK(contains(exact, ": Read of freed memory, 0 B into a block of 8 B (the program went on)\n  read "));
  for (const char* line : {"return *at;", "\n  freed ", "free(block);", "\n  allocated ", "return malloc(size);"})
    CHECK(contains(exact, line));
  CHECK(contains(exact, "backtrack: no leaks, no bad frees, 1 heap error."));

  const std::string noticed = check(noticed_write).err;
  CHECK(contains(noticed, "Write out of bounds, 0 B past the end of a block of 7 B (noticed later)"));
  CHECK(contains(noticed, "--guard --guard-alignment 1 catches it"));
}

TEST_CASE_FIXTURE(InDirectory, "heap errors are in JUnit, SARIF, the page and ctest's log") {
  check(Words{"--junit=junit", "--sarif=sarif", "--html=html", "--log-file=MemoryChecker.1.log"} + exact_read);
  CHECK(contains(read_file(directory / "junit"), R"(name="use-after-free in load ()"));
  CHECK(contains(read_file(directory / "html"), "Read of freed memory"));
  CHECK(contains(read_file(directory / "MemoryChecker.1.log"), "== Invalid read of size 1"));
  const nlohmann::json result = nlohmann::json::parse(read_file(directory / "sarif"))["runs"][0]["results"][0];
  CHECK(result["ruleId"] == "use-after-free");
  CHECK(result["codeFlows"].size() == 3);
}

TEST_CASE_FIXTURE(InDirectory, "a baseline knows a heap error, and no other") {
  for (const Words& slip : {exact_read, noticed_write}) {
    check(Words{"--write-baseline=known"} + slip);
    const Outcome again = check(Words{"--baseline=known"} + slip);
    CHECK(again.status == 0);
    CHECK(contains(again.err, "Known: 1 heap error."));
    CHECK(check({"--baseline=known", "--guard", slips, "write_freed"}).status == 23);
    CHECK(check(Words{"--baseline", source_path("tests/heap_errors/version-2.baseline")} + slip).status == 0);
  }
}

TEST_CASE_FIXTURE(InDirectory, "the rules that we write, and those that valgrind writes, hide heap errors") {
  const auto rules_in = [](const std::string& text) {
    std::string rules;
    for (std::size_t at = text.find("\n{\n"); at != std::string::npos; at = text.find("\n{\n", at + 1))
      rules += text.substr(at, text.find("\n}", at) + 2 - at);
    return rules;
  };
  const Words in_libc{"--guard", slips, "measure_freed_string"};
  for (const Words& slip : {exact_read, noticed_write, in_libc}) {
    write_file(directory / "rules", rules_in(check(Words{"--gen-suppressions=valgrind"} + slip).err));
    CHECK(contains(check(Words{"--suppressions=rules"} + slip).err, "Suppressed: 1 heap error."));
    CHECK(check({"--suppressions=rules", "--guard", slips, "write_freed"}).status == 23);
  }
  for (const Words& slip : {exact_read, in_libc}) {
    const Words valgrind =
        Words{"valgrind", "--gen-suppressions=all", "--vex-guest-chase=no"} + Words(slip.begin() + 1, slip.end());
    write_file(directory / "rules", rules_in(run({valgrind}).err));
    CHECK(check(Words{"--suppressions=rules"} + slip).status == 0);
  }
  write_file(directory / "rules", "leak:make\n{\n odd\n Memcheck:Addr4\n no frame\n}\n");
  CHECK(check(Words{"--suppressions=rules"} + noticed_write).status == 23);
}

TEST_CASE_FIXTURE(InDirectory, "--abort-on-error stops at a heap error, and --abort-on-bad-free does not") {
  for (const Words& slip : {exact_read, noticed_write}) {
    const Outcome stopped = check(Words{"--abort-on-error"} + slip);
    CHECK(stopped.status == 128 + SIGABRT);
    CHECK(contains(stopped.err, "(the program was stopped here)"));
    CHECK(check(Words{"--abort-on-bad-free"} + slip).status == 23);
  }
}

TEST_CASE_FIXTURE(InDirectory, "the callback hears of each heap error, and may allocate") {
  CHECK(check({slips, "write_with_callback", "16", "17"}).out == "told overflow write 17 of 16, exact 0, 1\nend\n");
  CHECK(check({"--guard", slips, "write_with_callback", "16", "17"}).out ==
        "told overflow write 17 of 16, exact 1, 1\nend\n");
}

TEST_CASE("with the preload alone, heap errors are reported at exit") {
  const Outcome outcome =
      run({{slips, "read_freed"}, {"LD_PRELOAD=" + preload_path().string(), "BACKTRACK_OPTIONS=--guard"}});
  CHECK(contains(outcome.err, "Read of freed memory"));
}

}  // namespace bt::test
