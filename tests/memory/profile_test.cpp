#include <map>

#include "memory/consumer.hpp"

namespace bt::test {

using nlohmann::json;

TEST_CASE_FIXTURE(WithConsumer, "a profile counts exactly, and knows what was held at the peak") {
  for (const char* option : {"--allocator=slabs", "--allocator=system", "--guard"}) {
    INFO(option);
    CHECK(consume({"--profile", option}, {"spike", "churn", "cache"}).status == 0);
    const json& profile = report["processes"][0]["profile"];
    CHECK(entry_of(profile["sites"], "for_request")["at_peak"] == amount(8'000'000, 1000));
    CHECK(entry_of(profile["sites"], "for_scratch")["allocated"] == amount(50'000, 5000));
    CHECK(entry_of(profile["sites"], "for_scratch")["temporary"] == 5000);
    CHECK(entry_of(profile["sites"], "for_cache")["at_peak"] == amount(0, 0));
    std::uint64_t sum = 0;
    for (const json& site : profile["sites"]) sum += site["at_peak"]["bytes"].get<std::uint64_t>();
    CHECK(profile["peak"]["bytes"] == sum);
    CHECK(std::ranges::max(profile["timeline"]["bytes"].get<std::vector<std::uint64_t>>()) > sum * 99 / 100);
  }
}

TEST_CASE_FIXTURE(WithConsumer, "threads that free each other's blocks add up to one peak") {
  consume({"--profile"}, {"spike_in_threads"});
  std::map<std::string, std::uint64_t> sums;
  for (const json& site : report["processes"][0]["profile"]["sites"]) {
    const json& name = site["stack"]["frames"][0]["function"];
    const std::string function = name.is_null() ? "" : name;
    sums[function + " peak"] += site["at_peak"]["bytes"].get<std::uint64_t>();
    sums[function] += site["allocated"]["blocks"].get<std::uint64_t>();
  }
  CHECK(sums["for_request"] == 4000);
  CHECK(sums["for_scratch"] == 20'000);
  CHECK(sums["for_request peak"] <= 32'000'000);
  CHECK(sums["for_request peak"] >= 32'000'000 - 4 * 65'536);
}

TEST_CASE_FIXTURE(WithConsumer, "a forked child's profile has only its own blocks") {
  consume({"--profile"}, {"spike", "go_on_in_child", "churn"});
  CHECK(report["processes"][1]["profile"]["allocated"] == amount(50'000, 5000));
  CHECK(entry_of(report["processes"][0]["profile"]["sites"], "for_scratch").is_null());
}

TEST_CASE_FIXTURE(WithConsumer, "the profile is in the text, in folded stacks and in pprof") {
  const std::string text = consume({"--profile", "--folded=f", "--pprof=p.gz"}, {"spike", "churn"}).err;
  INFO(text);
  for (const char* title : {"Resident: ", "At the heap's peak", "Allocated most often", "Freed before the next"})
    CHECK(contains(text, title));
  const std::string folded = read_file(directory / "f");
  CHECK(contains(folded, ";for_request 8000000\n"));
  CHECK(contains(folded, ";for_scratch 50000\n"));
  const std::string pprof = run({{"gzip", "-dc", directory / "p.gz"}}).out;
  for (const char* type : {"alloc_space", "alloc_objects", "peak_space"}) CHECK(contains(pprof, type));
}

TEST_CASE_FIXTURE(WithConsumer, "a diff has what was allocated between its snapshots, and a peak that has passed") {
  consume({"--profile"}, {"churn", "@a", "spike", "@b"});
  const json change = diff("a", "b");
  CHECK(entry_of(change["allocations"], "for_request")["blocks"] == 1000);
  CHECK(entry_of(change["allocations"], "for_scratch").is_null());
  CHECK(change["memory"]["peak_resident"] > change["memory_before"]["peak_resident"].get<int>() + 7'000'000);
  CHECK(contains(command({"diff", "a", "b"}).out, "for_request"));
}

TEST_CASE_FIXTURE(WithConsumer, "a kept snapshot has what is reachable, and a profile only if that was asked for") {
  consume({"--snapshot-dir=saved"}, {"cache"});
  CHECK(is_error(command({"report", "--profile", "saved"}), "run the program again with --profile"));
  CHECK(command({"report", "--fail-on-reachable", "saved"}).status == 23);
}

}  // namespace bt::test
