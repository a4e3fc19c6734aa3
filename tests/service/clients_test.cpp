#include <fmt/core.h>

#include "service/servers.hpp"
#include "store/bucket_format.hpp"
#include "support/cpu.h"

namespace bt::test {
namespace {

using namespace std::string_literals;

constexpr const char* password = "s3cret-password";

/// A machine that holds no debug files, and both kinds of store.
struct Team {
  Outcome run_with(const Words& words, const Words& environment) const {
    Outcome outcome = run({words, environment + Words{"XDG_CACHE_HOME=/dev/null"}, home.path()});
    CHECK_FALSE_MESSAGE(contains(outcome.out + outcome.err, "s3cret"), outcome.out, outcome.err);
    return outcome;
  }
  Outcome ask(const Words& arguments) const { return run_with(backtrack(arguments), credentials); }

  Outcome look_up(const std::string& store, const Path& file, const std::string& fixture = "linked") const {
    return ask({"addr2line", "--store", store, "-fiCe", file, fmt::format("{:x}", probe(fixture, "inlined"))});
  }

  TempDir home;
  RedisServer redis{password};
  Service service;
  Words stores{redis.url(), service.url()};
  Words credentials{"BACKTRACK_TOKEN="s + token, "BACKTRACK_REDIS_PASSWORD="s + password};
};

}  // namespace

TEST_CASE_FIXTURE(Team, "symbols are added to either store, listed, used by each command, and removed") {
  const std::string id = build_id_of(built("linked"));
  for (const std::string& store : stores) {
    CAPTURE(store);
    const Outcome added = ask({"symbols", "add", "--store", store, built("linked"), apple("fat/App.dSYM")});
    CHECK_MESSAGE(added.status == 0, added.err);
    CHECK(contains(ask({"symbols", "add", "--store", store, built("linked")}).out, "(already there)"));
    CHECK(contains(ask({"symbols", "list", "--store", store}).out, fmt::format("{}  {:8} lines", id, CPU_NAME)));

    CHECK(look_up(store, built("stripped")).out.starts_with("shop::weigh(int)\n"));
    write_file(home / "log", fmt::format("#0 (/gone+{:#x}) (BuildId: {})\n", probe("linked", "inlined"), id));
    CHECK(contains(ask({"symbolize", "--store", store, "log"}).out, "shop::weigh(int)"));
    CHECK(contains(ask({"atos", "--store", store, "-o", apple("bare/My App"), "-l", "0x1000",
                        fmt::format("{:#x}", 0x1000 + apple_offset("after_stop") - 1), "-i"})
                       .out,
                   apple_line("weigh")));

    CHECK(ask({"symbols", "remove", "--store", store, id, apple("fat/App")}).status == 0);
    CHECK(ask({"symbols", "list", "--store", store}).out == "");
    CHECK(is_error(ask({"symbols", "remove", "--store", store, id}), "no index for"));
  }
}

TEST_CASE_FIXTURE(Team, "a build whose DWARF is spread over several files reaches the service whole") {
  for (const char* fixture : {"gcc-split5", "dwz"}) {
    CHECK(contains(ask({"symbols", "add", "--store", service.url(), built(fixture)}).out, " lines "));
    CHECK(contains(service.ask("POST /symbolicate", shop_request(fixture)).body, weigh));
  }
}

TEST_CASE_FIXTURE(Team, "run and a bare preload name a stripped program's leak from either store") {
  write_file(home / "leaky.c",
             "#include <stdlib.h>\nvoid* volatile p;\nint main(void) { p = malloc(40); p = malloc(8); }");
  REQUIRE(run_with({"sh", "-c", "gcc -g -Wl,--build-id leaky.c -o full && strip full -o leaky"}, {}).status == 0);
  write_file(home / "password", password + "\n"s);
  for (const std::string& store : stores) {
    REQUIRE(ask({"symbols", "add", "--store", store, "full"}).status == 0);
    CHECK(contains(ask({"run", "--store", store, "./leaky"}).err, "leaky.c:3"));
    for (const std::string& secret :
         {credentials[1], "BACKTRACK_REDIS_PASSWORD_FILE=" + (home / "password").native()}) {
      const Words environment{"LD_PRELOAD=" + preload_path().native(), "BACKTRACK_OPTIONS=--store " + store, secret};
      CHECK(contains(run_with({home / "leaky"}, environment).err, "leaky.c:3"));
    }
  }
  const std::string with_password = fmt::format("redis://:{}@{}", password, redis.url().substr(8));
  const Outcome outcome = run_with(
      backtrack({"run", "--store", with_password, "--snapshot-dir", "kept", "--json", "kept/json", "./leaky"}), {});
  CHECK(contains(outcome.err, "leaky.c:3"));
  for (const Path& file : std::filesystem::directory_iterator(home / "kept"))
    CHECK_FALSE(contains(read_file(file), "s3cret"));
}

TEST_CASE_FIXTURE(Team, "wrong credentials and wrong addresses are clear errors that do not show them") {
  const auto add_to = [&](const std::string& store) {
    return run_with(backtrack({"symbols", "add", "--store", store, large_debug_file()}), {});
  };
  CHECK(is_error(add_to(service.url()), "Set BACKTRACK_TOKEN"));
  CHECK(is_error(add_to("http://me:s3cret@" + service.url().substr(7)), "the token is wrong"));
  CHECK(is_error(add_to(redis.url()), "NOAUTH"));
  CHECK(is_error(add_to("redis://:s3cret/x@" + redis.url().substr(8)), "refused the password"));
  CHECK(is_error(add_to("redis://me:s3cret"), "must have the form"));
  CHECK(is_error(add_to("ftp://me:s3cret@127.0.0.1"), "must start with"));
  const std::string stray = "redis://:s3cret@" + redis.url().substr(8);
  CHECK(ask({"symbols", "list", stray}).status == 2);
  CHECK(run_with(backtrack({"run", "true"}), {"BACKTRACK_OPTIONS=" + stray}).status == 125);
}

TEST_CASE_FIXTURE(Team, "a client goes straight to the service, whatever proxy or .netrc there is") {
  const Service proxy;
  write_file(home / ".netrc", fmt::format("default login me password {}\n", token));
  const Words environment{"http_proxy=" + proxy.url(), "ALL_PROXY=" + proxy.url(),
                          "no_proxy=", "NO_PROXY=", "HOME=" + home.path().native()};
  std::filesystem::copy(built("linked.debug"), home / "a b&c+%41");
  const Words add = backtrack({"symbols", "add", "--store", service.url(), "a b&c+%41"});
  CHECK(is_error(run_with(add, environment), "a bearer token is needed"));
  CHECK(run_with(add, environment + credentials).status == 0);
  CHECK(contains(service.ask("GET /symbols").body, R"("a b&c+%41")"));
  CHECK_FALSE(contains(proxy.ask("GET /metrics").body, "status=\"4"));
}

TEST_CASE_FIXTURE(Team, "when Redis has lost a bucket or is down, the files here still answer") {
  REQUIRE(ask({"symbols", "add", "--store", redis.url(), built("linked")}).status == 0);
  redis.ask({"DEL", store::bucket_key(build_id_of(built("linked")), probe("linked", "inlined") / store::bucket_size)});
  const std::string trace =
      fmt::format("#0 (/gone+{:#x}) (BuildId: {})\n", probe("linked", "inlined"), build_id_of(built("linked")));
  write_file(home / "log", trace);
  const Outcome lost = ask({"symbolize", "--store", redis.url(), "log"});
  CHECK(lost.out == trace);
  CHECK(contains(lost.err, "Redis has lost part of build"));
  CHECK(look_up(redis.url(), built("linked")).out.starts_with("shop::weigh(int)\n"));

  redis.kill();
  const Outcome down = look_up(redis.url(), built("linked"));
  CHECK(down.out.starts_with("shop::weigh(int)\n"));
  CHECK(contains(down.err, redis.url() + " cannot be used: Connection refused"));
}

TEST_CASE_FIXTURE(Team, "debuginfod-find and gdb fetch a debug file from the service") {
  REQUIRE(ask({"symbols", "add", "--store", service.url(), built("linked")}).status == 0);
  const auto with_cache = [&](const char* name) {
    return Words{"DEBUGINFOD_URLS=" + service.url(), "DEBUGINFOD_CACHE_PATH=" + (home / name).native(), "no_proxy=*"};
  };
  const Outcome found = run_with({"debuginfod-find", "debuginfo", built("stripped")}, with_cache("find"));
  REQUIRE_MESSAGE(found.status == 0, found.err);
  CHECK(read_file(found.out.substr(0, found.out.find('\n'))) == read_file(built("linked.debug")));
  CHECK(run_with({"debuginfod-find", "debuginfo", "abcdef12"}, with_cache("find")).status != 0);

  const Outcome gdb = run_with(
      {"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled on", "-ex", "info line main", built("stripped")},
      with_cache("gdb"));
  CHECK_MESSAGE(contains(gdb.out, "shop.cpp"), gdb.err);
}

TEST_CASE("the network code is loaded only when it is asked for") {
  const Outcome outcome = run({backtrack({"addr2line", "-e", built("linked"), "0"}), {"LD_DEBUG=files"}});
  CHECK(contains(outcome.err, "libdw"));
  for (const char* library : {"libcurl", "hiredis", "libssl"}) CHECK_FALSE(contains(outcome.err, library));
}

}  // namespace bt::test
