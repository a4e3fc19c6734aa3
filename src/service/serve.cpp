#include "service/serve.hpp"

#include <fmt/chrono.h>
#include <malloc.h>
#include <sys/signalfd.h>

#include <csignal>

#include "service/log.hpp"
#include "service/routes.hpp"

namespace bt::service {
namespace {

/// Readable from the first SIGTERM or SIGINT on, since nobody reads it.
posix::Descriptor stop_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTERM);
  ::sigaddset(&signals, SIGINT);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  posix::Descriptor descriptor(::signalfd(-1, &signals, SFD_CLOEXEC));
  if (!descriptor) posix::throw_errno("cannot wait for signals");
  return descriptor;
}

Repository::Config config_of(const ServeOptions& options) {
  namespace fs = std::filesystem;
  if (!store::is_url(options.store)) {
    return {.disk = DiskStore::Directories{options.files.value_or(fs::path(options.store) / "files"), options.store}};
  }
  if (!net::is_redis_url(options.store))
    throw std::invalid_argument("--store must be a directory or redis://… or rediss://…");
  if (options.token_file && !options.files) {
    throw std::invalid_argument("uploads need --files DIR, since Redis is only a cache");
  }
  Repository::Config config{.redis = options.store};
  if (options.files) config.disk = DiskStore::Directories{*options.files, fs::path(*options.files) / "indexes"};
  if (options.cache_bytes) config.cache_bytes = *options.cache_bytes;
  return config;
}

void log_exchange(const net::HttpExchange& exchange) {
  const auto or_dash = [](std::string_view text) { return text.empty() ? "-" : text.substr(0, 200); };
  log_line(fmt::format("{:%FT%TZ} {} {} {} {} {} B {:.3f} ms", fmt::gmtime(std::time(nullptr)), or_dash(exchange.peer),
                       or_dash(exchange.method), or_dash(store::without_credentials(exchange.path)), exchange.status,
                       exchange.bytes, exchange.time.count() * 1e3));
}

}  // namespace

void serve(const ServeOptions& options) {
  const std::optional<net::Endpoint> endpoint = net::Endpoint::parse(options.listen);
  if (!endpoint) throw std::invalid_argument("--listen takes HOST:PORT, not '" + options.listen + "'");
  const Repository::Config config = config_of(options);
  const std::string token = options.token_file ? net::read_secret(*options.token_file) : "";

  const posix::Descriptor stopping = stop_signals();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Left to adapt, glibc would keep as much as the largest upload ever needed, in each thread's arena.
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 4 << 20);

  Repository repository(config);
  if (!token.empty()) repository.disk()->prepare_for_uploads();
  Routes routes(repository, token);
  net::HttpServer server(*endpoint, {.answer = [&](net::HttpRequest& request) { return routes.answer(request); },
                                     .refuse = Routes::refuse,
                                     .record =
                                         [&](const net::HttpExchange& exchange) {
                                           routes.count(exchange);
                                           log_exchange(exchange);
                                         }});
  log_line(fmt::format("backtrack: listening on http://{} (uploads are {})", server.endpoint().text(),
                       token.empty() ? "off" : "on"));
  server.run(stopping.get());
  log_line("backtrack: stopped");
}

}  // namespace bt::service
