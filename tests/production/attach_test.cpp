#include <unistd.h>

#include "production/unprepared.hpp"
#include "run/processes.hpp"

namespace bt::test {
namespace {

using nlohmann::json;

void check_growth_of_journal(const Unprepared& process) {
  const json site = record_of(process.growth(), "remember");
  REQUIRE(!site.is_null());
  CHECK(site["bytes"] == 80'000);
  CHECK(site["blocks"] == 1000);
  CHECK(holder_of(site) == "journal");
}

pid_t child_of(pid_t parent) {
  const std::string number = std::to_string(parent);
  return std::stoi(run::read_proc_file(parent, "task/" + number + "/children"));
}

}  // namespace

TEST_CASE("what is allocated after attaching shows, with only the holders that are sure") {
  Unprepared process({"remember", "step", "remember", "tables", "lose", "map", "step"});
  process.attach();
  const json growth = process.growth();
  REQUIRE(growth.size() == 5);
  CHECK(record_of(growth, "remember")["bytes"] == 80'000);
  CHECK(holder_of(record_of(growth, "remember")) == "journal");
  // Through blocks from before, one in the heap and one with a mapping of its own.
  CHECK(holder_of(record_of(growth, "fill_small_table")) == "small_table");
  CHECK(holder_of(record_of(growth, "fill_large_table")) == "large_table");
  CHECK(record_of(growth, "map_pages")["allocator"] == "mmap");
  const json lost = record_of(growth, "lose");
  CHECK(lost["bytes"] == 500'000);
  CHECK((lost["holders"].empty() || lost["holders"][0]["blocks"] < 3));

  const Outcome outcome = run({backtrack({"report", "--json", "-", process.directory() / "new"})});
  const json report = json::parse(outcome.out);
  CHECK(outcome.status == 24);
  CHECK(report["processes"][0]["checked"] == false);
  CHECK(report["processes"][0]["reason"] == "attached");
  CHECK(report["leaks"].empty());
  const Outcome diff = run({backtrack({"diff", "old", "new"}), {}, process.directory().path()});
  CHECK(contains(diff.out, "leaks not checked"));
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("blocks that are freed do not count, even through a pointer that was saved before") {
  Unprepared process({"step", "borrow", "return", "step", "borrow", "return-unseen", "step"});
  process.attach();
  CHECK(process.growth().empty());
  CHECK(process.growth().empty());
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("a library that is loaded later is followed from its constructor on") {
  Unprepared process({"step", "plugin", "step"});
  process.attach();
  const json site = record_of(process.growth(), "load_tables");
  CHECK(site["bytes"] == 300'000);
  CHECK(holder_of(site) == "kept_by_plugin");
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("after detaching it takes no request, and attaching again starts afresh") {
  Unprepared process({"step", "borrow", "step", "return", "lose", "thread", "step", "remember", "step"});
  process.detach();
  process.attach();
  process.attach();
  process.step();
  process.detach();
  process.detach();
  CHECK(is_error(run({backtrack({"snapshot", process.pid_word(), "-o", "/dev/null"})}), "`backtrack attach "));
  process.step();
  process.attach();
  check_growth_of_journal(process);
  CHECK(json::parse(run({backtrack({"report", "--json", "-", process.directory() / "new"})})
                        .out)["totals"]["reachable"]["bytes"] == 80'000);
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("it still answers after its first thread, under a filter of its own, and with its main thread gone") {
  for (const Words& words :
       {Words{"step", "thread", "step"}, Words{"step", "no-clone", "step"}, Words{"no-large-files", "step", "step"}}) {
    CAPTURE(words[1]);
    Unprepared process(words + Words{"remember", "step"});
    process.attach();
    process.step();
    check_growth_of_journal(process);
    process.expect_unharmed(SIGUSR1);
  }
  const Unprepared headless({"thread", "ready", "leave"});
  REQUIRE(eventually([&] { return !run::Status(headless.pid()).is_alive(); }));
  headless.attach();
  headless.snapshot("one");
  headless.detach();
}

TEST_CASE("a forked child is attached too, and a new program is not") {
  Unprepared process({"step", "remember", "fork", "step", "remember", "step", "exec", "step"});
  process.attach();
  process.step();
  process.turn_to(child_of(process.pid()));
  check_growth_of_journal(process);
  process.step();
  CHECK(run({backtrack({"snapshot", process.pid_word(), "-o", "/dev/null"})}).status == 1);
  process.attach();
  process.snapshot("anew");
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("new and delete are followed on each allocator, down to the smallest blocks") {
  for (const std::string preload : {"", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"}) {
    CAPTURE(preload);
    const Unprepared process({}, {"LD_PRELOAD=" + preload, "TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD=0"},
                             {programs + "objects"});
    process.attach();
    const json growth = process.growth();
    const json numbers = record_of(growth, "make_number()");
    CHECK(numbers["stack"]["frames"][0]["function"] == "make_number()");
    CHECK(numbers["allocator"] == "new");
    CHECK(numbers["blocks"] == 1000);
    CHECK(record_of(growth, "make_aligned()")["alignment"] == 64);
    CHECK(record_of(growth, "make_aligned()")["bytes"] == 19'200);
    process.detach();
    process.step();
  }
}

TEST_CASE("root attaches to another user's process, in namespaces where backtrack's files are hidden" *
          doctest::skip(::geteuid() != 0)) {
  const TempDir folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
  std::filesystem::copy(programs + "unprepared", folder / "unprepared");
  const std::string hide_and_run =
      R"(mount -t tmpfs none "$0" && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@")";
  Unprepared process({"thread", "step", "remember", "step"}, {},
                     {"unshare", "--mount", "--pid", "--net", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
                      hide_and_run, backtrack_path().parent_path().parent_path(), folder / "unprepared"});
  process.turn_to(child_of(process.pid()));
  process.attach();
  check_growth_of_journal(process);
  process.detach();
  process.expect_unharmed(SIGUSR1);
}

}  // namespace bt::test
