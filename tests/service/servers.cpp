#include "service/servers.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <dlfcn.h>
#include <array>

#include "support/port.hpp"

namespace bt::test {
namespace {

sockaddr_in loopback(std::uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

}  // namespace

RedisServer::RedisServer(std::string password, Words more)
    : password_(std::move(password)), more_(std::move(more)), port_(free_port()) {
  start();
}

void RedisServer::start() {
  const Words words{"redis-server", "--bind", "127.0.0.1",     "--port", std::to_string(port_),
                    "--save",       "",       "--requirepass", password_};
  child_.emplace(Command{.arguments = words + more_, .directory = directory_.path()});
  if (!eventually([&] { return contains(child_->out(), "Ready to accept"); })) {
    throw std::runtime_error("redis-server did not start: " + child_->out() + child_->err());
  }
}

net::RedisReply RedisServer::ask(const net::RedisCommand& command) const {
  return net::RedisConnection({.secret = password_, .endpoint = {"127.0.0.1", port_}}).ask(command);
}

Certificate::Certificate() {
  const Outcome made =
      run({{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
            "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", with_key, "-out", file}});
  if (made.status != 0) throw std::runtime_error("openssl made no certificate: " + made.err);
  write_file(with_key, read_file(file) + read_file(with_key));
}

RawClient::RawClient(std::uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{120, 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address = loopback(port);
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    posix::throw_errno("cannot connect");
  }
}

void RawClient::send(std::string_view bytes) const { ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); }

void RawClient::finish_sending() const { ::shutdown(socket_.get(), SHUT_WR); }

Answer RawClient::answer() const {
  std::string text;
  std::array<char, 65536> piece{};
  for (ssize_t size = 0; (size = ::recv(socket_.get(), piece.data(), piece.size(), 0)) > 0;) {
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  const std::size_t end = text.find("\r\n\r\n");
  if (end == std::string::npos) return {};
  return {std::stoi(text.substr(9, 3)), text.substr(0, end), text.substr(end + 4)};
}

std::string head_of(std::string_view method_and_path, std::uint64_t length, std::string_view headers) {
  return fmt::format("{} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n", method_and_path, length,
                     headers);
}

std::string with_token() { return fmt::format("Authorization: Bearer {}\r\n", token); }

Service::Service(const Words& arguments, Uploads uploads, const Words& environment) {
  write_file(home_ / "token", fmt::format("\xef\xbb\xbf{}\r\n\r\n", token));
  const Words for_uploads = uploads == Uploads::on ? Words{"--token-file", home_ / "token"} : Words{};
  child_.emplace(Command{backtrack({"symbols", "serve", "--listen", "127.0.0.1:0"}) + for_uploads + arguments,
                         environment + Words{"XDG_CACHE_HOME=" + home_.path().native()}});
  constexpr std::string_view banner = "backtrack: listening on http://127.0.0.1:";
  if (!eventually([&] { return contains(child_->err(), "\n"); }) || !child_->err().starts_with(banner)) {
    throw std::runtime_error("the service did not start: " + child_->err());
  }
  port_ = static_cast<std::uint16_t>(std::stoi(child_->err().substr(banner.size())));
}

Service::~Service() {
  const std::string log = child_->err();
  CHECK_MESSAGE(!contains(log, "Sanitizer"), log);
}

Answer Service::ask(std::string_view method_and_path, std::string_view body, std::string_view headers) const {
  const RawClient client(port_);
  client.send(head_of(method_and_path, body.size(), headers).append(body));
  return client.answer();
}

double Service::metric(const std::string& series) const {
  const std::string text = ask("GET /metrics").body;
  const std::size_t at = text.find('\n' + series + ' ');
  if (at == std::string::npos) throw std::runtime_error("there is no " + series + " in " + text);
  return std::stod(text.substr(at + series.size() + 2));
}

std::string shop_request(const std::string& fixture) {
  constexpr std::uint64_t base = 0x7f0000000000;
  return fmt::format(R"({{"modules":[{{"type":"elf","code_id":"{}","image_addr":"{:#x}"}}],)"
                     R"("stacktraces":[{{"frames":[{{"instruction_addr":"{:#x}"}}]}}]}})",
                     build_id_of(built(fixture)), base, base + probe(fixture, "inlined"));
}

Path large_debug_file() {
  Dl_info libc{};
  ::dladdr(::dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc);
  const std::string id = build_id_of(libc.dli_fname);
  return fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
}

std::size_t count_files(const Path& directory) {
  std::error_code absent;
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory, absent)) {
    count += entry.is_regular_file(absent) ? 1U : 0U;
  }
  return count;
}

}  // namespace bt::test
