#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/url.hpp"
#include "posix/descriptor.hpp"

namespace bt::net {

/// A request that is answered with an error status.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& cause) : std::runtime_error(cause), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

/// A request whose head has arrived. Its body is read only if it is asked for.
class HttpRequest {
 public:
  virtual ~HttpRequest() = default;

  virtual const std::string& method() const = 0;
  virtual const std::string& path() const = 0;
  /// These two are empty if there is none.
  virtual std::string header(const std::string& name) const = 0;
  virtual std::string parameter(const std::string& name) const = 0;

  /// Passes on the body as it arrives, decompressed. Throws a Refusal if it is cut, or as soon as it is known to have
  /// over `limit` bytes.
  virtual void read_body(std::uint64_t limit, const std::function<void(std::string_view)>& take) = 0;
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
  std::shared_ptr<const std::string_view> large_body;  ///< In place of `body`, and never copied.
  std::vector<std::pair<std::string, std::string>> headers;

  std::string_view content() const { return large_body ? *large_body : std::string_view(body); }
};

/// A request that has been answered. The method and the path are empty if it was not HTTP.
struct HttpExchange {
  std::string peer;
  std::string method;
  std::string path;
  int status = 0;
  std::uint64_t bytes = 0;
  std::chrono::duration<double> time{};
};

/// HTTP/1.1, with a thread for each connection, so that slow clients hold up nobody else.
class HttpServer {
 public:
  /// Past this, a new connection takes the place of the one that has kept us waiting longest.
  static constexpr std::size_t most_connections = 512;
  /// How long requests under way may go on, once the server is told to stop.
  static constexpr std::chrono::seconds grace{10};

  /// They are called from many threads, and must not throw.
  struct Handlers {
    std::function<HttpResponse(HttpRequest&)> answer;
    std::function<HttpResponse(const Refusal&)> refuse;  ///< For what is not a request at all.
    std::function<void(const HttpExchange&)> record;
  };

  /// Listens at once. Port 0 means any that is free. Throws std::runtime_error.
  HttpServer(Endpoint endpoint, Handlers handlers);

  const Endpoint& endpoint() const { return endpoint_; }

  /// Serves until the descriptor `stopping` is readable, and then until the requests under way are answered.
  void run(int stopping);

 private:
  class Connections;

  Endpoint endpoint_;
  Handlers handlers_;
  posix::Descriptor listener_;
};

}  // namespace bt::net
