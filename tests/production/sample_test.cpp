// The bounds on estimates are more than six standard errors wide.
#include "production/unprepared.hpp"

namespace bt::test {
namespace {

struct Sampled {
  int status;
  nlohmann::json report;
  std::string text;
};

Sampled run_sampled(const Words& options, const Words& words) {
  const Outcome outcome = run({backtrack({"run", "--json", "-", "--log-file", "/dev/stderr"}) + options +
                               Words{"sh", "-c", R"(exec "$0" "$@" >/dev/null)", programs + "sampled"} + words});
  return {outcome.status, nlohmann::json::parse(outcome.out), outcome.err};
}

bool is_near(const nlohmann::json& number, double truth) { return std::abs(number.get<double>() / truth - 1) < 0.25; }

}  // namespace

TEST_CASE("the totals of a sampled run are exact, and its leaks add up to them") {
  const Words words{"many", "churn", "few", "one", "pairs", "keep"};
  const Sampled whole = run_sampled({}, words);
  const auto [status, report, text] = run_sampled({"--sample", "4K"}, words);
  CHECK(status == 23);
  CHECK(report["totals"]["reachable"] == whole.report["totals"]["reachable"]);
  CHECK(report["totals"]["leaked"] == whole.report["totals"]["leaked"]);
  CHECK(report["totals"]["leaked"]["bytes"] == 250'000 * 100 + 7 + 200'000 * 216);
  CHECK(report["processes"][0]["sample_interval"] == 4096);
  CHECK(is_near(record_of(report["leaks"], "lose_many")["bytes"], 20e6));
  CHECK(is_near(record_of(report["leaks"], "lose_few")["blocks"], 50e3));
  CHECK(record_of(report["leaks"], "churn").is_null());
  const nlohmann::json pairs = record_of(report["leaks"], "push");
  CHECK(is_near(pairs["bytes"], 3.2e6));
  CHECK(has_function(pairs["stack"]["frames"], "main"));
  CHECK(!pairs["owns"].empty());
  for (const nlohmann::json& leak : report["leaks"]) CHECK(leak["estimated"] == true);
  CHECK_FALSE(whole.report["leaks"][0].contains("estimated"));
  CHECK(contains(text, ": about "));
  CHECK(contains(text, "A stack was taken once in 4.0 KiB"));
}

TEST_CASE("a leak that no sample stands for is reported by its caller and size") {
  const auto [status, report, text] = run_sampled({"--sample", "4G"}, {"one"});
  CHECK(status == 23);
  REQUIRE(report["leaks"].size() == 1);
  CHECK(report["leaks"][0]["bytes"] == 7);
  CHECK(report["leaks"][0]["stack"]["unsampled"] == true);
  CHECK(report["leaks"][0]["stack"]["frames"][0]["function"] == "xmalloc");
  CHECK(contains(text, "callers not sampled"));

  const nlohmann::json beside_many = run_sampled({"--sample", "512K"}, {"many", "one"}).report["leaks"];
  CHECK(beside_many.back()["bytes"] == 7);
}

TEST_CASE("a lost list is one leak, and samples name what it owns") {
  const nlohmann::json leaks = run_sampled({"--sample", "64K"}, {"keep", "drop", "churn"}).report["leaks"];
  REQUIRE(leaks.size() == 1);
  CHECK(leaks[0]["blocks"] == 1);
  CHECK(is_near(leaks[0]["owns"][0]["bytes"], 40e6));
  CHECK(has_function(leaks[0]["owns"][0]["stack"]["frames"], "main"));
}

TEST_CASE("a sampled run that is clean passes, and one with a bad free does not") {
  CHECK(run_sampled({"--sample", "512K"}, {"churn", "keep", "fork", "churn", "keep"}).status == 0);
  const auto [status, report, text] = run_sampled({"--sample", "4G"}, {"free-twice"});
  CHECK(status == 23);
  const nlohmann::json& bad = report["bad_frees"].at(0);
  CHECK(has_function(bad["stack"]["frames"], "main"));
  CHECK(has_function(bad["freed"]["frames"], "free_twice"));
  CHECK(has_function(bad["allocated"]["frames"], "free_twice"));
}

TEST_CASE("the profile's totals are exact, and its sites are estimates") {
  const Words words{"keep", "churn"};
  const nlohmann::json whole = run_sampled({"--profile"}, words).report["processes"][0]["profile"];
  const nlohmann::json profile = run_sampled({"--profile", "--sample", "4K"}, words).report["processes"][0]["profile"];
  CHECK(profile["allocated"] == whole["allocated"]);
  CHECK(profile["peak"] == whole["peak"]);
  CHECK(is_near(profile["sites"][0]["at_peak"]["bytes"], 40e6));
  const nlohmann::json churn = record_of(profile["sites"], "churn");
  CHECK(churn["estimated"] == true);
  CHECK(is_near(churn["temporary"], 200e3));
}

TEST_CASE("with guard pages, the sampled blocks are the guarded ones") {
  const auto [status, report, text] = run_sampled({"--guard", "--sample", "64K"}, {"use-after-free", "keep"});
  const nlohmann::json& error = report["heap_errors"].at(0);
  CHECK(error["exact"] == true);
  CHECK(has_function(error["allocated"]["frames"], "main"));
  CHECK(error["count"] < 400);
  CHECK(report["guarded"]["blocks"] < 1024 + 400);
  CHECK(contains(text, " sampled blocks."));
}

TEST_CASE("a rule hides what samples show to be its own, and no more") {
  const TempDir directory;
  write_file(directory / "rules", "leak:lose_many\n");
  const Words options{"--sample", "512K", "--suppressions", directory / "rules"};
  CHECK(run_sampled(options, {"many"}).status == 0);
  const auto [status, report, text] = run_sampled(options, {"many", "one"});
  CHECK(report["totals"]["leaked"]["bytes"] == 7);
  CHECK(contains(text, "but not the part that is suppressed"));
}

TEST_CASE("baselines are refused, before the program runs or for its snapshot") {
  const TempDir directory;
  const Outcome early =
      run({backtrack({"run", "--sample", "1K", "--write-baseline", directory / "known", programs + "sampled"})});
  CHECK_MESSAGE(is_error(early, "--write-baseline needs every block's stack"), early.err);
  run_sampled({"--sample", "1K", "--snapshot-dir", directory.path()}, {"one"});
  CHECK(is_error(run({backtrack({"report", "--write-baseline", directory / "known", directory.path()})}),
                 "without --sample"));
  CHECK_FALSE(std::filesystem::exists(directory / "known"));
}

TEST_CASE("diff shows a sampled site's growth with its holder, and none where nothing has changed") {
  const TempDir directory;
  const Served served({"--sample", "4K", programs + "sampled", "keep", "wait", "churn", "wait-2", "keep", "wait-3"});
  const auto take_after = [&](const std::string& word) {
    if (word != "wait") ::kill(served.printed_pid(), SIGUSR1);
    REQUIRE(eventually([&] { return contains(served.out(), word); }));
    succeed({"snapshot", served.pid_word(), "-o", directory / word});
  };
  for (const std::string word : {"wait", "wait-2", "wait-3"}) take_after(word);
  CHECK(diff_json(directory, {"wait", "wait-2"})["totals"]["growth"]["bytes"] < 10'000);
  succeed({"diff", "--fail-over", "10K", directory / "wait", directory / "wait-2"});

  const nlohmann::json diff = diff_json(directory, {"wait-2", "wait-3"});
  CHECK(diff["totals"]["net"]["bytes"] == 200'000 * 216);
  CHECK(diff["growth"][0]["estimated"] == true);
  CHECK(is_near(diff["growth"][0]["bytes"], 40e6));
  CHECK(holder_of(diff["growth"][0]) == "journal");
  CHECK(run({backtrack({"diff", "--fail-over", "40M", "wait-2", "wait-3"}), {}, directory.path()}).status == 23);

  const Outcome folded = run({backtrack({"report", "--reachable", "--folded", "-", directory / "wait-3"})});
  CHECK_MESSAGE(contains(folded.out, "main;push;xmalloc "), folded.out);
}

}  // namespace bt::test
