#include <fmt/core.h>

#include "cli/words.hpp"
#include "symbols/apple.hpp"

namespace bt::test {

using namespace symbols::test;

namespace {

Words probes_of(const std::string& fixture, const Words& labels) {
  Words addresses;
  for (const std::string& label : labels) addresses.push_back(fmt::format("{:#x}", probe(fixture, label)));
  return addresses;
}

}  // namespace

TEST_CASE("addr2line prints what binutils prints, from the file and from its index") {
  const TempDir store;
  for (const bool indexed : {false, true}) {
    for (const std::string fixture : {"gcc-dwarf4", "symtab"}) {
      if (indexed) REQUIRE(run({backtrack({"symbols", "add", "--store", store.path(), built(fixture)})}).status == 0);
      for (const char* flags : {"-se", "-fse", "-afise", "-Cfipse", "-apse", "-iCse"}) {
        const Words words = Words{flags, built(fixture), "0", "zz"} + probes_of(fixture, {"inlined", "template"});
        CAPTURE(fixture + flags);
        CHECK(run({backtrack(Words{"addr2line", "--store", store.path()} + words)}).out ==
              run({Words{"addr2line"} + words}).out);
      }
    }
  }
}

TEST_CASE("addr2line agrees with llvm-addr2line on every instruction of a dSYM") {
  std::string addresses;
  for (auto offset = apple_offset("_stop"); offset <= apple_offset("__ZL7restockv"); offset += 4) {
    addresses += fmt::format("{:#x}\n", 0x1'0000'0000 + offset);
  }
  std::string ours =
      run({.arguments = backtrack({"addr2line", "-ie", apple("arm64/My App.dSYM")}), .input = addresses}).out;
  std::ranges::replace(ours, '?', '0');
  CHECK(ours == run({.arguments = {"llvm-addr2line", "-i", "-e", dsym_file()}, .input = addresses}).out);
  CHECK(contains(ours, apple_line("weigh")));
}

TEST_CASE("through a link named addr2line, each line on a pipe is answered before the next is sent") {
  const TempDir folder;
  std::filesystem::create_symlink(backtrack_path(), folder / "addr2line");
  const char* script = R"(coproc ./addr2line -fCse "$1"
    for line in "$2" , "$2"$'\r'; do
      echo "$line" >&"${COPROC[1]}"
      read -r name <&"${COPROC[0]}"; read -r place <&"${COPROC[0]}"; echo "$name"
    done)";
  const Outcome outcome =
      run({.arguments = Words{"bash", "-c", script, "-", built("linked")} + probes_of("linked", {"inlined"}),
           .directory = folder.path()});
  CHECK(outcome.out == "shop::weigh(int)\n??\nshop::weigh(int)\n");
}

TEST_CASE("addr2line refuses a file that it cannot read") {
  const TempDir folder;
  write_file(folder / "cut", read_file(built("zlib")).substr(0, 5000));
  write_file(folder / "text", "hello");
  for (const auto& [path, cause] : {std::pair{folder / "cut", "cut short"},
                                    {folder / "text", "not an ELF or Mach-O file"},
                                    {folder / "none", "No such file"},
                                    {folder.path(), "is a directory"},
                                    {apple("fat/App"), "choose one with --arch"}}) {
    const Outcome outcome = run({backtrack({"addr2line", "-e", path, "0"})});
    CHECK_MESSAGE(is_error(outcome, cause), outcome.err);
    CHECK(outcome.status == 1);
  }
}

}  // namespace bt::test
