#include "symbols/swift.hpp"

#include "apple.hpp"
#include "symbols/index/index.hpp"
#include "symbols/index/indexer.hpp"
#include "symbols/index/writer.hpp"

namespace bt::symbols::test {
namespace {

constexpr const char* buy = "$s4Shop4CartC3buyyyF";

Query query_for_buy(const Path& file) {
  return {{file, apple_uuid(), Format::macho}, {apple_offset(std::string("_") + buy)}};
}

/// As the first release stored it, with DWARF's name by itself.
Location buy_in_old_index() {
  index::Writer writer;
  writer.add_row(SymbolKind::function, {{0, 4}, writer.add_scope({writer.add_name({buy, "buy"})})});
  const auto old = index::Index::of_bytes(writer.finish({.id = "abcd"}, ""), "old");
  return old->find_code(std::vector<Address>{0}, LineRule::llvm).at(0).at(0);
}

bool is_debians_library_installed() { return std::filesystem::exists("/usr/libexec/swift"); }

}  // namespace

TEST_CASE("Swift's manglings are told from C's names") {
  for (const char* name : {buy, "_$s4Shop3buyyyF", "$S4Shop3buyyyF", "_T04Shop3buyyyF", "_TFC4Shop4Cart3buyfT_T_"}) {
    CHECK_MESSAGE(is_swift(name), name);
  }
  for (const char* name : {"", "$", "main", "_T", "_TIFFFax3fillruns", "_Throw", "_TMC_END__", "_ZN4shop3addEi"}) {
    CHECK_FALSE_MESSAGE(is_swift(name), name);
  }
}

TEST_CASE("a Swift name that cannot be demangled is qualified by its scopes") {
  const Location location = Name{"$s!", "Shop::Cart::total.get"}.location();
  CHECK(location.function == "Shop.Cart.total.get");
  CHECK(location.swift_name == "total.get");
  CHECK(Name{"$s!"}.location().function == "$s!");
}

TEST_CASE("a file and its index name a Swift function alike, and the library's absence is mentioned once") {
  Resolver resolver(file_source());
  const Query query = query_for_buy(dsym_file());
  const Answer answer = resolver.resolve(query);
  const Location& location = answer.code.at(0).at(0);
  CHECK(location.swift_name == "buy");
  CHECK(buy_in_old_index().swift_name == "buy");
  CHECK(index::Index::of_bytes(index::make_index(query.module, {}), "x")->find_code(query.code, LineRule::llvm) ==
        answer.code);
  CHECK(answer.advice == (has_swift_demangler() ? "" : swift_advice));
  CHECK(resolver.resolve(query_for_buy(apple("bare/My App"))).advice == "");
  if (has_swift_demangler()) return;
  CHECK(location.function == "Shop.Cart.buy");
  CHECK(buy_in_old_index().function == "buy");
}

TEST_CASE("Swift's library demangles real names" * doctest::test_suite("swift_library")) {
  if (!is_debians_library_installed() && !has_swift_demangler()) {
    MESSAGE("Skipped: Swift's library is not installed");
    return;
  }
  struct Spellings {
    const char* mangled;
    std::string by_toolchain;
    std::string by_runtime;
  };
  const Spellings names[] = {
      {buy, "Cart.buy()", "Shop.Cart.buy() -> ()"},
      {"$s4Shop14ViewControllerC11viewDidLoadyyFTo", "@objc ViewController.viewDidLoad()",
       "@objc Shop.ViewController.viewDidLoad() -> ()"},
      {"$s4Shop4CartC5clearyyFZTf4d_n", "specialized static Cart.clear()",
       "function signature specialization <Arg[0] = Dead> of static Shop.Cart.clear() -> ()"},
      {"$s4Shop4CartC3buyyyFyycfU_", "closure #1 in Cart.buy()", "closure #1 () -> () in Shop.Cart.buy() -> ()"},
      {"$sSa6appendyyxnF", "Array.append(_:)", "Swift.Array.append(__owned A) -> ()"}};
  const bool is_toolchain = demangle_swift(buy) == names[0].by_toolchain;
  for (const auto& [mangled, by_toolchain, by_runtime] : names) {
    CHECK(demangle_swift(mangled).value_or("") == (is_toolchain ? by_toolchain : by_runtime));
  }
  CHECK_FALSE(demangle_swift("$s\1\xff\xff\xff\x7f"));

  const std::string expected = demangle_swift(buy).value_or("");
  CHECK(buy_in_old_index().function == expected);
  for (const Path& file : {dsym_file(), apple("bare/My App")}) {
    CHECK(Resolver(file_source()).resolve(query_for_buy(file)).code.at(0).at(0).function == expected);
  }
}

}  // namespace bt::symbols::test
