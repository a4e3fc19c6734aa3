#include <doctest/doctest.h>

#include "snapshot/example.hpp"
#include "snapshot/file.hpp"
#include "snapshot/writer.hpp"
#include "support/files.hpp"

namespace bt::snapshot::test {
namespace {

std::string refusal(std::string_view bytes) {
  try {
    decode(bytes);
  } catch (const FormatError& error) {
    return error.what();
  }
  return "accepted";
}

/// `message` under a header that is right for it.
std::string sealed(std::string_view message) {
  std::string bytes;
  Writer writer(bytes);
  bytes += message;
  writer.finish();
  return bytes;
}

std::string refusal_after(void (*spoil)(Snapshot&)) {
  Snapshot snapshot = version_1_example();
  spoil(snapshot);
  return refusal(encode(snapshot));
}

}  // namespace

TEST_CASE("a snapshot that is cut anywhere is refused as cut") {
  const std::string bytes = encode(version_1_example());
  CHECK(refusal("") == "it is empty, and not a snapshot");
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    CHECK(refusal(bytes.substr(0, size)).starts_with("the snapshot is cut short"));
  }
}

TEST_CASE("a foreign file is refused, by its path") {
  const bt::test::TempDir directory;
  const std::string path = directory / "report.json";
  bt::test::write_file(path, R"({"schema": 1})");
  CHECK_THROWS_WITH_AS(read_file(path), (path + ": it is not a backtrack snapshot").c_str(), FormatError);
  CHECK_THROWS_AS(read_file(directory / "missing"), std::system_error);
  CHECK_THROWS_AS(read_file(directory.path()), std::system_error);
}

TEST_CASE("a newer format is refused, and new fields of this one are passed over") {
  std::string bytes = encode(version_1_example());
  CHECK(decode(sealed(bytes.substr(sizeof(Header)) + "\x78\x05")) == std::vector{version_1_example()});
  bytes[offsetof(Header, version)] = 3;
  CHECK(refusal(bytes) == "the snapshot has format version 3, and this backtrack reads up to 2: use a newer one");
}

TEST_CASE("a changed byte is noticed wherever it is") {
  const std::string bytes = encode(version_1_example());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1;
    CHECK(refusal(changed) != "accepted");
    if (i >= sizeof(Header)) CHECK(refusal(changed) == "the snapshot is damaged: its checksum is wrong");
  }
}

TEST_CASE("a snapshot that contradicts itself is refused") {
  const std::string damaged = "the snapshot is damaged: ";
  CHECK(refusal_after([](Snapshot& s) { s.stacks.pop_back(); }) == damaged + "it names a stack that it lacks");
  CHECK(refusal_after([](Snapshot& s) { s.modules.pop_back(); }) == damaged + "it names a module that it lacks");
  CHECK(refusal_after([](Snapshot& s) { s.roots.pop_back(); }) == damaged + "it names a root that it lacks");
  CHECK(refusal_after([](Snapshot& s) { s.groups[1].owner = GroupIndex{1}; }) ==
        damaged + "it names an owner that it lacks");
  CHECK(refusal_after([](Snapshot& s) { s.groups[2].owner = GroupIndex{0}; }) ==
        damaged + "a group and its owner disagree");
  CHECK(refusal_after([](Snapshot& s) { s.modules[0].build_id = "../x"; }) == damaged + "a build id is not hex");
  CHECK(refusal(sealed("\x08\x01")) == damaged + "field 1 has the wrong type");
  CHECK(refusal(sealed("\x0a\x02\x08\x63")) == damaged + "the value 99 is out of range");
}

TEST_CASE("absurd sizes are refused without being allocated") {
  CHECK(refusal_after([](Snapshot& s) { s.groups[0].amount.bytes = UINT64_MAX; }) ==
        "the snapshot is damaged: it claims more memory than a process can have");
  CHECK(refusal(sealed("\x0a\xff\xff\xff\xff\x07")).starts_with("the snapshot is damaged: "));

  std::string bytes = sealed("");
  bytes.replace(offsetof(Header, size), 8, 8, '\xff');
  CHECK(refusal(bytes) == "the snapshot is cut short: it has 0 of its 18446744073709551615 bytes");
}

TEST_CASE("a torn record of a journal is passed over, wherever it was torn") {
  const Snapshot first{.process = {.event = Event::started, .pid = 1}};
  const Snapshot last{.process = {.pid = 2}};
  const std::string torn = encode(version_1_example());
  for (std::size_t size = 1; size < torn.size(); ++size) {
    const Journal journal = decode_journal(encode(first) + torn.substr(0, size) + encode(last) + torn.substr(0, size));
    CHECK(journal.records == std::vector{first, last});
    CHECK(journal.torn == 2);
  }
  CHECK(decode_journal("").torn == 0);
}

}  // namespace bt::snapshot::test
