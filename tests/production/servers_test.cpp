// Debian's own builds. bench/production/run does this hundreds of times, under load.
#include "production/unprepared.hpp"
#include "support/port.hpp"

namespace bt::test {

TEST_CASE("in a Redis that was started plainly, a list that is filled comes first") {
  const std::string port = std::to_string(free_port());
  const Unprepared server({"--bind", "127.0.0.1", "--port", port, "--save", ""}, {}, {"redis-server"});
  REQUIRE_MESSAGE(eventually([&] { return contains(server.out(), "Ready to accept"); }), server.out());
  const auto send = [&](const Words& words) {
    return run({Words{"redis-cli", "-h", "127.0.0.1", "-p", port} + words}).out;
  };
  server.attach();
  server.snapshot("old");
  send({"-r", "5000", "rpush", "queue", std::string(200, 'x')});
  server.snapshot("new");
  server.detach();
  CHECK(send({"del", "queue"}) == "1\n");

  const nlohmann::json first = diff_json(server.directory(), {"old", "new"})["growth"][0];
  CHECK(first["bytes"] > 500'000);
  CHECK(first["bytes"] < 2'000'000);
  CHECK_MESSAGE(has_function(first["stack"]["frames"], "pushGenericCommand"), first.dump());
}

TEST_CASE("in a Python with threads, an extension that is imported later is followed") {
  const std::string script = R"python(
import signal, threading
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
def spin():
    while True: [str(number) for number in range(1000)]
for _ in range(3): threading.Thread(target=spin, daemon=True).start()
print("step")
signal.sigwait([signal.SIGUSR1])
import sqlite3
database = sqlite3.connect(":memory:")
database.execute("create table pictures as select randomblob(3000000)")
print("step")
signal.sigwait([signal.SIGUSR1])
)python";
  const Unprepared python({"-u", "-c", script}, {}, {"/usr/bin/python3"});
  python.attach();
  CHECK(record_of(python.growth(), "sqlite3_step")["bytes"] > 1'000'000);
  python.detach();
}

}  // namespace bt::test
