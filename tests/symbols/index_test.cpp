#include "symbols/index/index.hpp"

#include <dlfcn.h>

#include <numeric>

#include "apple.hpp"
#include "support/files.hpp"
#include "symbols/index/indexer.hpp"
#include "symbols/index/writer.hpp"

namespace bt::symbols::test {
namespace {

using index::Damaged;
using index::Index;

std::shared_ptr<const Index> index_of(const Path& file) {
  return Index::of_bytes(index::make_index(builds_in(file).at(0).module(), {}), "the index");
}

std::vector<Address> addresses_in(const Build& build, Address step = 1) {
  std::vector<Address> addresses{no_address, no_address - 1};
  for (Address address = build.extent.low; address <= build.extent.high; address += step) {
    addresses.push_back(address - build.origin());
  }
  return addresses;
}

void check_answers_as_the_file(const Path& file, LineRule rule = LineRule::llvm, Address step = 1) {
  CAPTURE(file);
  const auto made = index_of(file);
  const std::vector<Address> addresses = addresses_in(made->build(), step);
  const Answer answer =
      Resolver(file_source()).resolve({{file, made->build().id, made->build().format, rule}, addresses, addresses});
  CHECK(std::ranges::count(answer.code, InlineChain()) < std::ssize(addresses));
  CHECK((made->find_code(addresses, rule) == answer.code));
  CHECK((made->find_data(addresses) == answer.data));
  CHECK(made->warning() == answer.warning);
}

/// What tests/symbols/version-1.index holds.
std::string example_index() {
  index::Writer writer;
  const index::FileRef source = writer.add_file("/src/shop.cpp");
  const index::ScopeRef add = writer.add_scope({.name = writer.add_name({"_ZN4shop3addEi"}), .start = 0x1000});
  const index::ScopeRef weigh = writer.add_scope({writer.add_name({"", "shop::weigh", 6}), add, {source, 20, 3}});
  writer.add_row(SymbolKind::function, {{0x1000, 0x1004}, add, {source, 19, 1}, {source, 18, 1}});
  writer.add_row(SymbolKind::function, {{0x1004, 0x1040}, weigh, {source, 7, 5, 2}, {source, 7, 5, 2}});
  const index::Scope shelves{.name = writer.add_name({"_ZN4shop7shelvesE"}), .start = 0x4000, .size = 64};
  writer.add_row(SymbolKind::variable, {{0x4000, 0x4040}, writer.add_scope(shelves)});
  return writer.finish({"3f2a91c0", "/src/shop", Format::macho, "arm64", {0x10000, 0x18000}, Detail::lines}, "");
}

}  // namespace

TEST_CASE("an index answers as its file does, at every address") {
  for (const char* name : {"gcc-dwarf4",    "gcc-split5",  "gcc-O0", "gcc-types", "gcc-lto",       "clang-dwarf5",
                           "clang-lto",     "split-lost",  "zstd",   "zlib-lto",  "dwz",           "linked",
                           "symtab",        "mini",        "dynsym", "aliases",   "discarded-bfd", "discarded-gold",
                           "discarded-lld", "rust-legacy", "rust-v0"}) {
    check_answers_as_the_file(built(name));
  }
  for (const Path& file : {dsym_file("arm64"), dsym_file("x86_64"), apple("bare/My App")}) {
    check_answers_as_the_file(file, LineRule::llvm);
    check_answers_as_the_file(file, LineRule::atos);
  }
}

TEST_CASE("an index of the C library answers as its debug file does") {
  Dl_info libc;
  REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc) != 0);
  check_answers_as_the_file(libc.dli_fname, LineRule::llvm, 97);
}

TEST_CASE("the slices of an index together answer as it does") {
  constexpr Address bucket_size = 24;
  for (const Path& file : {built("gcc-dwarf5"), dsym_file()}) {
    const auto whole = index_of(file);
    const std::vector<std::uint64_t> buckets = whole->buckets(bucket_size);
    for (Address low = 0; low < whole->build().extent.high - whole->build().origin(); low += bucket_size) {
      std::vector<Address> addresses(bucket_size);
      std::iota(addresses.begin(), addresses.end(), low);
      const bool listed = std::ranges::binary_search(buckets, low / bucket_size);
      const auto slice = Index::of_bytes(whole->slice({low, listed ? low + bucket_size : low}), "a slice");
      REQUIRE((slice->find_code(addresses, LineRule::llvm) == whole->find_code(addresses, LineRule::llvm)));
      REQUIRE((slice->find_code(addresses, LineRule::atos) == whole->find_code(addresses, LineRule::atos)));
      REQUIRE((slice->find_data(addresses) == whole->find_data(addresses)));
      REQUIRE(slice->buckets(bucket_size).size() == (listed ? 1 : 0));
    }
  }
}

