#include <cstring>

#include "apple.hpp"
#include "support/files.hpp"
#include "symbols/dwarf/line_table.hpp"
#include "symbols/index/indexer.hpp"

namespace bt::symbols::test {
namespace {

Module macho(const Path& path, const std::string& uuid = apple_uuid()) { return {path, uuid, Format::macho}; }

}  // namespace

TEST_CASE("a dSYM gives inline chains, for each architecture, thin or fat, and is found beside its binary") {
  for (const std::string architecture : {"arm64", "x86_64"}) {
    for (const Path& path : {dsym_file(architecture), apple(architecture + "/My App"), apple("fat/App")}) {
      CAPTURE(path);
      const Lookup lookup =
          look_up(macho(path, apple_uuid(architecture)), apple_offset("after_stop", architecture) - 1);
      CHECK(lookup.warning == "");
      REQUIRE(lookup.chain.size() == 2);
      CHECK(lookup.chain[0].function == "shop::weigh(int)");
      CHECK(place(lookup.chain[0]) == marked("../apple/app.cpp", "weigh"));
      CHECK(lookup.chain[1].function == "shop::add(int)");
      CHECK(place(lookup.chain[1]) == marked("../apple/app.cpp", "add"));
      CHECK(lookup.chain[1].start == apple_offset("__ZN4shop3addEi", architecture));
    }
  }
}

TEST_CASE("a fat file lists each build") {
  const std::vector<Build> builds = builds_in(apple("fat/App"));
  REQUIRE(builds.size() == 2);
  for (const Build& build : builds) {
    CHECK(build.id == apple_uuid(build.architecture));
    CHECK(build.origin() == 0x1'0000'0000);
  }
}

TEST_CASE("a dSYM is found in a debug directory by its UUID alone") {
  CHECK(look_up(macho("/on/the/device"), apple_offset("_stop"), {apple("fat")}).chain.at(0).line != 0);
  CHECK(look_up(macho("/on/the/device"), apple_offset("_stop"), {apple("x86_64")}).chain.empty());
}

TEST_CASE("a file of another name that cannot be read is no reason why an image has no symbols") {
  const bt::test::TempDir folder;
  const std::string thin_32 = "\xce\xfa\xed\xfe" + std::string(60, '\0');
  bt::test::write_file(folder / "Old.dSYM/Contents/Resources/DWARF/Old", thin_32);
  CHECK(look_up(macho("/System/UIKit"), 0, {folder.path()}).warning == "");
  CHECK(mentions(look_up(macho("/Applications/Old"), 0, {folder.path()}).warning, "32-bit"));
}

TEST_CASE("DWARF sections are found beyond 4 GiB, where their offsets wrap") {
  const std::string original = read_bytes(dsym_file());
  // From a segment's name: its file offset is at 32, the number of its sections at 56, and those follow at 64.
  const std::size_t segment = original.find(std::string("__DWARF") + '\0');
  const auto number_at = [&](std::size_t at, std::size_t size) {
    return Cursor(Bytes(original).substr(at)).fixed(size);
  };
  const std::uint64_t start = number_at(segment + 32, 8);

  // The boundary is inside the segment, and then before it.
  for (const std::uint64_t moved : {(std::uint64_t{1} << 32) - 256, (std::uint64_t{2} << 32) + 4096}) {
    std::string head = original.substr(0, start);
    std::memcpy(&head[segment + 32], &moved, 8);
    for (std::size_t section = 0; section < number_at(segment + 56, 4); ++section) {
      const std::size_t field = segment + 64 + section * 80 + 48;
      const std::uint64_t offset = number_at(field, 4) - start + moved;
      std::memcpy(&head[field], &offset, 4);
    }
    const bt::test::TempDir folder;
    std::ofstream sparse(folder / "large", std::ios::binary);
    (sparse << head).seekp(static_cast<std::streamoff>(moved)) << original.substr(start) << std::flush;
    const Address address = apple_offset("after_stop") - 1;
    CHECK(look_up(macho(folder / "large"), address).chain == look_up(macho(dsym_file()), address).chain);
  }
}

TEST_CASE("a Mach-O symbol ends where the next function starts, even one that was stripped") {
  const Module bare = macho(apple("bare/My App"));
  CHECK(look_up(bare, apple_offset("after_stop")).chain.at(0).function == "shop::add(int)");
  CHECK(look_up(bare, apple_offset("__ZL7restockv")).chain.at(0).function == "restock()");
  CHECK(look_up(bare, 0).chain.empty());
  CHECK(look_up(macho(apple("bare/exports")), apple_offset("__ZL7restockv")).chain.empty());
  CHECK(look_up(macho(apple("bare/exports")), apple_offset("_main")).chain.at(0).function == "main");
}

TEST_CASE("a cut Mach-O file is refused, wherever it is cut") {
  const bt::test::TempDir folder;
  for (const Path& original : {dsym_file(), apple("fat/App")}) {
    const std::string bytes = read_bytes(original);
    for (std::size_t size = 0; size < bytes.size(); size += size < 100 ? 1 : 211) {
      write_bytes(folder / "cut", bytes.substr(0, size));
      CHECK_THROWS_AS(builds_in(folder / "cut"), Error);
    }
  }
}

TEST_CASE("a Mach-O file with a corrupt header is indexed or refused") {
  const bt::test::TempDir folder;
  const std::string original = read_bytes(dsym_file());
  int refused = 0;
  for (std::size_t at = 0; at < 2000; at += 3) {
    std::string bytes = original;
    bytes[at] = static_cast<char>(~bytes[at]);
    write_bytes(folder / "corrupt", bytes);
    try {
      index::make_index(macho(folder / "corrupt"), {});
    } catch (const Error& error) {
      ++refused;
      CHECK(mentions(error.what(), "corrupt"));
    }
  }
  CHECK(refused > 50);
}

TEST_CASE("atos takes the earlier of two rows, and carries a line over a gap in a function") {
  using namespace std::string_literals;
  const std::string header = "\1\1\1\xfb\x0e\x0d"s + "\0\1\1\1\1\0\0\0\1\0\0\1"s + "\0a.c\0\0\0\0\0"s;
  const std::string program =
      "\0\3\2\0\x10"s  // At 0x1000:
      "\3\x09\1"       // line 10,
      "\3\x0a\1"       // and line 20.
      "\2\4\3\x0a\1"   // Line 30 from 0x1004,
      "\2\4\0\1\1"s;   // until 0x1008.
  const auto with_length = [](const std::string& bytes) { return static_cast<char>(bytes.size()) + "\0\0\0"s + bytes; };
  const bt::test::TempDir folder;
  write_bytes(folder / "lines", with_length("\4\0"s + with_length(header) + program));
  const MappedFile file(folder / "lines");
  dwarf::StoredSections sections;
  sections[static_cast<std::size_t>(dwarf::Section::line)] = {file.bytes(), Compression::none, file.bytes().size()};
  dwarf::Image image(file, sections);
  const dwarf::LineTable table(image, 0, "/", CodeRanges({{0x1000, 0x2000}}));

  const auto line_at = [&](Address address, LineRule rule, Address function_start) {
    Address until = no_address;
    return table.find(address, rule, function_start, until).line;
  };
  CHECK(line_at(0x1002, LineRule::llvm, 0x1000) == 20);
  CHECK(line_at(0x1002, LineRule::atos, 0x1000) == 10);
  CHECK(line_at(0x1004, LineRule::atos, 0x1000) == 30);
  CHECK(line_at(0x100c, LineRule::llvm, 0x1000) == 0);
  CHECK(line_at(0x100c, LineRule::atos, 0x1000) == 30);
  CHECK(line_at(0x100c, LineRule::atos, 0x1008) == 0);
  CHECK(line_at(0x100c, LineRule::atos, no_address) == 0);
}

}  // namespace bt::symbols::test
