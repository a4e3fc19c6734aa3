#include <doctest/doctest.h>

#include "cli/words.hpp"
#include "snapshot/file.hpp"

namespace bt::test {
namespace {

namespace fs = std::filesystem;
using snapshot::Snapshot;

Snapshot clean_process() { return {.process = {.pid = 42, .executable = "/app", .command = {"app"}, .exit_code = 0}}; }

Snapshot leaky_process() {
  Snapshot leaky = clean_process();
  leaky.stacks.push_back({.frames = {{.offset = 0x1234}}});
  leaky.groups.push_back({.amount = {.bytes = 321, .blocks = 3}});
  return leaky;
}

struct Workplace {
  TempDir directory;

  Workplace() { write_file(directory / "leaky.snapshot", encode(leaky_process())); }

  Outcome report(const Words& arguments) const {
    return run({backtrack({"report"}) + arguments, {}, directory.path()});
  }
  Outcome shell(const std::string& script) const {
    return run({{"bash", "-c", script, backtrack_path()}, {}, directory.path()});
  }
  Outcome for_process(Snapshot process, const std::string& options) const {
    process.process.directory = directory.path();
    return run({backtrack({"report", "--for-process"}), {"BACKTRACK_OPTIONS=" + options}, "/", encode(process)});
  }
  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(directory.path()), {}); }
};

}  // namespace

TEST_CASE_FIXTURE(Workplace, "report prints the text, and exits by the verdict") {
  Snapshot killed = clean_process();
  killed.process.unchecked = snapshot::Unchecked::killed;
  write_file(directory / "[a,b]", encode(clean_process()));
  write_file(directory / "-killed", encode(killed));

  const Outcome leaky = report({"leaky.snapshot"});
  CHECK(leaky.status == 23);
  CHECK(contains(leaky.out, "321 B"));
  CHECK(report({"[a,b]"}).status == 0);
  CHECK(report({"--", "-killed"}).status == 24);
  CHECK(report({"--allow-unchecked", "static,killed", "[a,b]", "--", "-killed"}).status == 0);
  CHECK(shell("$0 report - <leaky.snapshot").out == leaky.out);
}

TEST_CASE_FIXTURE(Workplace, "a directory stands for the snapshots under it, each read once") {
  write_file(directory / "more/other.snapshot", encode(leaky_process()));
  write_file(directory / "notes.txt", "not a snapshot");
  CHECK(contains(report({".", "leaky.snapshot"}).out, "642 B"));

  fs::create_directory(directory / "empty");
  const Outcome empty = report({"empty"});
  CHECK(is_error(empty, "nothing was checked"));
  CHECK(empty.status == 24);
}

TEST_CASE_FIXTURE(Workplace, "a bad snapshot is one line, and leaves the old output as it was") {
  std::string newer = encode(leaky_process());
  newer[8] = 99;
  write_file(directory / "newer", newer);
  write_file(directory / "cut", encode(leaky_process()).substr(0, 30));
  write_file(directory / "r.json", "old");
  for (const auto& [file, cause] : {std::pair{"cut", "cut short"},
                                    {"newer", "use a newer one"},
                                    {"/dev/zero", "not a backtrack snapshot"},
                                    {"missing", "No such file"}}) {
    const Outcome outcome = report({"--json", "r.json", file});
    CHECK_MESSAGE(is_error(outcome, cause), outcome.err);
    CHECK(outcome.status == 1);
  }
  CHECK(read_file(directory / "r.json") == "old");
  CHECK(file_count() == 4);
}

TEST_CASE_FIXTURE(Workplace, "an output may be named after the pid, or be a link, a pipe or a descriptor") {
  report({"--json", "r.%p.json", "leaky.snapshot"});
  const std::string json = read_file(directory / "r.42.json");
  CHECK(contains(json, "\"findings\""));

  write_file(directory / "private", "old");
  fs::permissions(directory / "private", fs::perms{0600});
  fs::create_symlink("private", directory / "link");
  fs::create_symlink("absent", directory / "dangling");
  for (const char* link : {"link", "dangling"}) {
    report({"--json", link, "leaky.snapshot"});
    CHECK(fs::is_symlink(directory / link));
    CHECK(read_file(directory / link) == json);
  }
  CHECK(fs::status(directory / "private").permissions() == fs::perms{0600});

  CHECK(shell("$0 report --json - leaky.snapshot | cat").out == json);
  CHECK(shell("{ echo first; $0 report --json /dev/stdout leaky.snapshot; } >f; cat f").out == "first\n" + json);
  CHECK(shell("mkfifo p; $0 report --json p leaky.snapshot >/dev/null & cat p; wait").out == json);
}

TEST_CASE_FIXTURE(Workplace, "an output that fails half way is an error, and is not left behind") {
  const Outcome full = report({"--json", "/dev/full", "leaky.snapshot"});
  CHECK(contains(full.err, "cannot write /dev/full: No space left"));
  CHECK(full.status == 1);

  write_file(directory / "r.json", "old");
  CHECK(contains(shell("(trap '' XFSZ; ulimit -f 0; $0 report --json r.json leaky.snapshot) 2>&1 | cat").out,
                 "too large"));
  CHECK(read_file(directory / "r.json") == "old");
  CHECK(file_count() == 2);
}

TEST_CASE_FIXTURE(Workplace, "for a process, outputs go to its own directory, and the log grows") {
  const std::string options = "--json r.%p.json --log-file log --snapshot-dir kept --exit-code 7";
  const Outcome outcome = for_process(leaky_process(), options);
  CHECK(outcome.status == 23);
  CHECK(outcome.err.empty());
  CHECK(fs::exists(directory / "r.42.json"));
  const std::string text = read_file(directory / "log");
  CHECK(report({"kept"}).out == text);
  for_process(leaky_process(), options);
  CHECK(read_file(directory / "log") == text + text);
  CHECK(contains(for_process(leaky_process(), "--log-file no/log").err, text));
}

TEST_CASE_FIXTURE(Workplace, "a clean descendant says nothing, and leaves shared outputs alone") {
  Snapshot child = clean_process();
  child.process.descendant = true;
  CHECK(for_process(child, "--json r.json").err.empty());
  CHECK(file_count() == 1);
  CHECK(for_process(child, "--json r.%p.json").status == 0);
  CHECK(file_count() == 2);

  Snapshot helper = leaky_process();
  helper.process.descendant = true;
  helper.process.executable = "/usr/bin/sort";
  helper.modules.push_back({.path = "/usr/bin/sort"});
  helper.stacks[0].frames[0].module = snapshot::ModuleIndex{0};
  CHECK(for_process(helper, "").err.empty());
  CHECK(for_process(helper, "--strict").status == 23);
}

TEST_CASE_FIXTURE(Workplace, "a check gets its count and text on standard output, and writes no file") {
  Snapshot check = leaky_process();
  check.process.event = snapshot::Event::check;
  const Outcome outcome = for_process(check, "--json r.json --log-file log --snapshot-dir kept");
  CHECK(outcome.out.starts_with("3\nLeak "));
  CHECK(outcome.err.empty());
  CHECK(outcome.status == 23);
  CHECK(file_count() == 1);
}

}  // namespace bt::test
