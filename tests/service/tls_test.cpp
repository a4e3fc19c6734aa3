#include <fmt/core.h>

#include "service/servers.hpp"
#include "support/port.hpp"

namespace bt::test {
namespace {

using namespace std::string_literals;

struct Trusting {
  Outcome ask(const Words& arguments, const Words& environment) const {
    const Words base{"XDG_CACHE_HOME=/dev/null", "SSL_CERT_FILE", "SSL_CERT_DIR", "BACKTRACK_TOKEN="s + token};
    return run({backtrack(arguments), base + environment});
  }

  Outcome add(const std::string& store, const Words& environment, const Path& file = built("linked")) const {
    return ask({"symbols", "add", "--store", store, file}, environment);
  }

  bool names_shop(const std::string& store, const Words& environment) const {
    const std::string address = fmt::format("{:x}", probe("linked", "inlined"));
    return ask({"addr2line", "--store", store, "-fiCe", built("stripped"), address}, environment)
        .out.starts_with("shop::weigh(int)\n");
  }

  Certificate certificate;
  Words trust{"SSL_CERT_FILE=" + certificate.file.native()};
  Certificate other;
  Words distrust{"SSL_CERT_FILE=" + other.file.native()};
};

/// The manual's example, with `changes` made to its addresses and paths.
std::string nginx_example(const std::vector<std::pair<std::string, std::string>>& changes) {
  const std::string manual = read_file(source_path("docs/service.md"));
  const std::size_t start = manual.find('\n', manual.find("```nginx"));
  std::string example = manual.substr(start, manual.find("```", start) - start);
  for (const auto& [from, to] : changes) example.replace(example.find(from), from.size(), to);
  return example;
}

}  // namespace

TEST_CASE_FIXTURE(Trusting, "Redis is reached over TLS, with a client's certificate, and only if it is trusted") {
  const std::string port = std::to_string(free_port());
  const RedisServer redis("", {"--tls-port", port, "--tls-cert-file", certificate.file, "--tls-key-file",
                               certificate.with_key, "--tls-ca-cert-file", certificate.file});
  const std::string store = "rediss://127.0.0.1:" + port;
  const Words known = trust + Words{"BACKTRACK_REDIS_CERTIFICATE_FILE=" + certificate.with_key.native()};

  CHECK(is_error(add(store, distrust), "its certificate is not trusted"));
  CHECK(is_error(add("rediss://localhost:" + port, known), "its certificate is not trusted"));
  CHECK(is_error(add(store, trust), "BACKTRACK_REDIS_CERTIFICATE_FILE"));
  CHECK(is_error(add(store, trust + Words{"BACKTRACK_REDIS_CERTIFICATE_FILE=/absent"}), "cannot be read"));
  CHECK(is_error(add("redis://127.0.0.1:" + port, known), "rediss://"));
  CHECK(redis.ask({"DBSIZE"}).number == 0);

  CHECK(add(store, known).status == 0);
  CHECK(add(store, known, large_debug_file()).status == 0);
  CHECK(names_shop(store, known));
  const Service service({"--store", store, "--cache-mib", "0"}, Service::Uploads::off, known);
  for (int count = 0; count < 3; ++count) CHECK(contains(service.ask("POST /symbolicate", shop_request()).body, weigh));
  CHECK(service.metric("backtrack_redis_failures_total") == 0);
}

TEST_CASE_FIXTURE(Trusting, "the manual's nginx serves an https client from two servers, and from one that is left") {
  const RedisServer redis;
  const TempDir home;
  const Words sharing{"--store", redis.url(), "--files", home / "files"};
  std::optional<Service> first(std::in_place, sharing);
  const Service second(sharing);
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  const std::string example = nginx_example({{"10.0.0.11:3021", first->url().substr(7)},
                                             {"10.0.0.12:3021", second.url().substr(7)},
                                             {"listen 443", "listen " + address},
                                             {"/etc/ssl/symbols.pem", certificate.file},
                                             {"/etc/ssl/symbols.key", certificate.with_key}});
  std::string own_files = "access_log off;";
  for (const char* kind : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"}) {
    own_files += fmt::format(" {0}_temp_path {0};", kind);
  }
  write_file(
      home / "nginx.conf",
      fmt::format("daemon off; master_process off; pid pid; events {{}}\nhttp {{ {} {} }}\n", own_files, example));
  const Child nginx({{"/usr/sbin/nginx", "-e", "stderr", "-p", home.path(), "-c", "nginx.conf"}});
  REQUIRE_MESSAGE(eventually([&] { return std::filesystem::exists(home / "pid"); }), nginx.err());

  const std::string store = "https://" + address;
  CHECK(is_error(add(store, distrust), "its certificate is not trusted"));
  CHECK(is_error(add(store, trust + Words{"BACKTRACK_TOKEN=other"}), "the token is wrong"));
  CHECK(add(store, trust).status == 0);
  CHECK_MESSAGE(add(store, trust, large_debug_file()).status == 0, "it is larger than nginx's own limit");
  for (int count = 0; count < 2; ++count) CHECK(names_shop(store, trust));
  first.reset();
  for (int count = 0; count < 2; ++count) CHECK(names_shop(store, trust));
}

}  // namespace bt::test
