#include <chrono>
#include <thread>

#include "store/directory_store.hpp"
#include "store/find_builds.hpp"
#include "store/layered_source.hpp"
#include "support/files.hpp"
#include "symbols/apple.hpp"

namespace bt::store {
namespace {

using namespace symbols::test;
using symbols::Detail;
using symbols::Module;
namespace fs = std::filesystem;

Module module_of(const Path& file) { return {file, build_id_of(file)}; }

struct StoreFixture {
  Added add(const Path& file) const { return store->add(module_of(file), {}); }
  Path index_path() const { return folder / ("store/" + id + ".v1.index"); }

  symbols::Answer ask(const Path& path) const {
    return symbols::Resolver(layered_source({{store}}))
        .resolve({{path, id}, {probe("gcc-dwarf5", "inlined")}, {probe("gcc-dwarf5", "variable")}});
  }

  test::TempDir folder;
  std::shared_ptr<DirectoryStore> store = std::make_shared<DirectoryStore>(folder / "store");
  std::string id = build_id_of(built("gcc-dwarf5"));
  symbols::InlineChain expected = chain_at("gcc-dwarf5", "inlined");
};

}  // namespace

TEST_CASE_FIXTURE(StoreFixture, "a build that was added is named with its files gone, until it is removed") {
  CHECK(store->list().empty());
  CHECK(add(built("linked")).is_new);
  CHECK_FALSE(add(built("linked")).is_new);
  const symbols::Answer answer = ask("/gone");
  CHECK(answer.code[0] == expected);
  CHECK(answer.data[0].value().name == "shop::shelves");
  CHECK(answer.warning == "");
  CHECK(store->list().at(0).build.path == built("linked.debug"));

  CHECK(store->remove(id));
  CHECK_FALSE(store->remove(id));
  CHECK_FALSE(ask("/gone").found);
}

TEST_CASE_FIXTURE(StoreFixture,
                  "the more detailed of an index and a file wins, and a poorer index never replaces a better") {
  CHECK(add(built("symtab")).entry.build.detail == Detail::symbols);
  CHECK(ask(built("gcc-dwarf5")).code[0] == expected);
  CHECK(ask(built("stripped")).code[0].at(0).function == "shop::Cart::add(int)");
  CHECK_FALSE(add(built("stripped")).is_new);
  CHECK(add(built("gcc-dwarf5")).is_new);
  CHECK(add(built("symtab")).entry.build.detail == Detail::lines);
}

TEST_CASE_FIXTURE(StoreFixture, "a damaged index is made again from the debug file") {
  add(built("gcc-dwarf5"));
  const std::string sound = read_bytes(index_path());
  std::string flipped = sound;
  flipped[sound.size() / 2] ^= 1;
  for (const std::string& bytes : {std::string(), sound.substr(0, 100), flipped}) {
    write_bytes(index_path(), bytes);
    CHECK(store->list().at(0).damaged);
    const symbols::Answer answer = ask(built("gcc-dwarf5"));
    CHECK(answer.code[0] == expected);
    CHECK(answer.warning == "");
    CHECK((read_bytes(index_path()) == sound));
  }
}

TEST_CASE_FIXTURE(StoreFixture, "damage that cannot be mended is said, and another build's index gives no names") {
  const Added other = add(built("clang-dwarf5"));
  fs::rename(folder / ("store/" + other.entry.build.id + ".v1.index"), index_path());
  const symbols::Answer answer = ask(built("stripped"));
  CHECK(answer.code[0].empty());
  CHECK(mentions(answer.warning, index_path().native() + " is damaged: it is for build " + other.entry.build.id));
  CHECK(add(built("gcc-dwarf5")).is_new);
}

TEST_CASE_FIXTURE(StoreFixture, "an id never names a file outside the store") {
  write_bytes(folder / "outside.v1.index", "x");
  fs::create_directory(folder / "store");
  CHECK(store->find("../outside") == nullptr);
  CHECK_FALSE(store->remove("../outside"));
  CHECK_THROWS(store->add({built("gcc-dwarf5"), "../outside"}, {}));
}

TEST_CASE_FIXTURE(StoreFixture, "readers see only whole indexes while several writers race") {
  std::vector<std::jthread> writers;
  for (const char* name : {"symtab", "stripped", "gcc-dwarf5"}) {
    writers.emplace_back([this, name] {
      for (int round = 0; round < 10; ++round) DirectoryStore(folder / "store").add({built(name), id}, {});
    });
  }
  for (int round = 0; round < 200; ++round) {
    for (const Entry& entry : store->list()) REQUIRE_FALSE(entry.damaged);
  }
  writers.clear();
  CHECK(store->list().at(0).build.detail == Detail::lines);
  CHECK(std::distance(fs::directory_iterator(folder / "store"), {}) == 1);
}

TEST_CASE_FIXTURE(StoreFixture, "the draft of a writer that was killed is not listed, and goes once it is old") {
  write_bytes(folder / "store/.draft-old", "half");
  write_bytes(folder / "store/.draft-new", "half");
  fs::last_write_time(folder / "store/.draft-old", fs::file_time_type::clock::now() - std::chrono::hours(2));
  CHECK(store->list().empty());
  add(built("gcc-dwarf5"));
  CHECK_FALSE(fs::exists(folder / "store/.draft-old"));
  CHECK(fs::exists(folder / "store/.draft-new"));
}

TEST_CASE_FIXTURE(StoreFixture, "a cache evicts what was used longest ago") {
  std::uint64_t capacity = 0;
  for (const char* name : {"gcc-dwarf5", "gcc-dwarf4", "clang-dwarf5"}) capacity += add(built(name)).entry.bytes;
  store->remove(build_id_of(built("clang-dwarf5")));
  fs::last_write_time(index_path(), fs::file_time_type::clock::now() - std::chrono::hours(2));
  fs::last_write_time(folder / ("store/" + build_id_of(built("gcc-dwarf4")) + ".v1.index"),
                      fs::file_time_type::clock::now() - std::chrono::hours(1));

  store = std::make_shared<DirectoryStore>(folder / "store", capacity - 1);
  CHECK(ask("/gone").found);
  add(built("clang-dwarf5"));
  CHECK(store->find(id) != nullptr);
  CHECK(store->find(build_id_of(built("gcc-dwarf4"))) == nullptr);
  CHECK(store->list().size() == 2);
}

TEST_CASE_FIXTURE(StoreFixture, "a folder gives the best file of each build, and an error for each corrupt one") {
  for (const char* name : {"stripped", "linked.debug", "symtab", "no-id", "probe.o", "linked.probes"}) {
    write_bytes(folder / "in/deep" / name, read_bytes(built(name)));
  }
  write_bytes(folder / "in/cut", read_bytes(built("zlib")).substr(0, 3000));
  write_bytes(folder / "in/Main.class", std::string("\xca\xfe\xba\xbe\0\0\0\x3d", 8));
  write_bytes(folder / "in/empty", "");
  fs::create_directory_symlink(folder / "in", folder / "in/loop");

  const FoundBuilds found = find_builds(std::vector<std::string>{folder / "in", apple("fat/App.dSYM"), apple("arm64")});
  REQUIRE(found.builds.size() == 3);
  CHECK(found.builds[0].path == folder / "in/deep/linked.debug");
  CHECK(found.errors == std::vector{(folder / "in/cut").native() + ": the file is cut short"});
}

}  // namespace bt::store
