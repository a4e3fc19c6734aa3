#include "net/body_decoder.hpp"

#include <brotli/decode.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <cstdint>

namespace bt::net {
namespace {

using DecodedPiece = std::array<char, 16 << 10>;

class PlainDecoder final : public BodyDecoder {
 public:
  bool decode(std::string_view bytes, const Sink& take) override {
    take(bytes);
    return true;
  }
  bool is_whole() const override { return true; }
};

class ZlibDecoder final : public BodyDecoder {
 public:
  ZlibDecoder() {
    constexpr int either_header = 32;
    if (inflateInit2(&stream_, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
  }
  ~ZlibDecoder() override { ::inflateEnd(&stream_); }

  bool decode(std::string_view bytes, const Sink& take) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    DecodedPiece piece{};
    while (stream_.avail_in > 0 || (stream_.avail_out == 0 && !is_whole())) {
      if (is_whole()) ::inflateReset(&stream_);  // gzip files may be joined end to end.
      stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream_.avail_out = static_cast<uInt>(piece.size());
      result_ = ::inflate(&stream_, Z_NO_FLUSH);
      if (result_ != Z_OK && result_ != Z_STREAM_END && result_ != Z_BUF_ERROR) return false;
      take({piece.data(), piece.size() - stream_.avail_out});
    }
    return true;
  }
  bool is_whole() const override { return result_ == Z_STREAM_END; }

 private:
  z_stream stream_{};
  int result_ = Z_OK;
};

class BrotliDecoder final : public BodyDecoder {
 public:
  BrotliDecoder() {
    if (state_ == nullptr) throw std::bad_alloc();
  }
  ~BrotliDecoder() override { ::BrotliDecoderDestroyInstance(state_); }

  bool decode(std::string_view bytes, const Sink& take) override {
    const auto* input = reinterpret_cast<const std::uint8_t*>(bytes.data());
    std::size_t unread = bytes.size();
    DecodedPiece piece{};
    BrotliDecoderResult result{};
    do {
      auto* output = reinterpret_cast<std::uint8_t*>(piece.data());
      std::size_t room = piece.size();
      result = ::BrotliDecoderDecompressStream(state_, &unread, &input, &room, &output, nullptr);
      take({piece.data(), piece.size() - room});
    } while (result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT);
    return result != BROTLI_DECODER_RESULT_ERROR && unread == 0;
  }
  bool is_whole() const override { return ::BrotliDecoderIsFinished(state_) != 0; }

 private:
  BrotliDecoderState* state_ = ::BrotliDecoderCreateInstance(nullptr, nullptr, nullptr);
};

}  // namespace

std::unique_ptr<BodyDecoder> BodyDecoder::make(std::string_view encoding) {
  if (encoding == "gzip" || encoding == "deflate") return std::make_unique<ZlibDecoder>();
  if (encoding == "br") return std::make_unique<BrotliDecoder>();
  return std::make_unique<PlainDecoder>();
}

}  // namespace bt::net
