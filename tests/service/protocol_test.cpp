#include <fmt/format.h>

#include "service/servers.hpp"

namespace bt::test {
namespace {

std::string gzipped(const std::string& text) { return run({.arguments = {"gzip"}, .input = text}).out; }

std::string chunk(std::string_view bytes) { return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes); }

}  // namespace

TEST_CASE("a compressed body is read whole, or refused") {
  const Service service;
  const std::string text(100'000, 'x');
  for (const auto& [encoding, packed] :
       {std::pair("gzip", gzipped(text)), {"br", run({.arguments = {"brotli"}, .input = text}).out}}) {
    const std::string header = fmt::format("Content-Encoding: {}\r\n", encoding);
    CAPTURE(header);
    CHECK(service.ask("POST /symbolize", packed, header).body == text);
    CHECK(service.ask("POST /symbolize", packed.substr(0, packed.size() - 1), header).status == 400);
    CHECK(service.ask("POST /symbolize", packed + "more", header).status == 400);
  }
  CHECK(service.ask("POST /symbolize", gzipped("a") + gzipped("b"), "Content-Encoding: gzip\r\n").body == "ab");
}

TEST_CASE("requests on one connection are answered in turn, however their bodies are framed") {
  const Service service;
  const RawClient client(service.port());
  client.send("POST /symbolize HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk("fir") + chunk("st") +
              chunk("") + "HEAD /healthcheck HTTP/1.1\r\n\r\n" +
              head_of("POST /symbolize", 4, "Expect: 100-continue\r\n") + "last");
  const Answer answer = client.answer();
  CHECK(answer.status == 200);
  CHECK(answer.body.starts_with("firstHTTP/1.1 200 OK\r\n"));
  CHECK(contains(answer.body, "Content-Length: 2\r\n\r\nHTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n"));
  CHECK(answer.body.ends_with("\r\n\r\nlast"));
}

TEST_CASE("a head may have 32 KiB, and a body of unknown framing is not taken for a request") {
  const Service service;
  CHECK(service.ask("GET /healthcheck", "", "X: " + std::string(32'000, 'x') + "\r\n").status == 200);
  const RawClient client(service.port());
  client.send("POST /symbolize HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n" + head_of("GET /healthcheck", 0));
  const Answer answer = client.answer();
  CHECK(answer.status == 400);
  CHECK(answer.body.starts_with(R"({"detail":)"));
  CHECK_FALSE(contains(answer.body, "HTTP/1.1"));
}

}  // namespace bt::test
