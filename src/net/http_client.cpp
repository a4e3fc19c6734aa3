#include "net/http_client.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <utility>

#include "net/quiet_pipe.hpp"

namespace bt::net {
namespace {

httplib::Result perform(httplib::Client& client, const std::string& path, const HttpCall& call) {
  if (call.method == HttpCall::Method::get) return client.Get(path);
  if (call.method == HttpCall::Method::remove) return client.Delete(path);
  if (call.body.empty()) return client.Post(path);
  // A provider, since httplib would copy a body, and a debug file may have gigabytes.
  const auto provide = [&](std::size_t offset, std::size_t size, httplib::DataSink& sink) {
    sink.write(call.body.data() + offset, std::min<std::size_t>(size, 1 << 20));
    return true;
  };
  return client.Post(path, call.body.size(), provide, "application/octet-stream");
}

std::string cause_of(httplib::Error error) {
  switch (error) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      return "no connection could be made";
    case httplib::Error::Read:
      return "it did not answer";
    case httplib::Error::Write:
      return "it did not take the whole request";
    case httplib::Error::SSLServerVerification:
      return "its certificate is not trusted. SSL_CERT_FILE can name your own authority";
    default:
      return httplib::to_string(error);
  }
}

}  // namespace

HttpClient::HttpClient(Url url) : url_(std::move(url)) {}

HttpClient::~HttpClient() {
  const QuietPipe quiet;  // TLS says goodbye.
  idle_.clear();
}

std::unique_ptr<httplib::Client> HttpClient::take_client() {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    std::unique_ptr<httplib::Client> client = std::move(idle_.back());
    idle_.pop_back();
    return client;
  }
  auto client = std::make_unique<httplib::Client>(url_.scheme + "://" + url_.endpoint.text());
  client->set_connection_timeout(std::chrono::seconds(3));
  client->set_keep_alive(true);
  client->set_tcp_nodelay(true);
  client->set_url_encode(false);
  if (!url_.secret.empty()) client->set_bearer_token_auth(url_.secret);
  return client;
}

HttpAnswer HttpClient::send(const HttpCall& call) {
  const QuietPipe quiet;
  std::unique_ptr<httplib::Client> client = take_client();
  client->set_read_timeout(call.patience);
  client->set_write_timeout(call.patience);
  httplib::Result result = perform(*client, url_.path + call.path, call);
  if (!result) throw Unavailable(fmt::format("{} cannot be used: {}", name(), cause_of(result.error())));
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(client));
  return {result->status, std::move(result->body)};
}

std::string query_escaped(const std::string& text) { return httplib::detail::encode_query_param(text); }

}  // namespace bt::net
