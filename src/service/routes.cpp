#include "service/routes.hpp"

#include <fmt/core.h>
#include <strings.h>

#include "service/log.hpp"
#include "service/sentry.hpp"
#include "store/entry_json.hpp"
#include "store/lookup_format.hpp"
#include "symbolize/rewriter.hpp"

namespace bt::service {
namespace {

using net::HttpRequest;
using net::HttpResponse;
using net::Refusal;

constexpr const char* json_type = "application/json";
constexpr const char* text_type = "text/plain; charset=utf-8";
constexpr const char* bytes_type = "application/octet-stream";

HttpResponse error_response(int status, const std::string& cause) {
  HttpResponse response{status, json_type, store::error_to_json(cause)};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

/// In a time that does not tell how much of a guess was right.
bool is_same_secret(std::string_view guess, std::string_view secret) {
  volatile std::size_t difference = guess.size() ^ secret.size();
  for (std::size_t at = 0; at < guess.size(); ++at) {
    difference = difference | static_cast<unsigned char>(guess[at] ^ secret[at % secret.size()]);
  }
  return difference == 0;
}

/// Sentry's `debug_id` of an ELF file is its build id, cut or padded with zeroes to 16 bytes.
void complete_build_ids(std::vector<sentry::Image>& images, const DiskStore& disk) {
  if (std::ranges::none_of(images, &sentry::Image::id_is_prefix)) return;
  std::map<std::string, std::string> by_prefix;
  for (const std::string& id : disk.ids()) by_prefix[fmt::format("{:0<32.32}", id)] = id;
  for (sentry::Image& image : images) {
    if (image.id_is_prefix && by_prefix.contains(image.build_id)) image.build_id = by_prefix[image.build_id];
  }
}

}  // namespace

struct Routes::Route {
  std::string_view method;
  std::string_view path;
  HttpResponse (Routes::*answer)(HttpRequest&, std::string_view);

  /// What stands for the *, if `asked` is this route's path.
  std::optional<std::string_view> match(std::string_view asked) const {
    const std::size_t star = path.find('*');
    if (star == std::string_view::npos) return asked == path ? std::optional<std::string_view>("") : std::nullopt;
    if (asked.size() < path.size() || !asked.starts_with(path.substr(0, star)) ||
        !asked.ends_with(path.substr(star + 1))) {
      return std::nullopt;
    }
    return asked.substr(star, asked.size() + 1 - path.size());
  }
};

/// A body in memory. Answering a large one takes many times its size, so only a few are answered at once. They wait
/// for that after they have arrived, and small ones never wait.
struct Routes::Body {
  Body(Routes& routes, HttpRequest& request) {
    request.read_body(largest_body, [&](std::string_view piece) { bytes += piece; });
    if (bytes.size() > 64 << 10) permit.emplace(routes.large_requests_);
  }

