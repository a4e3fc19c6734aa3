#include "symbols/inflater.hpp"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <new>

namespace bt::symbols {
namespace {

/// Inflating is most of the cost of a small report, and ISA-L does it several times as fast as zlib.
class ZlibInflater final : public Inflater {
 public:
  explicit ZlibInflater(Bytes packed) {
    if (packed.size() > UINT32_MAX) throw Error("a compressed section is larger than 4 GiB");
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_ZLIB;
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));
    state_.avail_in = static_cast<std::uint32_t>(packed.size());
  }

  std::size_t read(std::span<char> out) override {
    const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(out.size(), INT32_MAX));
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = room;
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) throw Error("its zlib data is corrupt");
    return room - state_.avail_out;
  }

 private:
  inflate_state state_{};
};

class ZstdInflater final : public Inflater {
 public:
  explicit ZstdInflater(Bytes packed) : input_{packed.data(), packed.size(), 0} {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t read(std::span<char> out) override {
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    if (ended_) return 0;
    do {  // A call stops at the end of a frame, and linkers write many frames.
      const std::size_t wanted = ZSTD_decompressStream(stream_.get(), &output, &input_);
      if (ZSTD_isError(wanted)) throw Error("its zstd data is corrupt");
      ended_ = wanted == 0 && input_.pos == input_.size;
    } while (output.pos == 0 && input_.pos < input_.size);
    return output.pos;
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(), ZSTD_freeDStream};
  ZSTD_inBuffer input_;
  bool ended_ = false;
};

class XzInflater final : public Inflater {
 public:
  explicit XzInflater(Bytes packed) {
    constexpr std::uint64_t memory_limit = 256 << 20;
    if (lzma_stream_decoder(&stream_, memory_limit, 0) != LZMA_OK) throw std::bad_alloc();
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(packed.data());
    stream_.avail_in = packed.size();
  }

  ~XzInflater() override { lzma_end(&stream_); }

  std::size_t read(std::span<char> out) override {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret result = lzma_code(&stream_, LZMA_FINISH);
    if (result != LZMA_OK && result != LZMA_STREAM_END) throw Error("its xz data is corrupt");
    return out.size() - stream_.avail_out;
  }

 private:
  lzma_stream stream_{};
};

}  // namespace

std::unique_ptr<Inflater> Inflater::create(Compression compression, Bytes packed) {
  switch (compression) {
    case Compression::zlib:
      return std::make_unique<ZlibInflater>(packed);
    case Compression::zstd:
      return std::make_unique<ZstdInflater>(packed);
    case Compression::xz:
      return std::make_unique<XzInflater>(packed);
    case Compression::none:
      break;
  }
  return nullptr;
}

}  // namespace bt::symbols
