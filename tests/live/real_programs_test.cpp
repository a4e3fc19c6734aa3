// Debian's own builds: optimised, stripped, and with no frame pointers.
#include <csignal>

#include "live/served.hpp"
#include "support/port.hpp"

namespace bt::test {
namespace {

void take(const Child& child, const std::filesystem::path& file) {
  const Outcome outcome = run({backtrack({"snapshot", std::to_string(child.pid()), "-o", file})});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
}

/// From version 8 on, Redis calls jemalloc's own entry points, and so is `own-malloc`.
bool redis_bypasses_malloc() { return contains(read_file("/usr/bin/redis-server"), "mallocx"); }

}  // namespace

TEST_CASE("in Redis, a list that was filled comes first, held by the server" * doctest::skip(redis_bypasses_malloc())) {
  const TempDir directory;
  const std::string port = std::to_string(free_port());
  Child server(
      {backtrack({"run", "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""}), {}, directory.path()});
  REQUIRE_MESSAGE(eventually([&] { return contains(server.out(), "Ready to accept"); }), server.out(), server.err());
  const auto send = [&](const Words& words) {
    return run({Words{"redis-cli", "-h", "127.0.0.1", "-p", port} + words}).out;
  };
  send({"setrange", "ballast", "20000000", "x"});

  take(server, directory / "old");
  send({"-r", "5000", "rpush", "queue", std::string(200, 'x')});
  take(server, directory / "new");
  CHECK(send({"llen", "queue"}) == "5000\n");
  send({"shutdown", "nosave"});
  server.wait();

  const nlohmann::json diff = diff_json(directory, {"old", "new"});
  const nlohmann::json& first = diff["growth"][0];
  CHECK(first["bytes"] > 500'000);
  CHECK(first["bytes"] < 2'000'000);
  CHECK_MESSAGE(has_function(first["stack"]["frames"], "quicklistPushTail"), first.dump());
  CHECK(first["holders"][0]["kind"] == "global");
  CHECK(first["holders"][0]["name"] == "server");
  CHECK_MESSAGE(has_function(first["holders"][0]["chain"], "quicklistCreate"), first["holders"].dump());
  CHECK(diff["leaks"].empty());
}

TEST_CASE("in Python, a dict that grew comes first, with its holder") {
  const TempDir directory;
  const Served python({"/usr/bin/python3", "-u", "-c", R"(
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
keys = list(range(100000))
cache = {}
print("pid", os.getpid())
signal.sigwait([signal.SIGUSR1])
for key in keys: cache[key] = None
print("grown")
signal.sigwait([signal.SIGUSR1])
)"},
                      {"PYTHONMALLOC=malloc"});
  take(python, directory / "old");
  ::kill(python.printed_pid(), SIGUSR1);
  REQUIRE(eventually([&] { return contains(python.out(), "grown"); }));
  take(python, directory / "new");

  const nlohmann::json diff = diff_json(directory, {"old", "new"});
  const nlohmann::json& first = diff["growth"][0];
  CHECK(first["bytes"] > 3'000'000);
  CHECK(first["blocks"] == 1);
  CHECK_MESSAGE(has_function(first["stack"]["frames"], "dictresize"), first.dump());
  CHECK(first["holders"][0]["kind"] == "global");
  CHECK(first["holders"][0]["name"].is_string());
  CHECK_FALSE(first["holders"][0]["chain"].empty());
  CHECK(diff["leaks"].empty());
}

}  // namespace bt::test
