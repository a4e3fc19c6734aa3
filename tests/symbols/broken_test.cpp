#include <sys/stat.h>

#include <cstring>

#include "fixture.hpp"
#include "support/property.hpp"
#include "symbols/elf_file.hpp"

namespace bt::symbols::test {
namespace {

/// The fixture, with the first bytes of one section overwritten.
std::string with_spoiled(const std::string& fixture, const std::string& section) {
  std::string bytes = read_bytes(built(fixture));
  Elf64_Ehdr file;
  std::memcpy(&file, bytes.data(), sizeof file);
  std::vector<Elf64_Shdr> headers(file.e_shnum);
  std::memcpy(headers.data(), &bytes[file.e_shoff], headers.size() * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& header : headers) {
    if (section != &bytes[headers[file.e_shstrndx].sh_offset + header.sh_name]) continue;
    const std::size_t kept = header.sh_flags & SHF_COMPRESSED ? sizeof(Elf64_Chdr) : 0;
    bytes.replace(header.sh_offset + kept, 16, 16, '\x7f');
  }
  return bytes;
}

}  // namespace

TEST_CASE("a debug file that is cut or foreign costs its names, with a warning") {
  const Path root = fresh_directory();
  const std::string debug = read_bytes(built("linked.debug"));
  write_bytes(root / "program", read_bytes(built("linked")));
  const std::pair<std::string, std::string> cases[] = {{debug.substr(0, debug.size() / 2), "the file is cut short"},
                                                       {debug.substr(0, debug.size() - 1), "the file is cut short"},
                                                       {debug.substr(0, 20), "the ELF header is cut short or corrupt"},
                                                       {"", "the file is empty"},
                                                       {"<html>404</html>", "not an ELF file"}};
  for (const auto& [bytes, cause] : cases) {
    write_bytes(root / "linked.debug", bytes);
    const Lookup lookup = look_up({root / "program"}, probe("linked", "inlined"));
    CHECK(lookup.chain.empty());
    CHECK(lookup.warning == (root / "linked.debug").native() + ": " + cause);
  }
}

TEST_CASE("a pipe in a file's place is refused, not waited on") {
  const Path pipe = fresh_directory() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK(mentions(look_up({pipe}, 0).warning, "not a regular file"));
}

TEST_CASE("broken DWARF leaves the symbol table's names, with a warning") {
  const Path program = fresh_directory() / "program";
  for (const std::string build : {"gcc-dwarf5", "zlib", "zstd"}) {
    for (const std::string section : {".debug_info", ".debug_abbrev", ".debug_line"}) {
      CAPTURE(build);
      CAPTURE(section);
      write_bytes(program, with_spoiled(build, section));
      const Lookup lookup = look_up({program}, probe(build, "inlined"));
      CHECK(lookup.chain == chain_at("symtab", "inlined"));
      CHECK(lookup.warning.starts_with(program.native() + " has broken debug information: "));
    }
  }
}

TEST_CASE("no damage to a file makes the resolver crash or throw") {
  const Path program = fresh_directory() / "program";
  for (const std::string build : {"gcc-dwarf4", "gcc-lto", "clang-dwarf5", "gcc-split5", "zlib", "zstd", "mini"}) {
    const std::string whole = read_bytes(built(build));
    const Query query{{program}, {probe(build, "inlined"), probe(build, "lambda"), 1}, {probe(build, "variable")}};
    bt::test::check_property([&] {
      std::string bytes = whole;
      for (int left = *rc::gen::inRange(1, 40); left > 0; --left) {
        const auto where = bt::test::any_below(bytes.size());
        bytes[where] = *rc::gen::arbitrary<char>();
      }
      write_bytes(program, bytes);
      RC_ASSERT(Resolver(file_source()).resolve(query).code.size() == query.code.size());
    });
  }
}

}  // namespace bt::symbols::test
