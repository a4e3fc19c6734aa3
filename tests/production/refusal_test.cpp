#include "attach/refusal.hpp"

#include <unistd.h>

#include "production/unprepared.hpp"
#include "run/processes.hpp"

namespace bt::test {
namespace {

void check_refusal(const Unprepared& process, std::string_view cause, std::string_view remedy, const Words& as = {},
                   const Words& attach = backtrack({"attach"})) {
  const Outcome outcome = run({as + attach + Words{process.pid_word()}});
  CHECK(outcome.status == 1);
  CHECK_MESSAGE(is_error(outcome, "cannot attach to process " + process.pid_word()), outcome.err);
  CHECK_MESSAGE(contains(outcome.err, cause), outcome.err);
  CHECK_MESSAGE(contains(outcome.err, remedy), outcome.err);
}

}  // namespace

TEST_CASE("a static program, another C library and a malloc of the program's own are refused") {
  const TempDir directory;
  write_file(directory / "idle.c", "#include <unistd.h>\nint main(void) { write(1, \"\\n\", 1); pause(); }\n");
  write_file(directory / "own.c",
             "void* __libc_malloc(unsigned long);\nvoid* malloc(unsigned long n) { return __libc_malloc(n); }\n");
  const auto check = [&](const Words& compiler, std::string_view cause, std::string_view remedy) {
    REQUIRE(run({compiler + Words{"idle.c", "-o", "idle"}, {}, directory.path()}).status == 0);
    check_refusal(Unprepared({}, {}, {directory / "idle"}), cause, remedy);
  };
  check({"gcc", "-static"}, "static program", "Link it dynamically");
  check({"gcc", "-static-pie"}, "static program", "Link it dynamically");
  check({"musl-gcc"}, "another C library, such as musl", "glibc");
  check({"gcc", "own.c"}, "a malloc of its own", "system's malloc");
}

TEST_CASE("a process that has a tracer, is stopped or has no descriptor left is refused") {
  const Unprepared process({"ready", "wait-in", "usleep"});
  {
    const Child tracer({{"strace", "-o", "/dev/null", "-p", process.pid_word()}});
    REQUIRE(eventually([&] { return run::Status(process.pid()).number("TracerPid") != 0; }));
    check_refusal(process, "tracer already, process " + std::to_string(tracer.pid()) + " (strace)", "End that one");
  }
  ::kill(process.pid(), SIGSTOP);
  REQUIRE(eventually([&] { return run::Status(process.pid())["State"].starts_with('T'); }));
  check_refusal(process, "stopped", "Continue it");

  Unprepared full({"no-files", "step"});
  check_refusal(full, "Too many open files", "limit");
  full.expect_unharmed(SIGUSR1);
}

TEST_CASE("a process that stays in a signal handler is left alone, and its timers go on") {
  Unprepared process({"handler"});
  check_refusal(process, "a signal handler", "Try again");
  process.expect_unharmed();
}

TEST_CASE("--timeout says how long it tries") {
  Unprepared process({"handler"});
  CHECK(contains(run({backtrack({"attach", "--timeout", "2", process.pid_word()})}).err, "for 2 seconds, "));
  const Outcome refused = run({backtrack({"detach", "--timeout", "0", process.pid_word()})});
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, "from 1 to 3600"));
  process.expect_unharmed();
}

TEST_CASE("a seccomp filter that would kill the process is refused") {
  Unprepared process({"no-memfd", "step"});
  check_refusal(process, "seccomp filter", "backtrack run");
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("one that lets the needed calls through is obeyed in the others" *
          doctest::skip(::geteuid() != 0 || run::Status(::getpid()).number("Seccomp") != 0)) {
  Unprepared process({"no-madvise", "thread", "step", "remember", "step"});
  process.attach();
  CHECK(record_of(process.growth(), "remember")["blocks"] == 1000);
  process.detach();
  process.expect_unharmed(SIGUSR1);
}

TEST_CASE("another user's process is refused" * doctest::skip(::geteuid() != 0)) {
  const TempDir folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
  std::filesystem::copy(backtrack_path(), folder / "backtrack");
  check_refusal(Unprepared({"step"}), "another user's", "as root",
                {"setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"},
                {folder / "backtrack", "attach"});
}

TEST_CASE("a denial by Yama is told from the others") {
  const auto explained = [](const attach::Standing& standing) { return std::string(explain_denial(standing).what()); };
  CHECK(contains(explained({.is_ours = true, .ptrace_scope = 1}), "ptrace_scope is 1. Attach as root, or"));
  CHECK(contains(explained({.are_we_root = true, .ptrace_scope = 3}), "ptrace_scope is 3"));
  CHECK(contains(explained({.are_we_root = true, .ptrace_scope = 1}), "CAP_SYS_PTRACE"));
  CHECK(contains(explained({.ptrace_scope = 1}), "another user's"));
  CHECK(contains(explained({.is_ours = true}), "undumpable"));
}

TEST_CASE("a process that was started with backtrack needs no attaching, and cannot be detached from") {
  const Served served({programs + "sampled", "wait"});
  succeed({"attach", served.pid_word()});
  CHECK_FALSE(served.ask().process.unchecked);
  CHECK(is_error(run({backtrack({"detach", served.pid_word()})}), "was started with backtrack"));
}

}  // namespace bt::test
