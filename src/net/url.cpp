#include "net/url.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "posix/descriptor.hpp"

namespace bt::net {
namespace {

using CurlText = std::unique_ptr<char, decltype(&::curl_free)>;

std::string checked_secret(std::string_view text, const std::string& source) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view space = " \t\r\n";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(space)));
  text = text.substr(0, text.find_last_not_of(space) + 1);
  if (text.empty()) throw std::runtime_error(source + " is empty");
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
    throw std::runtime_error(source + " must be one line of text");
  }
  return std::string(text);
}

}  // namespace

std::optional<Endpoint> Endpoint::parse(std::string_view text, std::optional<std::uint16_t> default_port) {
  std::optional<std::uint16_t> port = default_port;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    const auto [end, error] = std::from_chars(text.data() + colon + 1, text.data() + text.size(), port.emplace());
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  const auto is_allowed = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  };
  if (!port || text.empty() || !std::ranges::all_of(text, is_allowed)) return std::nullopt;
  return Endpoint{std::string(text), *port};
}

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Url Url::parse(std::string_view text, std::uint16_t default_port) {
  Url url{.scheme = std::string(text.substr(0, text.find("://")))};
  text.remove_prefix(std::min(text.size(), url.scheme.size() + 3));

  // Up to the last @, so that no part of a password with an unescaped / or @ can pass for a host, and be shown.
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    const std::string credentials(text.substr(0, at));
    const std::size_t colon = credentials.find(':');
    if (colon != std::string_view::npos) url.user = percent_decoded(credentials.substr(0, colon));
    url.secret = percent_decoded(credentials.substr(colon + 1));
    text.remove_prefix(at + 1);
  }
  const std::size_t slash = std::min(text.size(), text.find('/'));
  const std::optional<Endpoint> endpoint = Endpoint::parse(text.substr(0, slash), default_port);
  if (!endpoint || text.find_first_of("?# ") != std::string_view::npos) {
    throw std::runtime_error("the store's address must have the form SCHEME://HOST[:PORT][/PATH]");
  }
  url.endpoint = *endpoint;
  url.path = text.substr(slash);
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

std::string Url::shown() const { return fmt::format("{}://{}{}", scheme, endpoint.text(), path); }

std::string percent_encoded(const std::string& text) {
  const CurlText encoded(::curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())), ::curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

std::string percent_decoded(const std::string& text) {
  int size = 0;
  const CurlText decoded(::curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size),
                         ::curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string query_value(const std::string& query, const std::string& name) {
  const std::size_t start = ('&' + query).find('&' + name + '=');
  if (start == std::string::npos) return "";
  std::string value = query.substr(start, query.find('&', start) - start).substr(name.size() + 1);
  std::ranges::replace(value, '+', ' ');
  return percent_decoded(value);
}

std::string read_secret(const std::string& path) {
  const posix::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  if (!file || !posix::read_all(file.get(), text)) posix::throw_errno("cannot read " + path);
  return checked_secret(text, path);
}

std::string secret_from_environment(const std::string& variable) {
  if (const char* value = std::getenv(variable.c_str()); value != nullptr && *value != '\0') {
    return checked_secret(value, variable);
  }
  const char* path = std::getenv((variable + "_FILE").c_str());
  return path != nullptr && *path != '\0' ? read_secret(path) : "";
}

}  // namespace bt::net
