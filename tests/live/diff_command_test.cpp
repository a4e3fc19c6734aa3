#include "live/served.hpp"
#include "snapshot/file.hpp"

namespace bt::test {
namespace {

/// Snapshots 1, 2 and 3 of one process, with 101,600 B more in its cache each time, and one leak before the last.
struct Series : TempDir {
  Series() {
    in_it(backtrack(
        {"run", keeper, "ballast", "grow", "snapshot=1", "grow", "snapshot=2", "grow", "lose", "snapshot=3"}));
  }
  Outcome in_it(const Words& command) const { return run({command, {}, path()}); }
  Outcome diff(const Words& arguments) const { return in_it(backtrack({"diff"}) + arguments); }
};

}  // namespace

TEST_CASE("diff lists what grew with its holder, and sets leaks apart") {
  const Series series;
  const nlohmann::json diff = diff_json(series, {"2", "3"});
  REQUIRE(diff["growth"].size() == 2);
  const nlohmann::json& pages = diff["growth"][0];
  CHECK(pages["bytes"] == 100'000);
  CHECK(pages["blocks"] == 100);
  CHECK(pages["now"]["bytes"] == 300'000);
  CHECK(pages["stack"]["frames"][0]["function"] == "make_page");
  CHECK(pages["holders"][0]["name"] == "cache");
  REQUIRE(pages["holders"][0]["chain"].size() == 2);
  CHECK(pages["holders"][0]["chain"][0]["function"] == "make_table");
  CHECK(pages["holders"][0]["chain"][1]["function"] == "make_entry");
  REQUIRE(diff["leaks"].size() == 1);
  CHECK(diff["leaks"][0]["bytes"] == 333);
  CHECK(diff["totals"]["net"]["bytes"] == 101'933);

  const Outcome text = series.diff({"2", "3"});
  CHECK(contains(text.out, "+100,000 B (+100 blocks), now 300,000 B in 300 blocks\n    make_page"));
  CHECK(contains(text.out, "backtrack: 2 sites grew by 101,600 B, 333 B more are leaked."));
  CHECK(contains(series.diff({"3", "3"}).out, "nothing reachable grew, no new leaks"));
  CHECK(contains(series.diff({"3", "1"}).out, "The first snapshot is the later one"));
}

TEST_CASE("--fail-over is a gate on growth and new leaks together") {
  const Series series;
  CHECK(series.diff({"--fail-over", "101933", "2", "3"}).status == 0);
  CHECK(series.diff({"--fail-over", "101932", "2", "3"}).status == 23);
  CHECK(series.diff({"--fail-over", "150K", "1", "2", "3"}).status == 23);
  CHECK(series.diff({"--fail-over", "0", "3", "3"}).status == 0);
  CHECK(series.diff({"--fail-over", "lots", "2", "3"}).status == 2);
}

TEST_CASE("diff matches the sites of two runs, and refuses what it cannot compare") {
  const Series series;
  series.in_it(backtrack({"run", keeper, "lose", "grow", "grow", "ballast", "snapshot=again"}));
  const nlohmann::json diff = diff_json(series, {"1", "again"});
  CHECK(diff["growth"][0]["bytes"] == 100'000);
  CHECK(diff["notes"][0]["kind"] == "other-process");

  const auto refuses = [&](const auto& alter, std::string_view cause) {
    snapshot::Snapshot other = snapshot::read_file(series / "2").at(0);
    alter(other);
    write_file(series / "other", snapshot::encode(other));
    const Outcome outcome = series.diff({"1", "other"});
    CHECK_MESSAGE(is_error(outcome, cause), outcome.err);
    CHECK(outcome.status == 1);
  };
  refuses([](auto& other) { other.process.executable = "/bin/sort"; }, "different programs");
  refuses(
      [](auto& other) {
        for (auto& module : other.modules) module.build_id = "beef";
      },
      "different builds");
  refuses([](auto& other) { other.process.unchecked = snapshot::Unchecked::sandboxed; }, "not checked (sandboxed)");
  refuses([](auto& other) { other.totals.reachable_listed = false; }, "only the sum");
  CHECK(is_error(series.diff({"1", "missing"}), "cannot read missing"));
  CHECK(is_error(series.diff({"1", "."}), "is a directory"));
  CHECK(series.diff({"1"}).status == 2);
}

TEST_CASE("a report of several snapshots of one process counts the latest") {
  const Series series;
  const auto totals = [&](const Words& files) {
    return nlohmann::json::parse(series.in_it(backtrack({"report", "--json", "-"}) + files).out)["totals"];
  };
  CHECK(totals({"1", "3", "2"}) == totals({"3"}));
}

}  // namespace bt::test
