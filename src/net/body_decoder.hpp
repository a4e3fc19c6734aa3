#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace bt::net {

/// Undoes the Content-Encoding of one body, piece by piece.
class BodyDecoder {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// For gzip, deflate or br. With any other `encoding`, the bytes are passed on as they are.
  static std::unique_ptr<BodyDecoder> make(std::string_view encoding);

  BodyDecoder() = default;
  BodyDecoder(const BodyDecoder&) = delete;
  BodyDecoder& operator=(const BodyDecoder&) = delete;
  virtual ~BodyDecoder() = default;

  /// False if the bytes are corrupt. `take` may throw, to stop a body that has grown too large.
  virtual bool decode(std::string_view bytes, const Sink& take) = 0;
  /// Whether the body may end here.
  virtual bool is_whole() const = 0;
};

}  // namespace bt::net
