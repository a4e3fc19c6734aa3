#include <fmt/core.h>
#include <sys/stat.h>

#include <list>

#include "net/http_server.hpp"
#include "service/servers.hpp"

namespace bt::test {
namespace {

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("a malformed request is a 400 that names the cause") {
  const Service service;
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "not JSON: parse error at line 1, column 1"},
           {"{", "unexpected end of input"},
           {"{\"modules\":\n[,]}", "line 2, column 2"},
           {"\"\xff\"", "UTF-8"},
           {"1e999", "overflow"},
           {repeated("[", 100'000) + repeated("]", 100'000), "the request must be an object"},
           {R"({"modules":{}})", "modules must be a list"},
           {R"({"modules":[{}]})", "modules[0].type must be given"},
           {R"({"stacktraces":[{"frames":[{"instruction_addr":1},{"instruction_addr":"0xzz"}]}]})",
            "stacktraces[0].frames[1].instruction_addr must be an address"},
           {R"({"stacktraces":[{"frames":[{"instruction_addr":-1}]}]})", "must be an address"},
           {R"({"stacktraces":[{"frames":[{"instruction_addr":1,"addr_mode":"rel:"}]}]})", "addr_mode"},
       }) {
    const Answer answer = service.ask("POST /symbolicate", body);
    CHECK(answer.status == 400);
    CHECK_MESSAGE(contains(answer.body, cause), answer.body);
  }
  CHECK(service.ask("POST /symbolicate", "\xef\xbb\xbf\r\n{}\r\n").status == 200);
  CHECK(service.ask("POST /lookup", "\x08\x01\x12\x7f").status == 400);
  CHECK(service.ask("GET /symbolicate").status == 405);
  CHECK(service.ask("not http").status == 400);
  CHECK(service.ask("GET /healthcheck", "", repeated("X: " + repeated("x", 1000) + "\r\n", 40)).status == 400);
}

TEST_CASE("a request past a limit is a 413, before its body is sent if its length is known") {
  const Service service;
  for (const char* route : {"POST /symbolicate", "POST /symbolize", "POST /lookup", "POST /symbols"}) {
    const RawClient client(service.port());
    client.send(head_of(route, (std::uint64_t{4} << 30) + 1, with_token() + "Expect: 100-continue\r\n"));
    CHECK(client.answer().status == 413);
  }
  const RawClient chunked(service.port());
  chunked.send("POST /symbolize HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n500000\r\n" + std::string(0x400001, ' '));
  chunked.send(std::string(8192, ' '));
  CHECK(chunked.answer().status == 413);

  const std::string packed = run({.arguments = {"gzip"}, .input = std::string(5 << 20, ' ')}).out;
  CHECK(service.ask("POST /symbolize", packed, "Content-Encoding: gzip\r\n").status == 413);

  const std::string frames = repeated(R"({"instruction_addr":1},)", 20'000);
  const Answer many = service.ask("POST /symbolicate", R"({"stacktraces":[{"frames":[)" + frames + "{}]}]}");
  CHECK(many.status == 413);
  CHECK(contains(many.body, "at most 20000 frames"));
  CHECK(service.ask("POST /symbolize", repeated("#0 (/a+0x1) (BuildId: abcdef12)\n", 20'001)).status == 413);
}

TEST_CASE("without the right token nothing is added or removed, and a refused body is not taken for a request") {
  const Service service;
  const std::string file = read_file(built("linked.debug"));
  for (const std::string& given : {std::string(), std::string("Bearer"), std::string("Bearer s3cret"),
                                   fmt::format("Bearer {0}{0}", token), fmt::format("Basic {}", token)}) {
    CHECK(service.ask("POST /symbols", file, "Authorization: " + given + "\r\n").status == 401);
    CHECK(service.ask("DELETE /symbols/abcdef", "", "Authorization: " + given + "\r\n").status == 401);
  }
  CHECK(count_files(service.store()) == 0);

  const std::string inner = "GET /healthcheck HTTP/1.1\r\n\r\n";
  const RawClient client(service.port());
  client.send(fmt::format("POST /symbols HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", inner.size(), inner));
  const Answer answer = client.answer();
  CHECK(contains(answer.head, "Connection: close"));
  CHECK_FALSE(contains(answer.body, "HTTP/1.1"));
}

TEST_CASE("an upload that is cut or corrupt stores nothing, and its error has no path of the server") {
  const Service service;
  const std::string file = read_file(built("linked.debug"));
  std::string rotten = file;
  rotten.replace(file.size() / 3, file.size() / 3, file.size() / 3, '\xff');
  const std::string index = read_file(source_path("tests/symbols/version-1.index"));
  for (const std::string& body :
       {std::string(), std::string("text"), file.substr(0, file.size() - 1), rotten, read_file(built("no-id.debug")),
        read_file(dsym_file()).substr(0, 5000), index.substr(0, index.size() - 1)}) {
    const Answer answer = service.ask("POST /symbols?name=shop", body, with_token());
    CHECK_MESSAGE(answer.status == 400, answer.body);
    CHECK_FALSE(contains(answer.body, service.store().native()));
  }
  const RawClient client(service.port());
  client.send(head_of("POST /symbols", file.size() + 1, with_token()) + file);
  client.finish_sending();
  CHECK(client.answer().status == 400);
  CHECK(count_files(service.store()) == 0);
}

TEST_CASE("no name, id or path in a request leads outside the store") {
  const TempDir outside;
  std::filesystem::copy(built("linked.debug"), outside / "abcdef.debug");
  const Service service({"--files", outside / "files"});
  CHECK(service.ask("GET /buildid/../abcdef/debuginfo").status == 404);
  CHECK(service.ask("GET /buildid/..%2fabcdef/debuginfo").status == 404);
  CHECK(service.ask("DELETE /symbols/..%2fabcdef", "", with_token()).status == 404);

  const std::string trace = fmt::format("#0 ({}+{:#x}) (BuildId: {})\n", built("linked").native(),
                                        probe("linked", "inlined"), build_id_of(built("linked")));
  CHECK(service.ask("POST /symbolize", trace).body == trace);

  // The files that these two name are on the server's machine, where they were built.
  for (const char* fixture : {"gcc-split5", "dwz"}) {
    const Answer answer = service.ask("POST /symbols?name=../escaped", read_file(built(fixture)), with_token());
    CHECK_MESSAGE(contains(answer.body, R"("detail":"partial")"), answer.body);
  }
  CHECK(count_files(outside.path()) == count_files(outside / "files") + 1);
}

TEST_CASE("more stalled clients than the server has room for do not keep out the next") {
  const Service service;
  std::list<RawClient> stalled;
  for (std::size_t count = 0; count < net::HttpServer::most_connections + 20; ++count) {
    const std::array<std::string, 3> starts{"", "GET /health", head_of("POST /symbolicate", 100) + "{"};
    stalled.emplace_back(service.port()).send(starts[count % starts.size()]);
  }
  CHECK(service.ask("GET /healthcheck").status == 200);
  // It did not have to wait until they timed out.
  stalled.back().send(head_of("GET /healthcheck", 0));
  CHECK(stalled.back().answer().status == 200);
}

}  // namespace bt::test
