// A real Redis and real services, on free ports of 127.0.0.1.
#pragma once

#include <memory>
#include <optional>

#include "cli/words.hpp"
#include "net/redis.hpp"
#include "posix/descriptor.hpp"
#include "symbols/apple.hpp"

namespace bt::test {

using namespace symbols::test;

inline constexpr const char* token = "s3cret-token";

class RedisServer {
 public:
  /// `more` are further arguments of redis-server.
  explicit RedisServer(std::string password = "", Words more = {});

  /// Empty, and on the same port as before.
  void start();
  void kill() { child_.reset(); }
  pid_t pid() const { return child_->pid(); }
  std::uint16_t port() const { return port_; }

  /// Without the password.
  std::string url() const { return "redis://127.0.0.1:" + std::to_string(port_); }
  net::RedisReply ask(const net::RedisCommand& command) const;

 private:
  TempDir directory_;
  std::string password_;
  Words more_;
  std::uint16_t port_ = 0;
  std::optional<Child> child_;
};

/// A self-signed certificate for 127.0.0.1, which serves as its own authority.
struct Certificate {
  Certificate();

  TempDir directory;
  Path file = directory / "certificate.pem";
  Path with_key = directory / "both.pem";
};

struct Answer {
  int status = 0;  ///< 0 if none came.
  std::string head;
  std::string body;
};

/// A connection that sends just the bytes that it is given.
class RawClient {
 public:
  explicit RawClient(std::uint16_t port);

  void send(std::string_view bytes) const;
  void finish_sending() const;
  /// Reads until the server closes the connection.
  Answer answer() const;

 private:
  posix::Descriptor socket_;
};

/// The head of a request. `headers` are whole lines.
std::string head_of(std::string_view method_and_path, std::uint64_t length, std::string_view headers = "");
std::string with_token();

/// `backtrack symbols serve`, which takes uploads unless told otherwise.
class Service {
 public:
  enum class Uploads : std::uint8_t { on, off };
  explicit Service(const Words& arguments = {}, Uploads uploads = Uploads::on, const Words& environment = {});
  Service(const Service&) = delete;
  /// Fails the test if a sanitizer has complained, which the status of a killed server would not show.
  ~Service();

  std::uint16_t port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  Child& process() { return *child_; }
  /// Its default store.
  Path store() const { return home_ / "backtrack/symbols"; }

  Answer ask(std::string_view method_and_path, std::string_view body = "", std::string_view headers = "") const;
  Answer upload(const Path& file) const { return ask("POST /symbols", read_file(file), with_token()); }
  /// Throws if there is no such series.
  double metric(const std::string& series) const;

 private:
  TempDir home_;
  std::optional<Child> child_;
  std::uint16_t port_ = 0;
};

/// A request to /symbolicate for the call at `inlined` in a fixture, whose innermost function is `weigh`.
std::string shop_request(const std::string& fixture = "gcc-dwarf5");
inline constexpr const char* weigh = R"x("function":"shop::weigh(int)")x";

/// Of the C library: large, optimised, and with code in over a hundred buckets.
Path large_debug_file();

/// Those below `directory`, at any depth.
std::size_t count_files(const Path& directory);

}  // namespace bt::test
