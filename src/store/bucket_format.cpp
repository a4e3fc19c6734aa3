#include "store/bucket_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "posix/files.hpp"

namespace bt::store {
namespace {

namespace head_field {
enum : protozero::pbf_tag_type { about = 1, stamp, bytes, edges };
}

/// The braces are a cluster's hash tag: all the keys of a build share a slot, as MGET and MULTI need.
std::string key_start() { return fmt::format("backtrack:v{}.{}:{{", symbols::index::version, bucket_version); }
constexpr std::string_view head_key_end = "}:head";

}  // namespace

std::string head_key(const std::string& build_id) { return key_start().append(build_id).append(head_key_end); }

std::string bucket_key(const std::string& build_id, std::uint64_t bucket) {
  return fmt::format("{}{}}}:{}", key_start(), build_id, bucket);
}

std::optional<std::string> id_in_head_key(std::string_view key) {
  const std::string start = key_start();
  if (!key.starts_with(start) || !key.ends_with(head_key_end)) return std::nullopt;
  return symbols::parse_build_id(key.substr(start.size(), key.size() - start.size() - head_key_end.size()));
}

bool Head::has(std::uint64_t bucket) const {
  return (std::ranges::upper_bound(edges, bucket) - edges.begin()) % 2 == 1;
}

std::vector<std::uint64_t> Head::buckets() const {
  std::vector<std::uint64_t> numbers;
  for (std::size_t run = 0; run < edges.size(); run += 2) {
    for (std::uint64_t bucket = edges[run]; bucket < edges[run + 1]; ++bucket) numbers.push_back(bucket);
  }
  return numbers;
}

std::string encode_head(const symbols::index::Index& index, const std::vector<std::uint64_t>& buckets) {
  std::vector<std::uint64_t> edges;
  for (const std::uint64_t bucket : buckets) {
    if (edges.empty() || edges.back() != bucket) edges.insert(edges.end(), 2, bucket);
    ++edges.back();
  }
  std::string bytes;
  protozero::pbf_writer head(bytes);
  head.add_bytes(head_field::about, index.slice({0, 0}));
  head.add_uint64(head_field::bytes, index.bytes().size());
  head.add_packed_uint64(head_field::edges, edges.begin(), edges.end());
  head.add_string(head_field::stamp, posix::unguessable_name());  // Last, so that a head which is cut lacks it.
  return bytes;
}

std::optional<Head> decode_head(std::string_view bytes, const std::string& build_id) try {
  using protozero::pbf_wire_type;
  Head head;
  std::shared_ptr<const symbols::index::Index> about;
  for (protozero::pbf_reader field(bytes.data(), bytes.size()); field.next();) {
    const bool is_text = field.wire_type() == pbf_wire_type::length_delimited;
    if (field.tag() == head_field::about && is_text) {
      about = decode_bucket(field.get_bytes(), build_id);
    } else if (field.tag() == head_field::stamp && is_text) {
      head.stamp = field.get_string();
    } else if (field.tag() == head_field::bytes && field.wire_type() == pbf_wire_type::varint) {
      head.entry.bytes = field.get_uint64();
    } else if (field.tag() == head_field::edges && is_text) {
      for (const std::uint64_t edge : field.get_packed_uint64()) head.edges.push_back(edge);
    } else {
      return std::nullopt;
    }
  }
  if (!about || head.stamp.empty() || head.edges.size() % 2 != 0 || !std::ranges::is_sorted(head.edges)) return {};
  std::uint64_t count = 0;
  for (std::size_t run = 0; run < head.edges.size(); run += 2) count += head.edges[run + 1] - head.edges[run];
  if (count > symbols::index::Index::most_buckets) return std::nullopt;
  head.entry.build = about->build();
  head.entry.warning = about->warning();
  return head;
} catch (const protozero::exception&) {
  return std::nullopt;
}

std::string encode_bucket(const symbols::index::Index& index, std::uint64_t bucket) {
  const symbols::Address low = bucket * bucket_size;
  return index.slice({low, low + std::min(bucket_size, symbols::no_address - low)});
}

std::shared_ptr<const symbols::index::Index> decode_bucket(std::string bytes, const std::string& build_id) try {
  auto slice = symbols::index::Index::of_bytes(std::move(bytes), "a bucket of " + build_id);
  slice->check();
  return slice->build().id == build_id ? slice : nullptr;
} catch (const symbols::index::Damaged&) {
  return nullptr;
}

}  // namespace bt::store
