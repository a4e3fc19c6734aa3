#include <fmt/core.h>

#include <deque>
#include <future>
#include <set>

#include "service/servers.hpp"
#include "store/redis_store.hpp"
#include "support/port.hpp"

namespace bt::test {
namespace {

/// Three masters, which are nodes 0 to 2, and a replica of each.
class RedisCluster {
 public:
  static constexpr std::size_t masters = 3;

  RedisCluster() {
    Words bus_ports;
    for (std::size_t number = 0; number < 2 * masters; ++number) {
      nodes_.emplace_back(
          "", Words{"--cluster-enabled", "yes", "--cluster-port", bus_ports.emplace_back(std::to_string(free_port())),
                    "--cluster-node-timeout", "1000", "--cluster-replica-validity-factor", "0",
                    "--cluster-require-full-coverage", "no", "--cluster-allow-replica-migration", "no",
                    "--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1"});
      nodes_[number].ask({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(number + 1)});
      if (number < masters) {
        nodes_[number].ask({"CLUSTER", "ADDSLOTSRANGE", std::to_string(net::slot_count * number / masters),
                            std::to_string(net::slot_count * (number + 1) / masters - 1)});
      }
      for (std::size_t other = 0; other < number; ++other) {
        nodes_[number].ask({"CLUSTER", "MEET", "127.0.0.1", std::to_string(nodes_[other].port()), bus_ports[other]});
      }
    }
    for (std::size_t master = 0; master < masters; ++master) {
      const RedisServer& replica = nodes_[masters + master];
      REQUIRE(eventually([&] { return contains(replica.ask({"CLUSTER", "NODES"}).text, id_of(master)); }));
      replica.ask({"CLUSTER", "REPLICATE", id_of(master)});
    }
    REQUIRE(eventually([&] { return std::ranges::all_of(nodes_, is_ready); }));
  }

  RedisServer& operator[](std::size_t number) { return nodes_[number]; }

  std::size_t master_of(const std::string& key) const {
    const std::int64_t slot = nodes_[0].ask({"CLUSTER", "KEYSLOT", key}).number;
    for (std::size_t master = 0; master < masters; ++master) {
      for (const net::RedisReply& row : nodes_[master].ask({"CLUSTER", "SLOTS"}).elements) {
        const bool is_own = row.elements[2].elements[1].number == nodes_[master].port();
        if (is_own && row.elements[0].number <= slot && slot <= row.elements[1].number) return master;
      }
    }
    throw std::runtime_error("no master has " + key);
  }

  /// Moves the slot of `key` as redis-cli does, and calls `meanwhile` before the first key and after each.
  void move_slot(const std::string& key, std::size_t to, const std::function<void()>& meanwhile) {
    const std::size_t from = master_of(key);
    const std::string slot = std::to_string(nodes_[0].ask({"CLUSTER", "KEYSLOT", key}).number);
    nodes_[to].ask({"CLUSTER", "SETSLOT", slot, "IMPORTING", id_of(from)});
    nodes_[from].ask({"CLUSTER", "SETSLOT", slot, "MIGRATING", id_of(to)});
    meanwhile();
    for (const net::RedisReply& moved : nodes_[from].ask({"CLUSTER", "GETKEYSINSLOT", slot, "1000"}).elements) {
      nodes_[from].ask({"MIGRATE", "127.0.0.1", std::to_string(nodes_[to].port()), moved.text, "0", "5000", "REPLACE"});
      meanwhile();
    }
    for (const std::size_t node : {to, from, masters - to - from}) {
      nodes_[node].ask({"CLUSTER", "SETSLOT", slot, "NODE", id_of(to)});
    }
  }

  bool has_replicated() const {
    for (std::size_t master = 0; master < masters; ++master) {
      if (nodes_[master].ask({"DBSIZE"}).number != nodes_[masters + master].ask({"DBSIZE"}).number) return false;
    }
    return true;
  }

  /// Whether the nodes from `first` on name the same master for each slot, and none before `first`. News of a move or a
  /// promotion spreads by gossip.
  bool has_settled(std::size_t first) const {
    std::set<std::vector<std::array<std::int64_t, 3>>> views;
    for (std::size_t node = first; node < nodes_.size(); ++node) {
      std::vector<std::array<std::int64_t, 3>> view;
      for (const net::RedisReply& row : nodes_[node].ask({"CLUSTER", "SLOTS"}).elements) {
        const std::int64_t port = row.elements[2].elements[1].number;
        const auto has_it = [&](const RedisServer& server) { return server.port() == port; };
        if (std::none_of(nodes_.begin() + static_cast<std::ptrdiff_t>(first), nodes_.end(), has_it)) return false;
        view.push_back({row.elements[0].number, row.elements[1].number, port});
      }
      views.insert(std::move(view));
    }
    return views.size() == 1;
  }

 private:
  std::string id_of(std::size_t node) const { return nodes_[node].ask({"CLUSTER", "MYID"}).text; }

  static bool is_ready(const RedisServer& node) {
    const std::vector<net::RedisReply> rows = node.ask({"CLUSTER", "SLOTS"}).elements;
    const auto has_replica = [](const net::RedisReply& row) { return row.elements.size() == 4; };
    return rows.size() == masters && std::ranges::all_of(rows, has_replica) &&
           contains(node.ask({"CLUSTER", "INFO"}).text, "cluster_state:ok") &&
           !contains(node.ask({"INFO", "replication"}).text, "master_link_status:down");
  }

