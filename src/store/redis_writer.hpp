// Writing and removing one build's keys. Everything here throws net::Unavailable.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "net/redis.hpp"
#include "store/bucket_format.hpp"

namespace bt::store {

/// What to do with a build that would take much of Redis's `maxmemory`.
enum class IfLarge : std::uint8_t {
  refuse,     ///< If it is larger than all of it. Nobody could put back what is missing.
  on_demand,  ///< If it is larger than half, write the head alone. Its buckets then count as lost until they are put.
};

/// Writes the index, unless Redis has all of it or a more detailed one. If Redis has only lost some of it, and `lost`
/// has their addresses, no more than those buckets are written.
Added write_build(net::Redis& redis, const symbols::index::Index& index, const std::set<symbols::Address>& lost,
                  IfLarge if_large);

/// False if it was not there.
bool remove_build(net::Redis& redis, const std::string& build_id);

/// Nothing unless Redis has the head and every bucket.
std::optional<Head> head_of_whole_build(net::Redis& redis, const std::string& build_id);

}  // namespace bt::store
