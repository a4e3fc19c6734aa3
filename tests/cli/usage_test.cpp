#include <doctest/doctest.h>
#include <regex>

#include "cli/words.hpp"
#include "options/table.hpp"

namespace bt::test {
namespace {

void check_refused(const Words& arguments, int status, const std::string& cause, const Words& environment = {}) {
  const Outcome outcome = run({backtrack(arguments), environment});
  INFO(outcome.err);
  CHECK_MESSAGE(is_error(outcome, cause), cause);
  CHECK(outcome.status == status);
}

}  // namespace

/// Newer versions of CLI11 break long lines.
std::string unwrapped(const std::string& help) { return std::regex_replace(help, std::regex(R"(\s+)"), " "); }

TEST_CASE("help lists the commands, and each command's options") {
  CHECK(contains(run({backtrack({"--help"})}).out, "\n  report "));
  CHECK(run({backtrack({"--version"})}).out.starts_with("backtrack 0."));
  const Outcome for_run = run({backtrack({"run", "--help"})});
  const Outcome for_report = run({backtrack({"report", "-h"})});
  CHECK(for_run.status == 0);
  CHECK_FALSE(contains(for_report.out, "--for-process"));
  for (const options::Option& option : options::table) {
    CHECK(contains(unwrapped(for_run.out), option.help));
    CHECK(contains(unwrapped(for_report.out), option.help) == (option.scope == options::Scope::report));
  }
}

TEST_CASE("wrong usage is one line and status 2") {
  check_refused({}, 2, "a command is missing");
  check_refused({"rnu", "true"}, 2, "unknown command 'rnu'");
  check_refused({"--bogus"}, 2, "unknown option '--bogus'");
  check_refused({"report"}, 2, "a snapshot or a directory of snapshots is missing");
  check_refused({"report", "--depth", "3", "x"}, 2, "unknown option '--depth'");
  check_refused({"report", "x", "--json"}, 2, "--json");
  check_refused({"report", "--allow-unchecked", "static,sloth", "x"}, 2, "or all, not 'sloth'");
  check_refused({"\x1b[2J\n"}, 2, "\\x1b[2J");
}

TEST_CASE("run refuses with status 125, before the program starts") {
  check_refused({"run"}, 125, "the command to run is missing");
  check_refused({"run", "--"}, 125, "the command to run is missing");
  check_refused({"run", "--bogus=1", "echo"}, 125, "unknown option '--bogus'");
  check_refused({"run", "--depth", "0", "echo"}, 125, "--depth takes a number from 1 to 256, not '0'");
  check_refused({"--depth=x", "run", "echo"}, 125, "--depth takes a number");
  check_refused({"run", "--full=no", "echo"}, 125, "full");
  check_refused({"run", "--json=", "--full", "echo"}, 125, "--json needs a FILE");
  check_refused({"run", "echo"}, 125, "BACKTRACK_OPTIONS: unknown option '--x'", {"BACKTRACK_OPTIONS=--x"});
  check_refused({"run", "--json", "/no/such/r.json", "echo"}, 125, "cannot write /no/such/r.json: No such file");
  check_refused({"run", "--log-file", "/no/such/%p.log", "echo"}, 125, "cannot write /no/such/%p.log");
  check_refused({"run", "--json", "/", "echo"}, 125, "Is a directory");
  check_refused({"run", "--json", "/dev/fd/9", "echo"}, 125, "Bad file descriptor");
  check_refused({"run", "--snapshot-dir", "/dev/null/x", "echo"}, 125, "cannot make the directory /dev/null/x");
}

}  // namespace bt::test
