#include "fixture.hpp"

#include <fstream>
#include <sstream>
#include <utility>

#include "symbols/elf_file.hpp"

namespace bt::symbols::test {

Path built(const std::string& name) { return Path(BACKTRACK_BUILD_DIR) / "tests/symbols/built" / name; }

Address probe(const std::string& fixture, const std::string& label) {
  std::ifstream probes(built(fixture + ".probes"));
  Address address = 0;
  for (std::string name; probes >> name >> address;) {
    if (name == label) return address;
  }
  throw std::runtime_error(fixture + " never reached " + label);
}

std::string marked(const std::string& source, const std::string& mark) {
  const Path path = std::filesystem::canonical(Path(BACKTRACK_SOURCE_DIR) / "tests/symbols/fixtures" / source);
  std::ifstream text(path);
  int number = 1;
  for (std::string line; std::getline(text, line); ++number) {
    if (line.ends_with("// @" + mark)) return path.native() + ":" + std::to_string(number);
  }
  throw std::runtime_error(source + " has no mark " + mark);
}

std::string place(const Location& location) {
  std::error_code error;
  const Path file = location.file;
  CHECK(file.is_absolute());
  CHECK(file == file.lexically_normal());
  return std::filesystem::canonical(file, error).native() + ":" + std::to_string(location.line);
}

std::string build_id_of(const Path& file) { return ElfFile(file).build_id(); }

std::string read_bytes(const Path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_bytes(const Path& file, const std::string& bytes) {
  std::filesystem::create_directories(file.parent_path());
  std::filesystem::remove(file);
  std::ofstream(file, std::ios::binary) << bytes;
}

Path fresh_directory() {
  const Path directory = built("scratch");
  std::filesystem::remove_all(directory);
  std::filesystem::create_directories(directory);
  return std::filesystem::canonical(directory);
}

Lookup look_up(const Module& module, Address address, std::vector<std::string> debug_dirs) {
  Answer answer = Resolver(file_source(std::move(debug_dirs))).resolve({module, {address}});
  return {std::move(answer.code.at(0)), std::move(answer.warning)};
}

InlineChain chain_at(const std::string& fixture, const std::string& label) {
  Lookup lookup = look_up({built(fixture), build_id_of(built(fixture))}, probe(fixture, label));
  CHECK(lookup.warning == "");
  REQUIRE(!lookup.chain.empty());
  return std::move(lookup.chain);
}

}  // namespace bt::symbols::test
