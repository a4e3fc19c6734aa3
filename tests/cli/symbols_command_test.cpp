#include <fmt/core.h>

#include <csignal>

#include "cli/words.hpp"
#include "support/terminal.hpp"
#include "symbols/apple.hpp"

namespace bt::test {

using namespace symbols::test;

namespace {

/// A user with an empty cache.
struct User {
  Command command(const Words& words) const {
    return {words, environment + Words{"XDG_CACHE_HOME=" + (home / "cache").native()}, home.path()};
  }
  Outcome ask(const Words& arguments) const { return run(command(backtrack(arguments))); }
  std::string must(const Words& words) const {
    const Outcome outcome = run(command(words));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  }

  /// `leaky` is stripped, and `leaky.debug` is where no search leads.
  void build_leaky(const Words& flags = {}) const {
    write_file(home / "leaky.c", R"(#include <stdlib.h>
      void* volatile kept;
      static inline __attribute__((always_inline)) void lose(void) { kept = malloc(40); }
      int main(void) { lose(); kept = malloc(8); })");
    must(Words{"gcc", "-O1", "-g", "-Wl,--build-id", "leaky.c", "-o", "leaky"} + flags);
    std::filesystem::create_directory(home / "kept");
    must({"objcopy", "--only-keep-debug", "leaky", "kept/leaky.debug"});
    must({"strip", "leaky"});
  }

