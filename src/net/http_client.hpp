#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "net/url.hpp"

namespace bt::net {

struct HttpCall {
  enum class Method : std::uint8_t { get, post, remove };

  Method method = Method::get;
  std::string path;  ///< Below the URL's own.
  std::string_view body;
  std::chrono::seconds patience{30};  ///< For each read and write.
};

struct HttpAnswer {
  int status = 0;
  std::string body;
};

/// Kept-alive connections to one server, over TLS if the scheme is https. The URL's secret is sent as a bearer token.
/// No redirect is followed and no proxy is used, so it goes nowhere else. Safe across threads.
class HttpClient {
 public:
  explicit HttpClient(Url url);
  ~HttpClient();

  /// Throws Unavailable if no answer comes.
  HttpAnswer send(const HttpCall& call);

  std::string name() const { return url_.shown(); }

 private:
  struct Handle;

  std::unique_ptr<Handle> take_handle();

  Url url_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Handle>> idle_;
};

}  // namespace bt::net
