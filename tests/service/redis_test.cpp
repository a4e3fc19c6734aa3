#include <fmt/core.h>

#include <csignal>
#include <future>
#include <random>

#include "service/servers.hpp"
#include "store/directory_store.hpp"
#include "store/http_store.hpp"
#include "store/redis_store.hpp"

namespace bt::test {
namespace {

struct OneRedis {
  Words sharing() const { return {"--store", redis.url(), "--files", files.path(), "--cache-mib", "0"}; }
  std::string shop_bucket() const {
    return store::bucket_key(build_id_of(built("linked")), probe("linked", "inlined") / store::bucket_size);
  }
  std::uint64_t info(const std::string& name) const {
    const std::string text = redis.ask({"INFO"}).text;
    return std::stoull(text.substr(text.find('\n' + name + ':') + name.size() + 2));
  }
  /// Beyond whatever this version of Redis needs for itself.
  void leave_room(std::uint64_t bytes) const {
    redis.ask({"CONFIG", "SET", "maxmemory", std::to_string(info("used_memory") + bytes)});
  }

  RedisServer redis;
  TempDir files;
};

bool names_shop(const Service& service) {
  return contains(service.ask("POST /symbolicate", shop_request()).body, weigh);
}

symbols::Answer resolve_in(symbols::Source& source, const symbols::Query& query) {
  source.expect({&query, 1});
  symbols::Problems problems;
  const auto symbols = source.open(query.module, problems);
  REQUIRE_MESSAGE(symbols.get() != nullptr, symbols::one_line(problems));
  return {symbols->find_code(query.code, problems), symbols->find_data(query.data, problems)};
}

}  // namespace

TEST_CASE_FIXTURE(OneRedis, "the debug file, the index, Redis and HTTP give the same answers") {
  const Service service(sharing());
  store::HttpStore http("http://" + std::string(token) + "@" + service.url().substr(7));
  store::RedisStore direct(redis.url());
  store::DirectoryStore local(files / "indexes");

  for (const Path& file : {large_debug_file(), dsym_file()}) {
    const symbols::Build build = symbols::builds_in(file).at(0);
    REQUIRE(http.add(build.module(), {}).is_new);
    // More than one request holds, and both sides of each edge between buckets.
    symbols::Query query{build.module()};
    query.module.line_rule = symbols::LineRule::atos;
    const bool is_small = build.format == symbols::Format::macho;
    const std::uint64_t start = apple_offset("_stop") - std::min<std::uint64_t>(apple_offset("_stop"), 5000);
    std::mt19937_64 random(1);
    for (std::uint64_t count = 0; count < 10'000; ++count) {
      query.code.push_back(is_small ? start + count : random() % build.extent.high);
      query.data.push_back(random() % (build.extent.high - build.origin()));
    }
    for (std::uint64_t edge = 0; edge < build.extent.high - build.origin(); edge += store::bucket_size) {
      query.code.insert(query.code.end(), {edge - 1, edge});
    }

    const symbols::Answer expected = resolve_in(*symbols::file_source({}), query);
    CHECK(std::ranges::count_if(expected.code, [](const auto& chain) { return !chain.empty(); }) >
          (is_small ? 50 : 5000));
    for (symbols::Source* source : std::initializer_list<symbols::Source*>{&local, &direct, &http}) {
      const symbols::Answer answer = resolve_in(*source, query);
      CHECK((answer.code == expected.code));
      CHECK((answer.data == expected.data));
    }
  }
}

TEST_CASE_FIXTURE(OneRedis, "a trace through several modules costs one round trip, and then its buckets are cached") {
  auto store = std::make_unique<store::RedisStore>(redis.url());
  std::vector<symbols::Query> trace{{{"/lib/unknown.so", "abcdef12"}, {1}}};
  for (const char* fixture : {"gcc-dwarf5", "clang-dwarf5", "gcc-lto"}) {
    const symbols::Module module = symbols::builds_in(built(fixture)).at(0).module();
    CHECK(store->add(module, {}).is_new);
    CHECK_FALSE(store->add(module, {}).is_new);
    trace.push_back({module, {probe(fixture, "inlined"), 1 << 30}});
  }
  const store::RedisStore::Counters& counters = store->counters();
  symbols::Resolver resolver(std::move(store));
  const std::vector<symbols::Answer> answers = resolver.resolve_all(trace);
  CHECK(answers[1].code[0] == chain_at("gcc-dwarf5", "inlined"));
  CHECK(answers[3].code[0] == chain_at("gcc-lto", "inlined"));
  CHECK(answers[3].warning == "");
  CHECK(counters.round_trips == 1);
  resolver.resolve_all(trace);
  CHECK(counters.fetched_buckets == 3);
  CHECK(counters.cached_buckets == 3);
}

TEST_CASE_FIXTURE(OneRedis, "a lost bucket is missing to a server without the file, and is put back by one with it") {
  const Service with_files(sharing());
  const Service without({"--store", redis.url(), "--cache-mib", "0"}, Service::Uploads::off);
  REQUIRE(with_files.upload(built("linked.debug")).status == 200);
  CHECK(names_shop(without));

  for (const net::RedisCommand& loss : std::vector<net::RedisCommand>{
           {"DEL", shop_bucket()},
           {"SETRANGE", shop_bucket(), "200", "rot"},
           {"SET", store::head_key(build_id_of(built("linked"))), "rot"},
           {"FLUSHALL"},
       }) {
    redis.ask(loss);
    CHECK(contains(without.ask("POST /symbolicate", shop_request()).body, R"("status":"missing")"));
    CHECK(names_shop(with_files));
    CHECK(eventually([&] { return names_shop(without); }));
  }
}

TEST_CASE_FIXTURE(OneRedis, "a build that Redis cannot take whole is not there at all") {
  const symbols::Module large = symbols::builds_in(large_debug_file()).at(0).module();
  store::RedisStore store(redis.url());
  leave_room(400 << 10);
  CHECK_THROWS_WITH(store.add(large, {}), doctest::Contains("is larger than its maxmemory"));
  CHECK(redis.ask({"DBSIZE"}).number == 0);

  // Here it would fit, but other keys fill the room, and none is evicted.
  redis.ask({"CONFIG", "SET", "maxmemory", "0"});
  redis.ask({"SETRANGE", "other", std::to_string(30 << 20), "x"});
  leave_room(1 << 20);
  CHECK_THROWS_WITH(store.add(large, {}), doctest::Contains("OOM"));
  CHECK(redis.ask({"DBSIZE"}).number == 1);
}

TEST_CASE_FIXTURE(OneRedis,
                  "of a build that is larger than maxmemory, Redis gets what is asked for, and keeps the rest") {
  const Service with_files(sharing());
  const Service without({"--store", redis.url(), "--cache-mib", "0"}, Service::Uploads::off);
  REQUIRE(with_files.upload(built("linked.debug")).status == 200);
  redis.ask({"CONFIG", "SET", "maxmemory-policy", "allkeys-lru"});
  leave_room(1 << 20);
  REQUIRE(with_files.upload(large_debug_file()).status == 200);

  const std::string id = build_id_of(large_debug_file());
  const std::string trace = fmt::format("#0 (/libc+0x80000) (BuildId: {})\n", id);
  for (int round = 0; round < 2; ++round) {
    const std::string named = with_files.ask("POST /symbolize", trace).body;
    CHECK(named.starts_with("#0 in "));
    CHECK(eventually([&] {
      return with_files.ask("POST /symbolize", trace).body == named &&
             without.ask("POST /symbolize", trace).body == named;
    }));
    redis.ask({"DEL", store::head_key(id)});
  }
  CHECK(names_shop(without));
  CHECK(info("evicted_keys") == 0);
}

TEST_CASE_FIXTURE(OneRedis, "a server with a warm cache sees a better build, and a removed one") {
  store::RedisStore writer(redis.url());
  const Service reader({"--store", redis.url()}, Service::Uploads::off);
  const std::string id = build_id_of(built("symtab"));
  writer.add({built("symtab"), id}, {});
  CHECK(contains(reader.ask("POST /symbolicate", shop_request()).body, "shop::Cart::add(int)"));
  writer.add({built("gcc-dwarf5"), id}, {});
  CHECK_FALSE(writer.add({built("symtab"), id}, {}).is_new);
  CHECK(eventually([&] { return names_shop(reader); }));
  CHECK(writer.remove(id));
  CHECK(redis.ask({"DBSIZE"}).number == 0);
  CHECK(eventually([&] { return !names_shop(reader); }));
}

TEST_CASE_FIXTURE(OneRedis, "with Redis down or hung a server falls back or answers 503, and then recovers") {
  const Service with_files(sharing());
  const Service without({"--store", redis.url(), "--cache-mib", "0"}, Service::Uploads::off);
  redis.kill();
  REQUIRE(with_files.upload(built("linked.debug")).status == 200);
  CHECK(names_shop(with_files));
  CHECK(with_files.ask("GET /healthcheck").body.starts_with("degraded"));
  CHECK(without.ask("POST /symbolicate", shop_request()).status == 503);
  CHECK(without.ask("GET /healthcheck").status == 503);
  redis.start();
  CHECK(eventually([&] { return names_shop(with_files) && names_shop(without); }));

  ::kill(redis.pid(), SIGSTOP);
  const double failures = without.metric("backtrack_redis_failures_total");
  for (int count = 0; count < 20; ++count) CHECK(without.ask("POST /symbolicate", shop_request()).status == 503);
  CHECK(without.metric("backtrack_redis_failures_total") - failures < 10);
  ::kill(redis.pid(), SIGCONT);
  CHECK(eventually([&] { return names_shop(without); }));
}

TEST_CASE_FIXTURE(OneRedis, "restarting Redis under load gives no wrong name, and loses no upload") {
  const Service first(sharing());
  const Service second(sharing());
  const Service oracle;
  const Words fixtures{"gcc-dwarf5", "gcc-dwarf4", "gcc-O0", "gcc-lto"};
  Words requests;
  Words expected;
  for (const std::string& fixture : fixtures) {
    REQUIRE(oracle.upload(built(fixture)).status == 200);
    expected.push_back(oracle.ask("POST /symbolicate", requests.emplace_back(shop_request(fixture))).body);
    REQUIRE(contains(expected.back(), "weigh"));
  }

  std::atomic<std::size_t> acknowledged = 1;
  std::atomic<bool> done = false;
  REQUIRE(first.upload(built(fixtures[0])).status == 200);
  const auto count_wrong = [&](const Service* service) {
    int wrong = 0;
    for (std::size_t count = 0; count < 20'000 && !done; ++count) {
      const std::size_t which = count % acknowledged;
      wrong += service->ask("POST /symbolicate", requests[which]).body == expected[which] ? 0 : 1;
    }
    return wrong;
  };
  std::array loads{std::async(std::launch::async, count_wrong, &first),
                   std::async(std::launch::async, count_wrong, &second)};
  for (; acknowledged < fixtures.size(); ++acknowledged) {
    auto upload = std::async(std::launch::async, [&] { return second.upload(built(fixtures[acknowledged])); });
    redis.kill();
    redis.start();
    CHECK(upload.get().status == 200);
  }
  store::RedisStore store(redis.url());
  CHECK(eventually([&] {
    for (const std::string& request : requests) first.ask("POST /symbolicate", request);
    return store.list().size() == fixtures.size();
  }));
  done = true;
  for (auto& load : loads) CHECK(load.get() == 0);
}

TEST_CASE_FIXTURE(OneRedis, "a server that is killed during an upload leaves all of the build or none") {
  const Service survivor(sharing());
  const std::string file = read_file(large_debug_file());
  const std::string download = "GET /buildid/" + build_id_of(large_debug_file()) + "/debuginfo";
  const auto has_received = [&](std::size_t size) {
    std::error_code gone;
    const std::filesystem::directory_iterator entries(files.path());
    return std::any_of(begin(entries), end(entries), [&](const auto& entry) { return entry.file_size(gone) == size; });
  };
  // While it receives the file, and while it indexes it.
  for (const std::size_t sent : {file.size() / 2 / 4096 * 4096, file.size()}) {
    Service victim(sharing());
    REQUIRE(victim.upload(built("linked.debug")).status == 200);
    const RawClient client(victim.port());
    client.send(head_of("POST /symbols", file.size(), with_token()) + file.substr(0, sent));
    REQUIRE(eventually([&] { return has_received(sent); }));
    ::kill(victim.process().pid(), SIGKILL);
    victim.process().wait();

    const Answer after = survivor.ask(download);
    CHECK((after.status == 404 ? client.answer().status != 200 : after.body == file));
    CHECK(names_shop(survivor));
  }
  CHECK(survivor.upload(large_debug_file()).status == 200);
  CHECK((survivor.ask(download).body == file));
  CHECK(count_files(files.path()) == 4);
}

}  // namespace bt::test
