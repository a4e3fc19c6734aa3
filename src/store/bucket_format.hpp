// How an index lies in Redis, which docs/service.md describes. A change to it needs a new `bucket_version`.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.hpp"
#include "symbols/index/index.hpp"

namespace bt::store {

inline constexpr unsigned bucket_version = 1;
inline constexpr std::uint64_t bucket_size = 16 << 10;

std::string head_key(const std::string& build_id);
std::string bucket_key(const std::string& build_id, std::uint64_t bucket);
/// Nothing if `key` is not a head's.
std::optional<std::string> id_in_head_key(std::string_view key);

/// What is known of a build without its buckets. It tells a bucket that was evicted from one that never held anything.
struct Head {
  Entry entry;
  std::string stamp;                 ///< New each time that the build is written.
  std::vector<std::uint64_t> edges;  ///< Sorted. The buckets that exist run from each even edge up to the next.

  bool has(std::uint64_t bucket) const;
  std::vector<std::uint64_t> buckets() const;
};

std::string encode_head(const symbols::index::Index& index, const std::vector<std::uint64_t>& buckets);
/// Nothing if it is damaged, or for another build.
std::optional<Head> decode_head(std::string_view bytes, const std::string& build_id);

std::string encode_bucket(const symbols::index::Index& index, std::uint64_t bucket);
/// Null if it is damaged, or for another build.
std::shared_ptr<const symbols::index::Index> decode_bucket(std::string bytes, const std::string& build_id);

}  // namespace bt::store
