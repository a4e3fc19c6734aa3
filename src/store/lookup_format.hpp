// The bodies of POST /lookup, by which one backtrack asks another. They are protocol buffers, since a name may hold any
// bytes. docs/service-api.md lists the fields. The decoders throw symbols::Error.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/batch.hpp"

namespace bt::store {

inline constexpr std::uint64_t lookup_version = 1;

/// Of one request to the service, on any route.
inline constexpr std::size_t most_frames = 20'000;
inline constexpr std::size_t most_modules = 5'000;

/// A module's path stays on this machine.
std::string encode_queries(std::span<const symbols::Query> queries);
/// Stops after one more than `most_modules`.
std::vector<symbols::Query> decode_queries(std::string_view bytes);

std::string encode_replies(std::span<const Reply> replies);
/// Checks that they fit the queries. Of a build, only its detail travels.
std::vector<Reply> decode_replies(std::string_view bytes, std::span<const symbols::Query> queries);

}  // namespace bt::store
