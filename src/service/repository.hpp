#pragma once

#include <optional>

#include "service/disk_store.hpp"
#include "service/refiller.hpp"
#include "store/redis_store.hpp"

namespace bt::service {

/// All that the service knows: Redis if there is one, and behind it the disk if there is one. Safe across threads.
class Repository {
 public:
  struct Config {
    std::optional<DiskStore::Directories> disk;
    std::optional<std::string> redis;
    std::size_t cache_bytes = store::RedisStore::default_cache_bytes;
  };

  explicit Repository(const Config& config);

  /// What Redis lacks is answered from the disk, and then put back.
  std::vector<store::Reply> look_up(std::span<const symbols::Query> queries);

  /// For an answer that cannot say which of its frames went unasked. With no disk to say that a build is unknown, it
  /// throws net::Unavailable if any could not be asked for.
  std::vector<store::Reply> look_up_all(std::span<const symbols::Query> queries);

  /// Returns once the upload is durable. Redis gets it too, now or at the first miss.
  std::vector<store::Added> keep(const Upload& upload, const std::string& name);
  /// These two throw net::Unavailable if they cannot do without Redis.
  std::vector<store::Entry> list();
  bool remove(const std::string& build_id);

  // Null if there is none.
  DiskStore* disk() { return disk_ ? &*disk_ : nullptr; }
  store::RedisStore* redis() { return redis_ ? &*redis_ : nullptr; }

  std::uint64_t refills() const { return refiller_ ? refiller_->refills() : 0; }

 private:
  void improve_from_disk(const symbols::Query& query, store::Reply& reply);

  std::optional<DiskStore> disk_;
  std::optional<store::RedisStore> redis_;
  std::optional<Refiller> refiller_;
  std::atomic<bool> advised_ = false;
};

}  // namespace bt::service