  std::deque<RedisServer> nodes_;
};

struct Build {
  Path file;
  std::string key;
  std::string request;
  std::string expected;
};

/// With the answers of a service that has no Redis.
std::vector<Build> shop_builds() {
  const Service oracle;
  std::vector<Build> builds;
  for (const char* fixture : {"gcc-dwarf5", "gcc-dwarf4", "gcc-O0", "gcc-lto", "gcc-dwarf64", "gcc-types",
                              "clang-dwarf4", "clang-dwarf5", "clang-O0"}) {
    Build& build =
        builds.emplace_back(Build{built(fixture), store::head_key(build_id_of(built(fixture))), shop_request(fixture)});
    REQUIRE(oracle.upload(build.file).status == 200);
    build.expected = oracle.ask("POST /symbolicate", build.request).body;
    REQUIRE(contains(build.expected, "weigh"));
  }
  return builds;
}

bool is_right(const Service& service, const Build& build) {
  return service.ask("POST /symbolicate", build.request).body == build.expected;
}

/// Keeps asking a service for the first `count` builds, on a thread of its own.
class Load {
 public:
  struct Tally {
    int right = 0;
    int unavailable = 0;  ///< A 503 that names the node and the cause.
    Words wrong;
  };

  Load(const Service& service, const std::vector<Build>& builds, const std::atomic<std::size_t>& count)
      : tally_(std::async(std::launch::async, [&, this] {
          Tally tally;
          for (std::size_t number = 0; !done_; ++number) {
            const Build& build = builds[number % count];
            const Answer answer = service.ask("POST /symbolicate", build.request);
            if (answer.body == build.expected) {
              ++tally.right;
            } else if (answer.status == 503 && contains(answer.body, " cannot be used: ")) {
              ++tally.unavailable;
            } else {
              tally.wrong.push_back(answer.body);
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(2));  // The nodes need the processor too.
          }
          return tally;
        })) {}
  Load(const Load&) = delete;
  ~Load() { done_ = true; }

  Tally finish() {
    done_ = true;
    return tally_.get();
  }

 private:
  std::atomic<bool> done_ = false;
  std::future<Tally> tally_;
};

}  // namespace

TEST_CASE("a key has the slot that Redis gives it") {
  const RedisServer node("", {"--cluster-enabled", "yes", "--cluster-port", std::to_string(free_port())});
  for (const std::string& key : Words{"", "123456789", "{}a", "a{b}{c}", "a{{b}}", "}{a", store::head_key("3f2a")}) {
    CHECK_MESSAGE(static_cast<int>(net::slot_of(key)) == node.ask({"CLUSTER", "KEYSLOT", key}).number, key);
  }
}

TEST_CASE("through a resharding and a master's death, every answer is right or a clear 503, and no upload is lost") {
  RedisCluster cluster;
  const std::vector<Build> builds = shop_builds();
  const TempDir files;
  const std::string seed = cluster[0].url();
  const Service with_files({"--store", seed, "--files", files.path(), "--cache-mib", "0"});
  const Service without({"--store", seed, "--cache-mib", "0"}, Service::Uploads::off);

  std::atomic<std::size_t> acknowledged = 0;
  const auto upload_next = [&] {
    REQUIRE(with_files.upload(builds.at(acknowledged).file).status == 200);
    ++acknowledged;
  };
  while (acknowledged < 5) upload_next();
  // One that is uploaded while its master is away reaches Redis only at its first use, which `without` cannot cause.
  const std::atomic<std::size_t> in_redis = acknowledged.load();
  store::RedisStore direct(seed, 0);
  CHECK(direct.list().size() == in_redis);
  Load on_files(with_files, builds, acknowledged);
  Load on_redis(without, builds, in_redis);

  for (const Build& build : std::span(builds).first(2)) {
    std::vector<bool> steps;
    cluster.move_slot(build.key, (cluster.master_of(build.key) + 1) % RedisCluster::masters,
                      [&] { steps.push_back(is_right(without, build)); });
    CHECK_MESSAGE(steps.front(), "the old master has all the keys");
    CHECK_MESSAGE(steps.back(), "the new one has them, but not yet the slot");
    CHECK(is_right(without, build));
    upload_next();
  }

  // The one that dies is the only one that the servers were told of.
  if (cluster.master_of(builds[0].key) != 0) cluster.move_slot(builds[0].key, 0, [] {});
  REQUIRE(eventually([&] { return cluster.has_replicated() && cluster.has_settled(0); }));
  cluster[0].kill();
  while (acknowledged < builds.size()) upload_next();
  CHECK(eventually([&] {
    return std::ranges::all_of(builds,
                               [&](const Build& one) { return is_right(with_files, one) && is_right(without, one); });
  }));

  const Load::Tally from_files = on_files.finish();
  const Load::Tally from_redis = on_redis.finish();
  MESSAGE(fmt::format("{} right answers, and {} of 503", from_files.right + from_redis.right, from_redis.unavailable));
  CHECK(from_files.unavailable == 0);
  for (const Load::Tally& tally : {from_files, from_redis}) {
    CHECK(tally.right > 0);
    CHECK_MESSAGE(tally.wrong.empty(), (tally.wrong.empty() ? "" : tally.wrong[0]));
  }
  CHECK(eventually([&] { return without.ask("GET /healthcheck").body == "ok"; }));
  REQUIRE(eventually([&] { return cluster.has_settled(1); }));
  CHECK(direct.remove(build_id_of(builds[0].file)));
  CHECK(store::RedisStore(cluster[1].url()).list().size() == builds.size() - 1);
}

}  // namespace bt::test