  TempDir home;
  Words environment;
};

}  // namespace

TEST_CASE_FIXTURE(User, "symbols are added from files and bundles, listed, and removed by id or by path") {
  const Outcome added = ask({"symbols", "add", built("linked"), apple("fat/App.dSYM")});
  CHECK(added.status == 0);
  CHECK(added.err == "");
  const std::string listed = ask({"symbols", "list"}).out;
  for (const std::string& id : {build_id_of(built("linked")), apple_uuid("arm64"), apple_uuid("x86_64")}) {
    CHECK(contains(added.out, id));
    CHECK(contains(listed, id));
  }
  CHECK(ask({"symbols", "list", "--store", "elsewhere"}).out == "");
  CHECK(contains(ask({"atos", "-offset", "-o", apple("bare/My App"), fmt::format("{:x}", apple_offset("_stop"))}).out,
                 apple_line("stop")));

  CHECK(ask({"symbols", "remove", build_id_of(built("linked")), apple("fat/App")}).status == 0);
  CHECK(ask({"symbols", "list"}).out == "");
  CHECK(is_error(ask({"symbols", "remove", "abcdef"}), "no index for abcdef"));
}

TEST_CASE_FIXTURE(User, "a file that cannot be added is named, and the others are still added") {
  const Outcome outcome = ask({"symbols", "add", "none", built("no-id"), built("linked.probes"), built("zstd")});
  CHECK(outcome.status == 1);
  for (const char* cause : {"none: No such file", "no-id has no build id", "probes: not an ELF or Mach-O file"}) {
    CHECK(contains(outcome.err, cause));
  }
  CHECK(contains(ask({"symbols", "list"}).out, "zstd"));
  CHECK(is_error(ask({"symbols", "add", "--store", "/dev/null/x", built("zstd")}), "cannot make the directory"));
}

TEST_CASE_FIXTURE(User, "a terminal is shown the progress") {
  Terminal terminal;
  Command adding = command(backtrack({"symbols", "add", apple("fat/App.dSYM")}));
  adding.terminal = terminal.path();
  Child child(adding);
  terminal.expect("Indexing: 1 of 2 done");
  CHECK(child.wait().status == 0);
}

TEST_CASE_FIXTURE(User, "a writer that is killed in mid-write leaves no index") {
  const Words add = backtrack({"symbols", "add", built("gcc-dwarf5")});
  CHECK(run(command(Words{"prlimit", "--fsize=500", "--core=0"} + add)).signal == SIGXFSZ);
  CHECK(ask({"symbols", "list"}).out == "");
  must(add);
  CHECK(contains(ask({"symbols", "list"}).out, " lines "));
}

TEST_CASE_FIXTURE(User, "a snapshot of a stripped program that is gone gives the report of the original run") {
  build_leaky();
  const Outcome original =
      ask({"run", "--reachable", "--debug-dir", "kept", "--snapshot-dir", "snapshots", "--json", "1.json", "./leaky"});
  REQUIRE(original.status == 23);
  CHECK(contains(original.err, "leaky.c:3"));
  CHECK(contains(read_file(home / "1.json"), R"("name":"kept")"));

  must(backtrack({"symbols", "add", "--store", "store", "kept"}));
  std::filesystem::remove(home / "leaky");
  std::filesystem::remove_all(home / "kept");
  CHECK(ask({"report", "--reachable", "--store", "store", "--json", "2.json", "snapshots"}).out == original.err);
  CHECK(read_file(home / "2.json") == read_file(home / "1.json"));
}

TEST_CASE_FIXTURE(User, "the C library's debug file is indexed after a run, and the next report is the same") {
  build_leaky();
  const Outcome first = ask({"run", "--full", "--snapshot-dir", "snapshots", "./leaky"});
  REQUIRE_MESSAGE(contains(first.err, "libc_start_call_main.h"), "libc6-dbg must be installed");
  CHECK(eventually([&] { return contains(ask({"symbols", "list"}).out, ".debug (cached)"); }, std::chrono::minutes(3)));
  CHECK(ask({"report", "--full", "snapshots"}).out == first.err);
}

TEST_CASE_FIXTURE(User, "symbolize names the frames of a real sanitizer's report") {
  build_leaky({"-fsanitize=leak"});
  const Outcome raw = run({.arguments = {home / "leaky"}, .environment = {"LSAN_OPTIONS=symbolize=0"}});
  REQUIRE_MESSAGE(contains(raw.err, "leaky+0x"), raw.err);
  write_file(home / "log", raw.err);
  must(backtrack({"symbols", "add", "kept"}));
  const std::string named = ask({"symbolize", "log"}).out;
  CHECK(contains(named, "in lose " + (home / "leaky.c").native() + ":3:"));
  CHECK(named.starts_with(raw.err.substr(0, raw.err.find('#'))));
}

TEST_CASE_FIXTURE(User, "a debug file that is nowhere here is fetched from debuginfod") {
  write_file(home / "served/buildid" / build_id_of(built("linked")) / "debuginfo", read_file(built("linked.debug")));
  write_file(home / "served/buildid" / build_id_of(built("dynsym")) / "debuginfo", read_file(built("linked.debug")));
  const Child server(
      command({"python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", "served", "0"}));
  REQUIRE(eventually([&] { return contains(server.out(), "/) ..."); }));
  const std::string banner = server.out();
  const std::string url = banner.substr(banner.find("http://"), banner.find("/) ...") - banner.find("http://"));

  const auto look_up_in = [&](const std::string& fixture) {
    return ask({"addr2line", "-fCe", built(fixture), fmt::format("{:x}", probe(fixture, "inlined"))});
  };
  environment = {"LD_DEBUG=files"};
  const Outcome without = look_up_in("stripped");
  CHECK(without.out == "??\n??:0\n");
  CHECK_FALSE(contains(without.err, "libdebuginfod"));

  environment = {"DEBUGINFOD_URLS=" + url, "DEBUGINFOD_CACHE_PATH=" + (home / "downloads").native(), "no_proxy=*"};
  CHECK(look_up_in("stripped").out.starts_with("shop::weigh(int)\n"));
  const Outcome wrong_file = look_up_in("dynsym");
  CHECK(wrong_file.out == "shop::Cart::add(int)\n??:?\n");
  CHECK(contains(wrong_file.err, "is for build"));
}

}  // namespace bt::test
