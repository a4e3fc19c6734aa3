#include "net/http_client.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <utility>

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

int close_on_exec(void* /*context*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  return ::fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

void set_connection_options(CURL* curl, const Url& url) {
  ::curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  ::curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 3L);
  ::curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
  ::curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // Otherwise http_proxy, which may be set for the checked program, would be given the token.
  ::curl_easy_setopt(curl, CURLOPT_PROXY, "");
  // libcurl names the system's authorities itself, so OpenSSL never looks at these.
  if (const char* file = std::getenv("SSL_CERT_FILE"); file && *file) ::curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  if (const char* path = std::getenv("SSL_CERT_DIR"); path && *path) ::curl_easy_setopt(curl, CURLOPT_CAPATH, path);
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

std::string cause_of(CURLcode error) {
  switch (error) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
      return "no connection could be made";
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
      return "it did not answer";
    case CURLE_SEND_ERROR:
      return "it did not take the whole request";
    case CURLE_PEER_FAILED_VERIFICATION:
      return "its certificate is not trusted. SSL_CERT_FILE can name your own authority";
    case CURLE_SSL_CACERT_BADFILE:
      return "the certificate authorities cannot be read. SSL_CERT_FILE can name a file of them";
    default:
      return ::curl_easy_strerror(error);
  }
}

}  // namespace

/// A libcurl handle, which keeps its connection from one call to the next.
struct HttpClient::Handle {
  std::unique_ptr<CURL, decltype(&::curl_easy_cleanup)> curl{::curl_easy_init(), ::curl_easy_cleanup};
  std::unique_ptr<curl_slist, decltype(&::curl_slist_free_all)> headers{
      ::curl_slist_append(nullptr, "Content-Type: application/octet-stream"), ::curl_slist_free_all};
};

HttpClient::HttpClient(Url url) : url_(std::move(url)) {
  static const CURLcode started = ::curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw std::runtime_error("libcurl cannot start: " + cause_of(started));
}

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
  if (!handle->curl || !handle->headers) throw std::bad_alloc();
  return handle;
}

HttpAnswer HttpClient::send(const HttpCall& call) {
  const QuietPipe quiet;
  HttpAnswer answer;
  StallTimer timer{call.patience};
  std::unique_ptr<Handle> handle = take_handle();
  CURL* const curl = handle->curl.get();
  set_connection_options(curl, url_);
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
