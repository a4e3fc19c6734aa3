#include <dlfcn.h>

#include "fixture.hpp"
#include "symbols/demangle.hpp"

namespace bt::symbols::test {

TEST_CASE("a symbol table alone gives the outermost function") {
  for (const std::string build : {"symtab", "dynsym", "mini"}) {
    CAPTURE(build);
    const Address into_function = probe("gcc-dwarf5", "inlined") - chain_at("gcc-dwarf5", "inlined").back().start;
    const InlineChain expected{{.function = "shop::Cart::add(int)",
                                .linkage_name = "_ZN4shop4Cart3addEi",
                                .start = probe(build, "inlined") - into_function}};
    CHECK(chain_at(build, "inlined") == expected);
  }
  CHECK(chain_at("symtab", "static")[0].function == "shop::restock(int)");
  CHECK(chain_at("mini", "static")[0].function == "shop::restock(int)");
}

TEST_CASE("an address outside every symbol is unknown, never the nearest") {
  CHECK(look_up({built("dynsym")}, probe("dynsym", "static")).chain.empty());
  const Address start = probe("aliases", "aliased");
  CHECK(look_up({built("aliases")}, start + 15).chain.size() == 1);
  CHECK(look_up({built("aliases")}, start + 16).chain.empty());
}

TEST_CASE("among aliases, the public name wins") { CHECK(chain_at("aliases", "aliased")[0].function == "copy_text"); }

TEST_CASE("libc's functions go by the names that programs call") {
  void* libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  for (const std::string name : {"strdup", "fopen", "free", "opendir", "getpwnam", "innetgr"}) {
    CAPTURE(name);
    const void* function = dlsym(libc, name.c_str());
    Dl_info library{};
    REQUIRE(dladdr(function, &library) != 0);
    const Address address = reinterpret_cast<Address>(function) - reinterpret_cast<Address>(library.dli_fbase);
    const InlineChain chain = look_up({library.dli_fname}, address).chain;
    REQUIRE(!chain.empty());
    CHECK(chain.back().function == name);
    CHECK(chain.back().linkage_name == name);
    CHECK_MESSAGE(chain.back().line != 0, "libc6-dbg must be installed");
  }
  dlclose(libc);
}

TEST_CASE("a variable is named from any address inside it") {
  for (const std::string build : {"gcc-dwarf5", "gcc-lto", "linked", "dynsym"}) {
    CAPTURE(build);
    const Address inside = probe(build, "variable");
    const Answer answer =
        Resolver(file_source())
            .resolve({.module = {built(build)}, .data = {inside, inside + 40, probe(build, "inlined")}});
    CHECK(answer.data[0] == Variable{"shop::shelves", inside - 24, 64});
    CHECK(answer.data[1] != answer.data[0]);
    CHECK(!answer.data[2]);
  }
}

TEST_CASE("demangling drops what the compiler added, and nothing else") {
  const auto function = [](const char* name) { return demangle(name, SymbolKind::function).value_or("none"); };
  CHECK(function("_Z4growi.isra.0.cold") == "grow(int)");
  CHECK(function("_Z3runI1FIFvvEEEiT_") == "run<F<void ()> >(F<void ()>)");
  CHECK(function("_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42") == "core::ptr::drop_in_place");
  CHECK(function("i") == "none");
  CHECK(function("_Zebra") == "none");
  CHECK(demangle("_ZN1FIFvvEE5countE", SymbolKind::variable) == "F<void ()>::count");
  CHECK(without_clone_suffix("parse.part.0") == "parse");
  CHECK(without_clone_suffix("main.main") == "main.main");
}

}  // namespace bt::symbols::test
