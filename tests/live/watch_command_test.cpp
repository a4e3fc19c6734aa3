#include <csignal>
#include <regex>

#include "live/served.hpp"
#include "support/terminal.hpp"

namespace bt::test {

TEST_CASE("watch prints plain lines to a pipe, and ends with the process") {
  const Served served({keeper, "ballast", "trickle"});
  Child watch({backtrack({"watch", "--interval", "0.05", served.pid_word()})});
  REQUIRE_MESSAGE(eventually([&] { return contains(watch.out(), "make_entry"); }), watch.err());
  ::kill(served.printed_pid(), SIGKILL);

  const Outcome outcome = watch.wait();
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "ended"));
  CHECK_FALSE(contains(outcome.out, "\x1b"));
  const std::size_t start = outcome.out.find("\tgrowth\t");
  const std::string fastest = outcome.out.substr(start, outcome.out.find('\n', start) - start);
  CHECK(contains(fastest, "\tmake_page keeper.c:"));
  CHECK(fastest.ends_with("\tthe global cache"));
  CHECK_FALSE(contains(outcome.out, "ballast"));
}

TEST_CASE("watch redraws a table in a terminal") {
  const Served served({keeper, "trickle"});
  Terminal terminal;
  Child watch({.arguments = backtrack({"watch", "--interval", "0.05", served.pid_word()}),
               .environment = {"TERM=xterm"},
               .terminal = terminal.path()});
  for (const char* text :
       {"Resident: ", "Waiting for a second snapshot", "\x1b[6F\x1b[J", "HELD BY", "make_page", "the global cache"}) {
    terminal.expect(text);
  }
  terminal.type("\x03");
  CHECK(watch.wait().signal == SIGINT);
}

TEST_CASE("watch stops at --count, and checks its options") {
  const Served served({keeper, "grow", "wait"});
  const Outcome outcome = run({backtrack({"watch", "--interval", "0.01", "--count", "3", served.pid_word()})});
  CHECK(outcome.status == 0);
  const std::regex heap_line("\theap\t");
  CHECK(std::distance(std::sregex_iterator(outcome.out.begin(), outcome.out.end(), heap_line), {}) == 3);
  CHECK(contains(outcome.out, "\tresident\t"));
  for (const char* word : {"0", "nan", "2s"}) {
    CHECK(is_error(run({backtrack({"watch", "--interval", word, served.pid_word()})}), "--interval takes seconds"));
  }
  CHECK(is_error(run({backtrack({"watch", "2147483647"})}), "there is no process"));
}

}  // namespace bt::test
