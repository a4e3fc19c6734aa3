#pragma once

#include <optional>

#include "service/refiller.hpp"
#include "service/shelf.hpp"
#include "store/redis_store.hpp"

namespace bt::service {

/// All that the service knows: Redis if there is one, and behind it the shelf if there is one. Safe across threads.
class Catalogue {
 public:
  struct Places {
    std::optional<Shelf::Places> shelf;
    std::optional<std::string> redis;
    std::size_t cache_bytes = store::RedisStore::default_cache_bytes;
  };

  explicit Catalogue(const Places& places);

  /// What Redis lacks is answered from the shelf, and then put back.
  std::vector<store::Reply> look_up(std::span<const symbols::Query> queries);

  /// Returns once the upload is durable. Redis gets it too, now or at the first miss.
  std::vector<store::Added> keep(const Upload& upload, const std::string& name);
  /// These two throw net::Unavailable if they cannot do without Redis.
  std::vector<store::Entry> list();
  bool remove(const std::string& build_id);

  // Null if there is none.
  Shelf* shelf() { return shelf_ ? &*shelf_ : nullptr; }
  store::RedisStore* redis() { return redis_ ? &*redis_ : nullptr; }

  std::uint64_t refills() const { return refiller_ ? refiller_->refills() : 0; }

 private:
  void improve_from_shelf(const symbols::Query& query, store::Reply& reply);

  std::optional<Shelf> shelf_;
  std::optional<store::RedisStore> redis_;
  std::optional<Refiller> refiller_;
};

}  // namespace bt::service
