#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bt::net {

/// A server could not be reached, or would not answer. The message names it, and holds no credential.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Endpoint {
  std::string host;  ///< An IPv6 address has no brackets.
  std::uint16_t port = 0;

  /// `HOST:PORT`, or `HOST` if there is a `default_port`.
  static std::optional<Endpoint> parse(std::string_view text, std::optional<std::uint16_t> default_port = std::nullopt);
  std::string text() const;
};

/// `SCHEME://[[USER:]SECRET@]HOST[:PORT][/PATH]`
struct Url {
  std::string scheme;
  std::string user;
  std::string secret;
  Endpoint endpoint;
  std::string path;  ///< Empty, or with a slash at its start and none at its end.

  /// Throws std::runtime_error, whose message quotes nothing of `text`.
  static Url parse(std::string_view text, std::uint16_t default_port);
  /// Without the user and the secret.
  std::string shown() const;
};

std::string percent_encoded(const std::string& text);
std::string percent_decoded(const std::string& text);
/// The first value of `name` in a query such as `a=1&b=2`, decoded. Empty if there is none.
std::string query_value(const std::string& query, const std::string& name);

/// The line in a file, without the space around it or a byte-order mark. Throws if there is not exactly one line.
std::string read_secret(const std::string& path);

/// The value of `variable`, or else what the file named by `variable`_FILE holds, or else nothing.
std::string secret_from_environment(const std::string& variable);

}  // namespace bt::net
