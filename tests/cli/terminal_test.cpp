#include "support/terminal.hpp"

#include <doctest/doctest.h>

#include <csignal>

#include "cli/checked_run.hpp"

namespace bt::test {
namespace {

constexpr std::string_view ctrl_c = "\x03";
constexpr std::string_view ctrl_z = "\x1a";

/// An interactive bash at its prompt, in which $B is backtrack and $A the actor.
struct Shell : Terminal {
  Child bash{{.arguments = {"bash", "--norc", "--noediting", "-i"},
              .environment = {"PS1=outer> ", "HISTFILE=", "LC_ALL=C", "B=" + backtrack_path().string(), "A=" + actor},
              .terminal = path()}};

  Shell() { expect("outer> "); }

  void answer(std::string_view keys, std::string_view reply) {
    type(keys);
    expect(reply);
  }
};

}  // namespace

TEST_CASE("Ctrl-C reaches the command once, also in a group of its own") {
  for (const char* first_step : {"pid", "own-group"}) {
    Terminal terminal;
    Child child({.arguments = backtrack({"run", actor, first_step, "echo-signals"}), .terminal = terminal.path()});
    terminal.expect("ready");
    terminal.type(ctrl_c);
    terminal.expect("[2]");
    ::kill(child.pid(), SIGTERM);
    terminal.expect("done");
    CHECK(terminal.shown().find("[2]") == terminal.shown().rfind("[2]"));
    CHECK(child.wait().status == 0);
  }
}

TEST_CASE("a hang-up reaches the command when run leads the session") {
  Terminal terminal;
  Child child({.arguments = backtrack({"run", actor, "pid", "pause"}), .terminal = terminal.path()});
  terminal.expect("pid");
  terminal.hang_up();
  CHECK(child.wait().status == 128 + SIGHUP);
}

TEST_CASE("the report is in colour on a terminal, unless NO_COLOR is set") {
  for (const std::string setting : {"NO_COLOR", "NO_COLOR=1"}) {
    Terminal terminal;
    Child child(
        {.arguments = backtrack({"run", actor, "leak"}), .environment = {setting}, .terminal = terminal.path()});
    terminal.expect("lose_block");
    CHECK(contains(terminal.shown(), "\x1b[") == (setting == "NO_COLOR"));
    child.wait();
  }
}

TEST_CASE_FIXTURE(Shell, "Ctrl-C gives a report, and ends a script's loop") {
  answer("bash -c 'while :; do $B run $A leak pid pause; done'\n", "\npid ");
  answer(ctrl_c, "lose_block");
  expect("outer> ");
  answer("exit $?\n", "exit");
  CHECK(bash.wait().status == 130);
}

TEST_CASE_FIXTURE(Shell, "Ctrl-Z stops the job, bg stops it again at its read, and fg continues it") {
  answer("set -b; $B run $A pid echo-line leak\n", "\npid ");
  answer(ctrl_z, "Stopped");
  answer("bg\n", "Stopped");
  answer("fg\n", "echo-line leak\r\n");
  answer("x\n", "read x");
  expect("lose_block");
  answer("exit $?\n", "exit");
  CHECK(bash.wait().status == 23);
}

TEST_CASE_FIXTURE(Shell, "an interactive bash has job control, and can suspend itself") {
  answer("PS1=in\\ner: $B run bash --norc --noediting -i\n", "inner:");
  answer("$A leak pid echo-line pause\n", "\npid ");
  answer(ctrl_z, "Stopped");
  answer("fg\n", "echo-line pause\r\n");
  answer("x\n", "read x");
  answer(ctrl_c, "inner:");
  answer("suspend\n", "outer> ");
  answer("fg\n", "inner:");
  answer("exit 0\n", "lose_block");
  answer("exit $?\n", "exit");
  CHECK(bash.wait().status == 23);
}

}  // namespace bt::test
