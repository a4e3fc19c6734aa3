#include <array>

#include "fixture.hpp"
#include "support/files.hpp"
#include "symbols/elf_file.hpp"

namespace bt::symbols::test {
namespace {

const auto shop_builds = std::to_array<std::string>(
    {"gcc-dwarf4", "gcc-dwarf5",  "gcc-dwarf64",  "gcc-split4",   "gcc-split5",   "gcc-O0",
     "gcc-types",  "gcc-lto",     "clang-dwarf4", "clang-dwarf5", "clang-split4", "clang-split5",
     "clang-O0",   "clang-types", "clang-lto",    "zlib",         "zlib-gnu",     "zlib-lto",
     "zstd",       "dwz",         "linked",       "no-id"});

}  // namespace

TEST_CASE("inlined calls come innermost first, each with its own line") {
  for (const std::string& build : shop_builds) {
    CAPTURE(build);
    const InlineChain chain = chain_at(build, "inlined");
    REQUIRE(chain.size() == 3);
    CHECK(chain[0].function == "shop::weigh(int)");
    CHECK(chain[1].function == "shop::Cart::check() const");
    CHECK(chain[2].function == "shop::Cart::add(int)");
    CHECK(place(chain[0]) == marked("shop.hpp", "weigh"));
    CHECK(place(chain[1]) == marked("shop.hpp", "check"));
    CHECK(place(chain[2]) == marked("shop.cpp", "add"));
    CHECK(chain[0].column == 3);
    CHECK(chain[0].linkage_name == "_ZN4shop5weighEi");
    CHECK((chain[0].inlined && chain[1].inlined && !chain[2].inlined));
    CHECK(chain_at(build, "template")[0].function == "shop::total<int>(int)");
  }
}

TEST_CASE("functions with no linkage name are qualified all the same") {
  for (const std::string& build : shop_builds) {
    CAPTURE(build);
    const bool has_linkage_names = build.starts_with("clang");
    const auto name_at = [&](const char* label) { return chain_at(build, label)[0].function; };
    if (has_linkage_names) {
      CHECK(name_at("static") == "shop::restock(int)");
      CHECK(name_at("anonymous") == "shop::(anonymous namespace)::Till::ring()");
      CHECK(name_at("lambda").starts_with("shop::visit(int)::"));
    } else {
      CHECK(name_at("static") == "shop::restock");
      CHECK(name_at("anonymous") == "shop::(anonymous namespace)::Till::ring");
      CHECK(name_at("lambda") == "shop::visit::{lambda}::operator()");
      CHECK(name_at("global-lambda") == "shop::(anonymous namespace)::{lambda}::operator()");
    }
    CHECK(chain_at(build, "static")[0].linkage_name == "_ZN4shopL7restockEi");
  }
}

TEST_CASE("Rust is named in both manglings") {
  const InlineChain legacy = chain_at("rust-legacy", "rust");
  REQUIRE(legacy.size() == 2);
  CHECK(legacy[0].function == "orchard::Tree::shake");
  CHECK(legacy[1].function == "orchard::Tree::harvest");
  CHECK(place(legacy[1]) == marked("orchard.rs", "harvest"));

  const InlineChain v0 = chain_at("rust-v0", "rust");
  REQUIRE(v0.size() == 2);
  CHECK(v0[0].function == "<orchard::Tree>::shake");
  CHECK(v0[0].linkage_name.starts_with("_R"));
  CHECK(place(v0[0]) == marked("orchard.rs", "shake"));
}

TEST_CASE("code that the linker discarded lends its name and lines to nothing") {
  for (const std::string build : {"discarded-bfd", "discarded-gold", "discarded-lld"}) {
    CAPTURE(build);
    CHECK(place(chain_at(build, "kept")[0]) == marked("discarded.c", "kept"));

    Query query{{built(build)}};
    for (Address address = 0; address < 16 << 10; ++address) query.code.push_back(address);
    int ghosts = 0;
    for (const InlineChain& chain : Resolver(file_source()).resolve(query).code) {
      ghosts += !chain.empty() && (chain[0].function == "unused" || chain[0].line == 999);
    }
    CHECK(ghosts == 0);
  }
}

TEST_CASE("null and wild addresses are unknown") {
  for (const Address address : {Address{0}, Address{1} << 40, ~Address{0}}) {
    const Lookup lookup = look_up({built("gcc-dwarf5")}, address);
    CHECK(lookup.chain.empty());
    CHECK(lookup.warning == "");
  }
}

TEST_CASE("without its .dwo file, a unit keeps its lines and its symbols") {
  const Lookup lookup = look_up({built("split-lost")}, probe("split-lost", "inlined"));
  REQUIRE(lookup.chain.size() == 1);
  CHECK(lookup.chain[0].function == "shop::Cart::add(int)");
  CHECK(place(lookup.chain[0]) == marked("shop.hpp", "weigh"));
  CHECK(mentions(lookup.warning, "split-lost.dwo is missing"));
}

TEST_CASE("a .dwo with a relative path is found from above the program, beside it, or in a debug directory") {
  for (const std::string build : {"gcc-relative4", "gcc-relative5", "clang-relative4", "clang-relative5"}) {
    CAPTURE(build);
    const auto has_inlined_calls = [&](const Path& program, const std::vector<std::string>& debug_dirs = {}) {
      const Lookup lookup = look_up({program}, probe(build, "inlined"), debug_dirs);
      CHECK(lookup.warning.empty() == (lookup.chain.size() == 3));
      return lookup.chain.size() == 3 && lookup.chain[0].function == "shop::weigh(int)" &&
             place(lookup.chain[2]) == place(chain_at("gcc-dwarf5", "inlined")[2]);
    };
    CHECK(has_inlined_calls(built("moved/bin/" + build)));

    const bt::test::TempDir elsewhere;
    std::filesystem::copy(built("moved/bin/" + build), elsewhere / "shop");
    CHECK_FALSE(has_inlined_calls(elsewhere / "shop"));
    CHECK(has_inlined_calls(elsewhere / "shop", {built("moved")}));
    write_bytes(elsewhere / (build + ".dwo"), read_bytes(built("gcc-split5.dwo")));
    CHECK_FALSE(has_inlined_calls(elsewhere / "shop"));
    write_bytes(elsewhere / (build + ".dwo"), read_bytes(built("moved/objects/" + build + ".dwo")));
    CHECK(has_inlined_calls(elsewhere / "shop"));
  }
}

}  // namespace bt::symbols::test