TEST_CASE("version 1 of the index is still written and read") {
  const Path path = bt::test::source_path("tests/symbols/version-1.index");
  CHECK((read_bytes(path) == example_index()));
  const auto stored = Index::open(path);
  CHECK(stored->build().id == "3f2a91c0");
  const auto chains = stored->find_code(std::vector<Address>{0x1003, 0x103f, 0x1040}, LineRule::atos);
  CHECK(chains[0].at(0).line == 18);
  CHECK((chains[1] == InlineChain{{"shop::weigh", "shop::weigh", "/src/shop.cpp", 7, 5, true, 2, 6},
                                  {"shop::add(int)", "_ZN4shop3addEi", "/src/shop.cpp", 20, 3, false, 0, 0, 0x1000}}));
  CHECK(chains[2].empty());
  CHECK((stored->find_data(std::vector<Address>{0x403f})[0] == Variable{"shop::shelves", 0x4000, 64}));
}

TEST_CASE("an index that is cut, or of another version, is refused") {
  std::string bytes = example_index();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(Index::of_bytes(bytes.substr(0, size), "x"), Damaged);
  }
  CHECK_THROWS_WITH(Index::of_bytes(bytes + '\0', "x"), "x is damaged: it is longer than it says");
  bytes[8] = 2;
  CHECK_THROWS_WITH(Index::of_bytes(bytes, "x"), "x is damaged: it has version 2, and not 1");
}

TEST_CASE("a changed bit anywhere in an index is noticed by any lookup that it would have changed") {
  index::Writer writer;
  std::vector<Address> addresses;
  for (std::uint32_t number = 0; number < 400; ++number) {
    const std::string name = "function_number_" + std::to_string(number);
    const index::Place place{writer.add_file("/src/" + name), number};
    const Address low = Address{number} * 16;
    writer.add_row(SymbolKind::function, {{low, low + 8}, writer.add_scope({writer.add_name({name})}), place, place});
    if (number % 150 == 0) addresses.push_back(low);
  }
  const std::string original = writer.finish({.id = "abcd"}, "");
  const auto expected = Index::of_bytes(original, "x")->find_code(addresses, LineRule::llvm);
  int unnoticed = 0;
  for (std::size_t at = 0; at < original.size(); at += at < 64 ? 1 : 7) {
    std::string bytes = original;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
    CHECK_THROWS_AS(Index::of_bytes(bytes, "x")->check(), Damaged);
    try {
      REQUIRE(
          (Index::of_bytes(bytes, "x")->find_code(std::span(addresses).first(1), LineRule::llvm)[0] == expected[0]));
      ++unnoticed;
    } catch (const Damaged&) {
      continue;
    }
  }
  CHECK_MESSAGE(unnoticed > 0, "a lookup should check only the pages that it reads");
}

TEST_CASE("a unit that is empty costs nothing, and one that cannot be read costs only itself") {
  for (const std::string compiler : {"gcc", "clang"}) {
    for (const std::string odd : {"-empty_units", "-unknown_unit"}) {
      const std::string build = compiler + odd;
      CAPTURE(build);
      const InlineChain chain = chain_at(build, "inlined");
      CHECK(chain.size() == 3);
      const auto made = Index::of_bytes(index::make_index({built(build)}, {}), "x");
      CHECK(made->find_code(std::vector{probe(build, "inlined")}, LineRule::llvm).at(0) == chain);
      CHECK(made->build().detail == (odd == "-empty_units" ? Detail::lines : Detail::some_lines));
      CHECK(mentions(made->warning(), "a unit has an invalid header") == (odd == "-unknown_unit"));
    }
  }
}

TEST_CASE("a file with corrupt DWARF is not indexed") {
  const bt::test::TempDir folder;
  std::string bytes = read_bytes(built("zlib"));
  const std::size_t first_stream = bytes.find("\x78\x9c");
  REQUIRE(first_stream != std::string::npos);
  bytes.replace(first_stream + 8, 200, 200, 'x');
  write_bytes(folder / "shop", bytes);
  CHECK_THROWS_AS(index::make_index({folder / "shop"}, {}), Error);
  const Index rest =
      Index(nullptr, bytes = index::make_index({folder / "shop"}, {}, index::IfBroken::keep_the_rest), "x");
  CHECK(mentions(rest.warning(), "broken"));
  CHECK(rest.build().detail < Detail::lines);
}

}  // namespace bt::symbols::test
