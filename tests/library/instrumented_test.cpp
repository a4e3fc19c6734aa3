#include <doctest/doctest.h>

#include <map>
#include <sstream>

#include "library/programs.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

/// The program's output, with each address replaced by the name of its frame's function.
std::string named_scenes(const std::string& program) {
  const Outcome outcome = run({.arguments = {program}});
  REQUIRE(outcome.status == 0);
  std::map<unsigned long, std::string> functions;
  std::istringstream symbols(run({.arguments = {"nm", "--defined-only", program}}).out);
  unsigned long address = 0;
  for (std::string type, name; symbols >> std::hex >> address >> type >> name;) {
    functions[address] = name.substr(0, name.find('.'));
  }

  std::string text = outcome.out;
  for (std::size_t at = 0; (at = text.find("0x", at)) != std::string::npos;) {
    std::size_t length = 0;
    address = std::stoul(text.substr(at), &length, 16);
    text.replace(at, length, std::prev(functions.upper_bound(address))->second);
  }
  return text;
}

}  // namespace

TEST_CASE("the shadow stack is right with no unwind tables, and after longjmp and exceptions") {
  std::string expected =
      "no tables: look bare_inner bare_outer main\n"
      "inlined: look small with_inlined_and_alloca main\n"
      "inlined: look small with_inlined_and_alloca main\n";
  for (const std::string between : {"", "small ", "large ", "with_stack_arguments ", "compare "}) {
    for (const char* scene : {"longjmp", "exception"})
      expected += scene + (": look " + between) + "after_leaving main\n";
  }
  expected +=
      "many: look small after_leaving main\n"
      "recursion: look large recurse recurse recurse main\n"
      "signal: look handler interrupted main\n"
      "signal stack: look interrupted main\n"
      "thread: look small in_thread\n";
  for (const std::string build : builds) {
    INFO(build);
    CHECK(named_scenes(library_program("built/instrumented-" + build)) == expected);
  }
}

}  // namespace bt::test
