// travellers/ has a snapshot from each processor, so one of them is foreign wherever this runs.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "cli/words.hpp"

namespace bt::test {
namespace {

/// Those that have source lines, which only the program's own do.
Words places_in(const nlohmann::json& stack) {
  Words places;
  for (const nlohmann::json& frame : stack.at("frames")) {
    if (frame.at("file").is_string() && frame.at("file").get<std::string>().ends_with("traveller.c"))
      places.push_back(frame.at("function").get<std::string>() + ':' + frame.at("line").dump());
  }
  return places;
}

}  // namespace

TEST_CASE("a snapshot from either processor is reported with the line of each call, and of a fault") {
  for (const std::string processor : {"x86_64", "aarch64"}) {
    CAPTURE(processor);
    const std::string traveller = BACKTRACK_SOURCE_DIR "/tests/cli/travellers/" + processor;
    const TempDir directory;
    REQUIRE(run({backtrack({"symbols", "add", "--store", directory / "store", traveller + ".debug"})}).status == 0);
    const Outcome outcome =
        run({backtrack({"report", "--store", directory / "store", "--json", "-", traveller + ".snapshot"})});
    REQUIRE_MESSAGE(outcome.status == 23, outcome.err);

    const nlohmann::json report = nlohmann::json::parse(outcome.out);
    CHECK(places_in(report["leaks"].at(0)["stack"]) == Words{"lose_and_end:12", "end:17", "main:23"});
    const nlohmann::json& error = report["heap_errors"].at(0);
    CHECK(places_in(error["stack"]) == Words{"load:9", "main:22"});
    CHECK(places_in(error["freed"]) == Words{"main:21"});
    CHECK(places_in(error["allocated"]) == Words{"main:20"});
  }
}

}  // namespace bt::test
