// HTTP/1.1, as Boost.Beast reads and writes it. No other file includes Beast, which is slow to compile.
#include "net/http_protocol.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http.hpp>
#include <limits>

#include "net/body_decoder.hpp"

namespace bt::net {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

constexpr std::uint32_t longest_head = 32 << 10;
using UnparsedBytes = beast::flat_static_buffer<longest_head>;

/// A connection, as Beast's SyncStream. That concept asks for the forms that throw as well, but they are never called.
struct BeastStream {
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, beast::error_code& error) {
    const boost::asio::mutable_buffer room = *boost::asio::buffer_sequence_begin(buffers);
    return checked(connection.receive({static_cast<char*>(room.data()), room.size()}), error);
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, beast::error_code& error) {
    std::vector<iovec> pieces;
    for (const boost::asio::const_buffer piece : beast::buffers_range_ref(buffers)) {
      pieces.push_back({const_cast<void*>(piece.data()), piece.size()});
    }
    return checked(connection.send(pieces), error);
  }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers);

  static std::size_t checked(std::size_t moved, beast::error_code& error) {
    error = moved > 0 ? beast::error_code() : boost::asio::error::connection_aborted;
    return moved;
  }

  HttpConnection& connection;
};

class ArrivingRequest final : public HttpRequest {
 public:
  /// Reads the head.
  ArrivingRequest(HttpConnection& connection, UnparsedBytes& unparsed) : stream_{connection}, unparsed_(unparsed) {
    parser_.header_limit(longest_head);
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());  // Each route has its own.
    connection.allow(longest_head);
    beast::error_code error;
    http::read_header(stream_, unparsed_, parser_, error);
    // Beast takes a body in any other transfer encoding for the next request.
    const bool framed = !error && (parser_.chunked() || header("Transfer-Encoding").empty());
    if (!framed || head().method() == http::verb::unknown) return;
    method_ = std::string(head().method_string());
    const std::string target(head().target());
    const std::size_t question = target.find('?');
    path_ = percent_decoded(target.substr(0, question));
    if (question != std::string::npos) query_ = target.substr(question + 1);
  }

  bool has_begun() const { return parser_.got_some(); }
  bool is_http() const { return !method_.empty(); }
  /// If not, the next bytes are not a request, and the connection must end.
  bool is_read() const { return is_http() && parser_.is_done(); }
  bool keeps_alive() const { return is_read() && parser_.keep_alive(); }

  const std::string& method() const override { return method_; }
  const std::string& path() const override { return path_; }
  std::string header(const std::string& name) const override { return std::string(head()[name]); }
  std::string parameter(const std::string& name) const override { return query_value(query_, name); }

  void read_body(std::uint64_t limit, const std::function<void(std::string_view)>& take) override {
    if (parser_.is_done()) return;
    const auto check_size = [&](std::uint64_t size) {
      if (size > limit) throw Refusal(413, fmt::format("the body may have at most {} MiB", limit >> 20));
    };
    check_size(parser_.content_length().value_or(0));
    stream_.connection.allow(2 * limit);  // With room for the framing of chunks.
    if (beast::iequals(head()[http::field::expect], "100-continue")) write(http::status::continue_);

    std::uint64_t size = 0;
    const bool whole = decode_body([&](std::string_view piece) {
      check_size(size += piece.size());
      take(piece);
    });
    if (!whole) throw Refusal(400, "the body is cut short, came too slowly, or is not encoded as its headers say");
  }

  /// False if the client did not take it all.
  bool respond(const HttpResponse& response) {
    stream_.connection.allow(0);
    Message message(static_cast<http::status>(response.status), 11);
    for (const auto& [name, value] : response.headers) message.set(name, value);
    if (!response.type.empty()) message.set(http::field::content_type, response.type);
    message.set(http::field::connection, keeps_alive() ? "keep-alive" : "close");
    const std::string_view body = response.content();
    if (message.result() != http::status::no_content) message.content_length(body.size());
    if (method_ != "HEAD") message.body() = {body.data(), body.size()};
    return write(message);
  }

 private:
  using Message = http::response<http::span_body<const char>>;

  const http::request_header<>& head() const { return parser_.get(); }

  bool write(http::status status) { return write(Message(status, 11)); }
  bool write(const Message& message) {
    beast::error_code error;
    http::write(stream_, message, error);
    return !error;
  }

  bool decode_body(const BodyDecoder::Sink& take) {
    const std::unique_ptr<BodyDecoder> decoder = BodyDecoder::make(header("Content-Encoding"));
    std::array<char, longest_head> piece;
    http::buffer_body::value_type& room = parser_.get().body();
    while (!parser_.is_done()) {
      room.data = piece.data();
      room.size = piece.size();
      beast::error_code error;
      http::read_some(stream_, unparsed_, parser_, error);
      if (error && error != http::error::need_buffer) return false;
      if (!decoder->decode({piece.data(), piece.size() - room.size}, take)) return false;
    }
    return decoder->is_whole();
  }

  BeastStream stream_;
  UnparsedBytes& unparsed_;
  http::request_parser<http::buffer_body> parser_;
  std::string method_;
  std::string path_;
  std::string query_;
};

}  // namespace

void answer_requests(HttpConnection& connection, const HttpServer::Handlers& handlers, int stopping) {
  UnparsedBytes unparsed;
  while (unparsed.size() > 0 || connection.await_request(stopping)) {
    const auto start = HttpConnection::Clock::now();
    ArrivingRequest request(connection, unparsed);
    if (!request.has_begun()) return;
    const HttpResponse response =
        request.is_http()
            ? handlers.answer(request)
            : handlers.refuse(Refusal(400, "the request's head is not HTTP, is over 32 KiB, or came too slowly"));
    const bool sent = request.respond(response);
    handlers.record({connection.peer(), request.method(), request.path(), response.status, response.content().size(),
                     HttpConnection::Clock::now() - start});
    if (!request.is_read()) return connection.linger();
    if (!sent || !request.keeps_alive()) return;
  }
}

}  // namespace bt::net
