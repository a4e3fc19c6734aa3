#include <fmt/core.h>

#include "cli/words.hpp"
#include "symbols/apple.hpp"

namespace bt::test {

using namespace symbols::test;

namespace {

std::string in_call(std::uint64_t base, const std::string& architecture = "arm64") {
  return fmt::format("{:#x}", base + apple_offset("after_stop", architecture) - 1);
}

std::string atos(const Words& words, const std::string& input = {}) {
  const Outcome outcome = run({.arguments = backtrack(Words{"atos"} + words), .input = input});
  CHECK(outcome.err == "");
  return outcome.out;
}

}  // namespace

TEST_CASE("atos takes a load address, a slide or offsets, and a binary or its dSYM") {
  const std::string expected = "shop::add(int) (in My App) (" + apple_line("add") + ")\n";
  const std::string bundle = apple("arm64/My App.dSYM");
  CHECK(atos({"-o", bundle, in_call(0x1'0000'0000)}) == expected);
  CHECK(atos({"-o", dsym_file(), "-arch", "arm64", "-l", "0x104a00000", in_call(0x1'04a0'0000)}) == expected);
  CHECK(atos({"-o", bundle, "-l", "8000", in_call(0x8000)}) == expected);
  CHECK(atos({"-o", apple("arm64/My App"), "-s", "0x4000", in_call(0x1'0000'4000)}) == expected);
  CHECK(atos({"-offset", "-o", bundle, in_call(0)}) == expected);
}

TEST_CASE("atos shows inlined calls and full paths when asked") {
  CHECK(atos({"-i", "-fullPath", "--offset", "-arch", "x86_64", "-o", apple("fat/App.dSYM"), in_call(0, "x86_64")}) ==
        fmt::format("shop::weigh(int) (in App) ({})\nshop::add(int) (in App) ({})\n",
                    marked("../apple/app.cpp", "weigh"), marked("../apple/app.cpp", "add")));
}

TEST_CASE("atos gives an offset from a symbol table, echoes the rest, and reads a file or standard input") {
  const TempDir folder;
  const std::string input = fmt::format("\xef\xbb\xbf{:x} 0x10\r\n\r\nword", 0x1'0000'0004 + apple_offset("_main"));
  write_file(folder / "addresses", input);
  const std::string expected = "main (in My App) + 4\n0x10\nword\n";
  CHECK(atos({"-o", apple("bare/My App")}, input) == expected);
  CHECK(atos({"-o", apple("bare/My App"), "-f", folder / "addresses"}) == expected);
}

TEST_CASE("atos says what is wrong with its arguments") {
  const auto refuses = [](const Words& words, const char* cause) {
    return is_error(run({backtrack(Words{"atos"} + words)}), cause);
  };
  CHECK(refuses({"0x1"}, "-o FILE is missing"));
  CHECK(refuses({"-o", dsym_file(), "-l", "high"}, "-l takes an address in hex, not 'high'"));
  CHECK(refuses({"-o", dsym_file(), "-l", "1", "-s", "1"}, "only one of"));
  CHECK(refuses({"-o", dsym_file(), "-arch", "x86_64"}, "has no x86_64 code, only arm64"));
  CHECK(refuses({"-o", apple("fat/App")}, "several architectures (x86_64, arm64)"));
}

}  // namespace bt::test
