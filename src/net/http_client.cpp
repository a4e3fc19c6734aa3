#include "net/http_client.hpp"

#include <fmt/format.h>

#include <utility>

#include "net/curl_handle.hpp"
#include "net/quiet_pipe.hpp"

namespace bt::net {
namespace {

/// Notices a server that moves nothing for too long. libcurl's own limit goes by an average, and so comes seconds late.
struct StallTimer {
  using Clock = std::chrono::steady_clock;

  static int has_run_out(void* self, curl_off_t /*to_receive*/, curl_off_t received, curl_off_t /*to_send*/,
                         curl_off_t sent) {
    auto& timer = *static_cast<StallTimer*>(self);
    if (std::exchange(timer.bytes_moved, received + sent) != received + sent) timer.last_move = Clock::now();
    return Clock::now() - timer.last_move > timer.patience ? 1 : 0;
  }

  std::chrono::seconds patience;
  curl_off_t bytes_moved = 0;
  Clock::time_point last_move = Clock::now();
};

std::size_t append_to_string(char* bytes, std::size_t /*one*/, std::size_t size, void* text) try {
  static_cast<std::string*>(text)->append(bytes, size);
  return size;
} catch (const std::bad_alloc&) {
  return 0;
}

void set_token(CURL* curl, const Url& url) {
  if (url.secret.empty()) return;
  ::curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  ::curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, url.secret.c_str());
}

void set_method(CURL* curl, const HttpCall& call) {
  if (call.method == HttpCall::Method::remove) ::curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "DELETE");
  if (call.method != HttpCall::Method::post) return;
  ::curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
  ::curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body.empty() ? "" : call.body.data());
}

}  // namespace

/// A libcurl handle, which keeps its connection from one call to the next.
struct HttpClient::Handle {
  CurlHandle curl = make_curl_handle();
  std::unique_ptr<curl_slist, decltype(&::curl_slist_free_all)> headers{
      ::curl_slist_append(nullptr, "Content-Type: application/octet-stream"), ::curl_slist_free_all};
};

HttpClient::HttpClient(Url url) : url_(std::move(url)) {}

HttpClient::~HttpClient() {
  const QuietPipe quiet;  // TLS says goodbye.
  idle_.clear();
}

std::unique_ptr<HttpClient::Handle> HttpClient::take_handle() {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Handle> handle = std::move(idle_.back());
    idle_.pop_back();
    ::curl_easy_reset(handle->curl.get());
    return handle;
  }
  auto handle = std::make_unique<Handle>();
  if (!handle->headers) throw std::bad_alloc();
  return handle;
}

HttpAnswer HttpClient::send(const HttpCall& call) {
  const QuietPipe quiet;
  HttpAnswer answer;
  StallTimer timer{call.patience};
  std::unique_ptr<Handle> handle = take_handle();
  CURL* const curl = handle->curl.get();
  set_connection_options(curl, std::chrono::seconds(3));
  set_token(curl, url_);
  set_method(curl, call);
  ::curl_easy_setopt(curl, CURLOPT_URL, (url_.shown() + call.path).c_str());
  ::curl_easy_setopt(curl, CURLOPT_HTTPHEADER, handle->headers.get());
  ::curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_string);
  ::curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer.body);
  ::curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, StallTimer::has_run_out);
  ::curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &timer);
  ::curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

  const CURLcode error = ::curl_easy_perform(curl);
  ::curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);  // The handle outlives the timer.
  if (error != CURLE_OK) throw Unavailable(fmt::format("{} cannot be used: {}", name(), cause_of(error)));
  long status = 0;
  ::curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  answer.status = static_cast<int>(status);

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(handle));
  return answer;
}

}  // namespace bt::net
