#include "memory/consumer.hpp"

namespace bt::test {

using nlohmann::json;

const Words track_all{"--track=descriptors,threads,mappings"};
const Words leave_each{"leave_socket", "leave_thread", "lose_mapping", "churn"};

TEST_CASE_FIXTURE(WithConsumer, "descriptors that stay open have their stack and their path or kind") {
  const Words steps{"leave_file", "leave_file", "leave_directory", "leave_stream", "leave_socket", "leave_unseen"};
  CHECK(consume({"--track=descriptors"}, steps).status == 23);
  const json& resources = report["resources"];
  INFO(resources.dump());
  CHECK(entry_of(resources, "leave_file")["count"] == 2);
  CHECK(entry_of(resources, "leave_file")["what"] == "/dev/null");
  CHECK(entry_of(resources, "leave_directory")["what"] == "/dev");
  CHECK(entry_of(resources, "leave_stream")["what"] == "/dev/zero");
  CHECK(entry_of(resources, "leave_socket")["what"] == "socket");
  CHECK(resources.size() == 5);
  CHECK(std::ranges::count_if(resources, [](const json& entry) { return entry["stack"].is_null(); }) == 1);
}

TEST_CASE_FIXTURE(WithConsumer, "what was given back, is still in use, or was inherited is no finding") {
  CHECK(consume(track_all, {"close_all_ways", "end_threads_well", "map", "punch", "move_break"}).status == 0);
  consume(track_all, {"leave_socket", "go_on_in_child"});
  CHECK(entry_of(report["resources"], "leave_socket")["count"] == 1);
  CHECK(run({{"sh", "-c", R"("$0" run --track=descriptors true 7</dev/null)", backtrack_path()}}).status == 0);
}

TEST_CASE_FIXTURE(WithConsumer, "each kind is a finding only when it is tracked") {
  CHECK(consume({}, leave_each).status == 0);
  for (const auto& [kind, function] :
       {std::pair{"descriptor", "leave_socket"}, {"thread", "leave_thread"}, {"mapping", "lose_mapping"}}) {
    CHECK(consume({std::string("--track=") + kind + "s"}, leave_each).status == 23);
    CHECK(report["resources"].size() == 1);
    CHECK(entry_of(report["resources"], function)["kind"] == kind);
  }
  CHECK(is_error(command({"run", "--track=threads,files", "true"}), "descriptors,threads,mappings, not 'files'"));
}

TEST_CASE_FIXTURE(WithConsumer, "they grow in a diff, and fail the test that left them") {
  consume(track_all, {"leave_socket", "@a", "leave_socket", "leave_socket", "leave_thread", "@b"});
  CHECK(entry_of(diff("a", "b")["resources"], "leave_socket")["count"] == 2);
  CHECK(entry_of(diff("a", "b")["resources"], "leave_thread")["count"] == 1);

  const std::string told =
      consume(track_all, {"leave_unseen", "?leave_socket", "?close_all_ways", "?leave_thread", "?churn"}).out;
  INFO(told);
  for (const char* passed : {"close_all_ways: \n", "churn: \n"}) CHECK(contains(told, passed));
  for (const char* failed : {"leave_socket: \n", "leave_thread: \n"}) CHECK_FALSE(contains(told, failed));
}

TEST_CASE_FIXTURE(WithConsumer, "suppressions and baselines hide them") {
  write_file(directory / "rules", "leak:leave_socket\nleak:leave_thread\nleak:lose_mapping\n");
  CHECK(consume(track_all + Words{"--suppressions=rules"}, leave_each).status == 0);
  CHECK(report["suppressed"].size() == 3);
  consume(track_all + Words{"--write-baseline=known"}, leave_each);
  CHECK(consume(track_all + Words{"--baseline=known"}, leave_each).status == 0);
  CHECK(consume(track_all + Words{"--baseline=known"}, {"leave_file"}).status == 23);
}

TEST_CASE_FIXTURE(WithConsumer, "a resource or a kept block whose function has a new name is said to be renamed") {
  const Words options{"--track=descriptors", "--fail-on-reachable"};
  const Words steps{"leave_socket", "cache"};
  consume(options + Words{"--write-baseline=known"}, steps);
  std::string known = read_file(directory / "known");
  for (const char* function : {"leave_socket", "for_cache"}) known.insert(known.find(function), "old_");
  write_file(directory / "known", known);
  const Outcome outcome = consume(options + Words{"--baseline=known"}, steps);
  INFO(outcome.err);
  CHECK(outcome.status == 23);
  for (const char* function : {"leave_socket", "for_cache"})
    CHECK(contains(outcome.err, std::string("probably renamed from old_") + function));
}

TEST_CASE_FIXTURE(WithConsumer, "a thread can be cancelled in a call that opens") {
  for (const Words& options : {Words{}, track_all}) {
    const Outcome outcome = consume(options, {"cancel_an_open"});
    CHECK(outcome.out == "cancelled\n");
    CHECK(outcome.status == 0);
  }
}

TEST_CASE_FIXTURE(WithConsumer, "--fail-on-reachable counts what the program keeps, and not what its runtimes do") {
  CHECK(consume({"--fail-on-reachable"}, {"print", "spike_in_threads"}).status == 0);
  CHECK(consume({"--fail-on-reachable"}, {"print", "cache"}).status == 23);
  CHECK(report["kept"].size() == 1);
  CHECK(entry_of(report["kept"], "for_cache")["bytes"] == 1 << 20);
  write_file(directory / "rules", "leak:for_cache\n");
  CHECK(consume({"--fail-on-reachable", "--suppressions=rules"}, {"cache"}).status == 0);
}

}  // namespace bt::test
