#include "support/files.hpp"
#include "support/property.hpp"
#include "symbolize/rewrite.hpp"

namespace bt::symbolize {
namespace {

std::string reference(const Path& path, const std::string& label = "static", const std::string& build = "gcc-dwarf5") {
  return fmt::format("({}+{:#x}) (BuildId: {})", path.native(), probe("gcc-dwarf5", label), build_id_of(built(build)));
}

std::string named(const symbols::Location& location) {
  return fmt::format("in {} {}:{}:{}", location.function, location.file, location.line, location.column);
}

}  // namespace

TEST_CASE("a raw frame is named after any prefix, and the rest stays") {
  const std::string frame = reference(built("gcc-dwarf5"));
  const std::string name = named(chain_at("gcc-dwarf5", "static")[0]);
  for (const std::string head : {"#3 ", "    #12 0x55d1c0de ", "\xef\xbb\xbf#0 ", "#8 1.2 (job) [\xff] #3 "}) {
    for (const std::string tail : {"", "\n", "\r\n", " \x1b[0m\n"}) {
      CHECK(rewrite(fmt::format("before\n\n{}{}{}", head, frame, tail)).text ==
            fmt::format("before\n\n{}{}{}", head, name, tail));
    }
  }
}

TEST_CASE("each inlined call gets a line") {
  const symbols::InlineChain chain = chain_at("gcc-dwarf5", "inlined");
  CHECK(rewrite("log: #1 " + reference(built("gcc-dwarf5"), "inlined") + "\r\n").text ==
        fmt::format("log: #1 {} (inlined)\r\nlog: #1 {} (inlined)\r\nlog: #1 {}\r\n", named(chain.at(0)),
                    named(chain.at(1)), named(chain.at(2))));
}

TEST_CASE("a path may hold spaces and parentheses, and the build id may be absent") {
  const test::TempDir folder;
  const Path path = folder / "my app (c++0x)/shop #2 a+0xb";
  write_bytes(path, read_bytes(built("gcc-dwarf5")));
  const std::string expected = "#0 " + named(chain_at("gcc-dwarf5", "static")[0]);
  CHECK(rewrite("#0 " + reference(path)).text == expected);
  CHECK(rewrite(fmt::format("#0 ({}+{:#x})", path.native(), probe("gcc-dwarf5", "static"))).text == expected);
}

TEST_CASE("the sanitizers' other forms are read") {
  const std::string frame = reference(built("gcc-dwarf5"));
  const symbols::Location location = chain_at("gcc-dwarf5", "static")[0];
  CHECK(rewrite("#0 0x1 in f(void (*)()) " + frame).text == "#0 0x1 " + named(location));
  CHECK(rewrite("#0 0x1  " + frame).text == "#0 0x1 " + named(location));
  CHECK(rewrite("#0 <null> <null> " + frame).text == "#0 " + named(location));
  CHECK(rewrite("SUMMARY: AddressSanitizer: SEGV " + frame).text ==
        fmt::format("SUMMARY: AddressSanitizer: SEGV {}:{}:{} in {}", location.file, location.line, location.column,
                    location.function));
}

TEST_CASE("with only a symbol, the frame keeps its module and offset") {
  const std::string frame = reference(built("symtab"));
  CHECK(rewrite("#0 " + frame).text == "#0 in shop::restock(int) " + frame);
}

TEST_CASE("a frame of another build is left, and its module is named once") {
  const std::string text = fmt::format("#0 {0}\n#1 {0}\n", reference(built("gcc-dwarf5"), "static", "clang-O0"));
  const Rewritten result = rewrite(text);
  CHECK(result.text == text);
  REQUIRE(result.warnings.size() == 1);
  CHECK(result.warnings[0].starts_with("no symbols for gcc-dwarf5 <" + build_id_of(built("clang-O0")) + ">: "));
}

TEST_CASE("a module that is there, but stripped, is named too") {
  CHECK(rewrite("#0 " + reference(built("stripped"))).warnings ==
        Warnings{"no symbols for some frames in stripped <" + build_id_of(built("stripped")) + ">"});
}

TEST_CASE("what only resembles a frame is left") {
  const std::string frame = reference(built("gcc-dwarf5"));
  for (const std::string& text :
       {"see " + frame, "#0 main shop.cpp:3 " + frame, std::string("#0 ./a.out(main+0x12) [0x1]"),
        "#0 " + frame.substr(0, frame.size() - 3), std::string("#0 (+0x1)")}) {
    const Rewritten result = rewrite(text);
    CHECK(result.text == text);
    REQUIRE(result.warnings.size() == 1);
    CHECK(mentions(result.warnings[0], "nothing was named"));
  }
}

TEST_CASE("any text without frames comes back byte for byte") {
  test::check_property([] {
    const auto word = rc::gen::element<std::string>("#1 ", "(", ")", "+0x1", " + 4", "0 App ", "0x10 ", "\r", "\n", "{",
                                                    "}", "[", "\"", "{\"bug_type\":1}\n", std::string(1, '\0'), "\xff");
    std::string text;
    for (const std::string& part : *rc::gen::container<std::vector<std::string>>(word)) text += part;
    RC_ASSERT(rewrite(text).text == text);
  });
}

}  // namespace bt::symbolize