  std::string bytes;
  std::optional<posix::Semaphore::Permit> permit;
};

std::span<const Routes::Route> Routes::table() {
  static constexpr auto routes = std::to_array<Route>({
      {"POST", "/symbolicate", &Routes::symbolicate},
      {"POST", "/symbolize", &Routes::symbolize},
      {"POST", "/lookup", &Routes::lookup},
      {"POST", "/symbols", &Routes::upload},
      {"GET", "/symbols", &Routes::list},
      {"DELETE", "/symbols/*", &Routes::remove},
      {"GET", "/buildid/*/debuginfo", &Routes::debuginfo},
      {"GET", "/healthcheck", &Routes::healthcheck},
      {"GET", "/metrics", &Routes::metrics},
  });
  return routes;
}

HttpResponse Routes::answer(HttpRequest& request) try { return dispatch(request); } catch (const Refusal& refusal) {
  return refuse(refusal);
} catch (const net::Unavailable& error) {
  return error_response(503, error.what());
} catch (const std::system_error& error) {
  log_line(fmt::format("backtrack: {}", error.what()));  // Our paths are for the log alone.
  return error_response(500, "the server's storage failed: " + error.code().message());
} catch (const std::exception& error) {
  log_line(fmt::format("backtrack: {}", error.what()));
  return error_response(500, "the server failed, and its log says why");
}

HttpResponse Routes::refuse(const Refusal& refusal) { return error_response(refusal.status(), refusal.what()); }

HttpResponse Routes::dispatch(HttpRequest& request) {
  const std::string method = request.method() == "HEAD" ? "GET" : request.method();
  std::string allowed;
  for (const Route& route : table()) {
    const std::optional<std::string_view> id = route.match(request.path());
    if (id && route.method == method) return (this->*route.answer)(request, *id);
    if (id) allowed.append(allowed.empty() ? "" : ", ").append(route.method);
  }
  if (allowed.empty()) throw Refusal(404, "there is no such route");
  HttpResponse response = error_response(405, "this route takes " + allowed);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

void Routes::count(const net::HttpExchange& exchange) {
  const auto route =
      std::ranges::find_if(table(), [&](const Route& one) { return one.match(exchange.path).has_value(); });
  metrics_.count_request(route != table().end() ? route->path : "other", exchange.status, exchange.time);
}

void Routes::authorize(const HttpRequest& request) const {
  if (token_.empty()) throw Refusal(403, "uploads are off, since the server was given no --token-file");
  constexpr std::string_view scheme = "Bearer ";
  const std::string given = request.header("Authorization");
  if (::strncasecmp(given.c_str(), scheme.data(), scheme.size()) != 0) throw Refusal(401, "a bearer token is needed");
  if (!is_same_secret(std::string_view(given).substr(scheme.size()), token_)) throw Refusal(401, "the token is wrong");
}

/// `room` is how many frames the request may still ask for.
void Routes::check_size(std::span<const symbols::Query> queries, std::size_t& room) {
  std::size_t frames = 0;
  for (const symbols::Query& query : queries) frames += query.code.size() + query.data.size();
  if (frames > room || queries.size() > store::most_modules) {
    throw Refusal(413, fmt::format("a request may have at most {} frames and {} modules", store::most_frames,
                                   store::most_modules));
  }
  room -= frames;
}

HttpResponse Routes::symbolicate(HttpRequest& request, std::string_view /*id*/) {
  const Body body(*this, request);
  sentry::Request parsed = sentry::parse_request(body.bytes);
  if (repository_.disk()) complete_build_ids(parsed.images, *repository_.disk());
  sentry::Answer answer = sentry::symbolicate(parsed, [&](auto queries) { return repository_.look_up_all(queries); });
  metrics_.count_frames(answer.frames_by_status);
  return {200, json_type, std::move(answer.json)};
}

HttpResponse Routes::symbolize(HttpRequest& request, std::string_view /*id*/) {
  const Body body(*this, request);
  std::mutex mutex;
  std::size_t room = store::most_frames;
  bool found = false;
  std::string failure;
  // The repository is the only source, so the paths in the text lead nowhere.
  symbols::Resolver resolver(std::make_unique<store::BatchSource>([&](std::span<const symbols::Query> queries) {
    const std::scoped_lock lock(mutex);
    check_size(queries, room);
    std::vector<store::Reply> replies = repository_.look_up_all(queries);
    for (const store::Reply& reply : replies) {
      found |= reply.build.has_value();
      if (reply.unreachable) failure = reply.warning;
    }
    return replies;
  }));
  symbolize::Rewriter rewriter(resolver, [](const std::string& /*warning*/) {});
  std::string text = rewriter.feed(body.bytes);
  text += rewriter.finish();
  if (!found && !failure.empty()) throw net::Unavailable(failure);
  return {200, text_type, std::move(text), nullptr, {{"X-Content-Type-Options", "nosniff"}}};
}

HttpResponse Routes::lookup(HttpRequest& request, std::string_view /*id*/) {
  const Body body(*this, request);
  std::vector<symbols::Query> queries;
  try {
    queries = store::decode_queries(body.bytes);
  } catch (const symbols::Error& error) {
    throw Refusal(400, fmt::format("the body cannot be read: {}", error.what()));
  }
  std::size_t room = store::most_frames;
  check_size(queries, room);
  return {200, bytes_type, store::encode_replies(repository_.look_up(queries))};
}

HttpResponse Routes::upload(HttpRequest& request, std::string_view /*id*/) {
  authorize(request);
  Upload file = repository_.disk()->begin_upload();
  request.read_body(largest_upload, [&](std::string_view piece) { file.append(piece); });
  const std::string name = request.parameter("name").substr(0, 255);
  return {200, json_type, store::added_to_json(repository_.keep(file, name.empty() ? "the upload" : name))};
}

HttpResponse Routes::list(HttpRequest& /*request*/, std::string_view /*id*/) {
  return {200, json_type, store::entries_to_json(repository_.list())};
}

HttpResponse Routes::remove(HttpRequest& request, std::string_view id) {
  authorize(request);
  if (!repository_.remove(symbols::parse_build_id(id).value_or(""))) throw Refusal(404, "there is no such build");
  return {204};
}

HttpResponse Routes::debuginfo(HttpRequest& /*request*/, std::string_view id) {
  const DiskStore* disk = repository_.disk();
  const auto file = disk ? disk->debug_file(symbols::parse_build_id(id).value_or("")) : nullptr;
  if (!file) throw Refusal(404, "there is no debug file for that build");
  return {200, bytes_type, "", file, {{"X-DEBUGINFOD-SIZE", std::to_string(file->size())}}};
}

HttpResponse Routes::healthcheck(HttpRequest& /*request*/, std::string_view /*id*/) try {
  if (repository_.redis()) repository_.redis()->ping();
  return {200, text_type, "ok"};
} catch (const net::Unavailable& error) {
  if (!repository_.disk()) throw;
  return {200, text_type, fmt::format("degraded: {}", error.what())};
}

HttpResponse Routes::metrics(HttpRequest& /*request*/, std::string_view /*id*/) {
  return {200, "text/plain; version=0.0.4", metrics_.text(repository_)};
}

}  // namespace bt::service
