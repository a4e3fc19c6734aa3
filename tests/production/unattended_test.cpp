#include "production/unprepared.hpp"
#include "support/terminal.hpp"

namespace bt::test {
namespace {

Words names_in(const std::filesystem::path& folder) {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

run::Presence presence_in(const Unprepared& process) { return run::LiveProcess::find(process.pid()).presence(); }

}  // namespace

TEST_CASE("watch attaches when it is told to, and detaches however it ends") {
  const Unprepared process({"step", "remember", "step"});
  CHECK(is_error(run({backtrack({"watch", process.pid_word()})}), "--attach"));
  succeed({"watch", "--attach", "--count", "1", process.pid_word()});
  CHECK(presence_in(process) == run::Presence::none);

  Child watch({backtrack({"watch", "--attach", "--interval", "0.05", process.pid_word()})});
  REQUIRE(eventually([&] { return contains(watch.out(), "heap"); }));
  process.step();
  CHECK(eventually([&] { return contains(watch.out(), "\t80000\t1000\tremember unprepared.c"); }));
  ::kill(watch.pid(), SIGTERM);
  CHECK(watch.wait().status == 0);
  CHECK(presence_in(process) == run::Presence::none);

  process.attach();
  succeed({"watch", "--attach", "--count", "1", process.pid_word()});
  CHECK(presence_in(process) == run::Presence::attached);
}

TEST_CASE("on a terminal, watch offers to attach") {
  const Unprepared process({"step"});
  for (const bool agrees : {false, true}) {
    Terminal terminal;
    Child watch({.arguments = backtrack({"watch", process.pid_word()}),
                 .environment = {"TERM=xterm"},
                 .terminal = terminal.path()});
    terminal.expect("Attach to it until this ends? [y/N]");
    terminal.type(agrees ? "y\n" : "\n");
    terminal.expect(agrees ? "allocated since attaching" : "--attach");
    if (agrees) terminal.type("\x03");
    CHECK(watch.wait().status == (agrees ? 0 : 1));
    CHECK(presence_in(process) == run::Presence::none);
  }
}

TEST_CASE("watch keeps so many snapshots: each process's first and last, and then the newest") {
  const TempDir folder;
  write_file(folder / "mine.snapshot", "");
  const auto watch = [&](const Served& served, const std::string& count) {
    succeed({"watch", "--interval", "0.01", "--count", count, "--snapshot-dir", folder.path(), "--keep", "5",
             served.pid_word()});
    return names_in(folder.path());
  };
  const Served killed({programs + "sampled", "wait"});
  const Words before = watch(killed, "4");
  REQUIRE(before.size() == 5);
  const Served restarted({programs + "sampled", "wait"});
  const Words early = watch(restarted, "1");
  const Words after = watch(restarted, "8");
  REQUIRE(after.size() == 6);
  CHECK(Words(after.begin(), after.begin() + 4) == Words{"mine.snapshot", before[1], before[4], early.back()});
  CHECK(diff_json(folder, {after[3], after[5]})["growth"].empty());

  CHECK(is_error(run({backtrack({"watch", "--keep", "5", killed.pid_word()})}), "--keep needs --snapshot-dir"));
  CHECK(is_error(run({backtrack({"watch", "--snapshot-dir", "/proc/none", killed.pid_word()})}), "/proc/none"));
}

TEST_CASE("watch takes a snapshot as soon as resident memory passes the limit, which outlasts a kill") {
  const Unprepared process({"step", "swell", "step"});
  const std::filesystem::path folder = process.directory() / "evidence";
  Child watch({backtrack({"watch", "--attach", "--interval", "3600", "--when-resident", "40M", "--snapshot-dir", folder,
                          process.pid_word()})});
  REQUIRE(eventually([&] { return contains(watch.out(), "heap"); }));
  CHECK(names_in(folder).size() == 1);
  process.step();
  REQUIRE(eventually([&] { return contains(watch.out(), "growth"); }));
  ::kill(process.pid(), SIGKILL);
  watch.wait();

  const Words names = names_in(folder);
  CHECK(names.back().ends_with("-over.snapshot"));
  CHECK(diff_json(process.directory(), {folder / names.front(), folder / names.back()})["growth"][0]["bytes"] ==
        64 << 20);
}

}  // namespace bt::test
