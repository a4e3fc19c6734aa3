#include "fixture.hpp"

namespace bt::symbols::test {
namespace {

/// A directory in which a test lays out one build's files.
struct Layout {
  Path put(const std::string& fixture, const Path& where) const {
    write_bytes(root / where, read_bytes(built(fixture)));
    return root / where;
  }

  Path by_id(const Path& dir) const { return dir / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"); }

  Path root = fresh_directory();
  std::string id = build_id_of(built("gcc-dwarf5"));
  Address address = probe("gcc-dwarf5", "inlined");
  InlineChain whole = chain_at("gcc-dwarf5", "inlined");
};

}  // namespace

TEST_CASE_FIXTURE(Layout, "a debug file is found in each of its usual places") {
  const Path program = put("linked", "bin/program");
  const Path under_dir = "symbols" / root.relative_path() / "bin/linked.debug";
  for (const Path& where : {Path("bin/linked.debug"), Path("bin/.debug/linked.debug"), Path("symbols/linked.debug"),
                            under_dir, by_id("symbols"), Path("bin/program.debug"), Path("symbols/program")}) {
    CAPTURE(where);
    const Path debug = put("linked.debug", where);
    CHECK(look_up({program, id}, address, {root / "symbols"}).chain == whole);
    std::filesystem::remove(debug);
    CHECK(look_up({program, id}, address, {root / "symbols"}).chain.empty());
  }
}

TEST_CASE_FIXTURE(Layout, "a debug link is followed from the real file, not from a symbolic link to it") {
  put("linked.debug", "real/linked.debug");
  std::filesystem::create_symlink(put("linked", "real/program"), root / "alias");
  CHECK(look_up({root / "alias", id}, address).chain == whole);
}

TEST_CASE_FIXTURE(Layout, "a program that is gone or rebuilt is named from its build id, with no warning") {
  put("linked.debug", by_id("symbols"));
  for (const Path& program : {root / "gone", put("clang-dwarf5", "rebuilt")}) {
    const Lookup lookup = look_up({program, id}, address, {root / "symbols"});
    CHECK(lookup.chain == whole);
    CHECK(lookup.warning == "");
  }
}

TEST_CASE_FIXTURE(Layout, "a program that is gone gets a warning") {
  const Lookup lookup = look_up({root / "gone", id}, address);
  CHECK(lookup.chain.empty());
  CHECK(lookup.warning == (root / "gone").native() + ": No such file or directory");
  CHECK(look_up({"linux-vdso.so.1", id}, address).warning == "");
}

TEST_CASE_FIXTURE(Layout, "a file whose build id differs is never used") {
  // The same code at the same addresses: only the id tells it apart.
  Path program = root / "program";
  Path other;
  SUBCASE("the program") { other = put("gcc-dwarf4", "program"); }
  SUBCASE("by debug link") { put("linked", "program"), other = put("gcc-dwarf4", "linked.debug"); }
  SUBCASE("by build id") { put("stripped", "program"), other = put("gcc-dwarf4", by_id("symbols")); }
  const Lookup lookup = look_up({program, id}, address, {root / "symbols"});
  CHECK(lookup.chain.empty());
  CHECK(lookup.warning == other.native() + " is for build " + build_id_of(other) + ", but " + id + " is needed");
}

TEST_CASE_FIXTURE(Layout, "a wrong debug file does not hide the right one") {
  put("gcc-dwarf4", "linked.debug");
  put("linked.debug", ".debug/linked.debug");
  const Lookup lookup = look_up({put("linked", "program"), id}, address);
  CHECK(lookup.chain == whole);
  CHECK(lookup.warning == "");
}

TEST_CASE_FIXTURE(Layout, "with no build id, the debug link's checksum decides") {
  const Path program = put("no-id", "program");
  const Path debug = put("no-id.debug", "no-id.debug");
  CHECK(look_up({program}, address).chain == whole);

  write_bytes(debug, read_bytes(debug) + "x");
  const Lookup lookup = look_up({program}, address);
  CHECK(lookup.chain.empty());
  CHECK(mentions(lookup.warning, "its checksum differs"));
}

TEST_CASE_FIXTURE(Layout, "dwz's shared file is checked, and looked for in the debug directories") {
  const Path program = put("dwz", "program");
  Lookup lookup = look_up({program, id}, address);
  REQUIRE(lookup.chain.size() == 3);
  CHECK(lookup.chain[2].function == "shop::Cart::add(int)");
  CHECK(mentions(lookup.warning, "needs shared.dwz, which is missing"));

  put("gcc-dwarf4", "shared.dwz");
  CHECK(mentions(look_up({program, id}, address).warning, "shared.dwz is for build"));

  put("shared.dwz", "symbols/shared.dwz");
  CHECK(look_up({program, id}, address, {root / "symbols"}).chain == whole);
}

}  // namespace bt::symbols::test
