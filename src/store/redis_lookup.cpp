// Answering from the buckets in Redis, and from those that the cache has kept.
#include <fmt/core.h>

#include <utility>

#include "store/redis_store.hpp"

namespace bt::store {

/// One query's head and buckets. It owns them, so the cache may drop them meanwhile.
class RedisStore::Fetch {
 public:
  /// Takes what the cache has.
  Fetch(RedisStore& store, const symbols::Query& query) : store_(store), query_(query), head_(store.heads_.find(id())) {
    for (const auto* addresses : {&query.code, &query.data}) {
      for (const symbols::Address address : *addresses) slices_.try_emplace(address / bucket_size);
    }
    // A server sees another's additions, replacements and removals within this time.
    constexpr std::chrono::seconds head_life{1};
    settled_ = head_ && Clock::now() - head_->read_at < head_life;
    if (!head()) return;
    for (auto& [bucket, slice] : slices_) {
      if (!head()->has(bucket)) continue;
      slice = store.buckets_.find(cache_key(bucket));
      settled_ &= slice != nullptr;
      store.counters_.cached_buckets += slice ? 1 : 0;
    }
  }

  bool settled() const { return settled_; }

  /// MGET is atomic, so the head that comes back describes the buckets that come with it.
  net::RedisCommand request() const {
    net::RedisCommand command{"MGET", head_key(id())};
    for (const auto& [bucket, slice] : slices_) {
      if (!slice) command.push_back(bucket_key(id(), bucket));
    }
    return command;
  }

  /// Leaves it unsettled only if the build was rewritten under buckets from the cache.
  void take(net::RedisReply answer) {
    std::vector<net::RedisReply>& values = answer.elements;
    settled_ = true;
    const auto wanted = std::ranges::count_if(slices_, [](const auto& entry) { return !entry.second; });
    if (std::ssize(values) != 1 + wanted) {
      failure_ =
          answer.error ? answer.text : store_.redis_.name() + " cannot be used: it does not answer as Redis does";
      return;
    }
    const std::string old_stamp = head() ? head()->stamp : "";
    head_ = std::make_shared<CachedHead>(CachedHead{decode_head(values[0].text, id()), Clock::now()});
    if (!head()) return store_.heads_.erase(id());
    store_.heads_.put(id(), head_, values[0].text.size() + bookkeeping);

    if (head()->stamp != old_stamp && std::cmp_less(wanted, slices_.size())) {
      for (auto& [bucket, slice] : slices_) slice = nullptr;
      settled_ = false;
      return;
    }
    auto value = values.begin();
    for (auto& [bucket, slice] : slices_) {
      if (slice) continue;
      ++value;
      if (!head()->has(bucket)) continue;
      slice = decode_bucket(std::move(value->text), id());
      // Two writers may have met, and the one with fewer details have had the last word on a bucket.
      if (slice && slice->build().detail < head()->entry.build.detail) slice = nullptr;
      ++(slice ? store_.counters_.fetched_buckets : store_.counters_.lost_buckets);
      if (slice) store_.buckets_.put(cache_key(bucket), slice, slice->bytes().size() + bookkeeping);
    }
  }

  Reply reply() const {
    if (!failure_.empty()) return Reply::failure_of(query_, failure_);
    Reply reply = Reply::nothing_for(query_);
    if (!head()) return reply;
    reply.build = head()->entry.build;
    reply.warning = head()->entry.warning;
    answer(query_.code, reply.code, reply.lost,
           [&](const Slice& slice, auto address) { return slice->find_code(address, query_.module.line_rule); });
    answer(query_.data, reply.data, reply.lost,
           [](const Slice& slice, auto address) { return slice->find_data(address); });
    if (!reply.lost.empty()) {
      reply.warning = fmt::format("Redis has lost part of build {}. Add its debug file again", id());
    }
    return reply;
  }

 private:
  using Slice = std::shared_ptr<const symbols::index::Index>;

  /// About what a cached value costs beyond its bytes.
  static constexpr std::size_t bookkeeping = 1024;

  const std::string& id() const { return query_.module.build_id; }
  const Head* head() const { return head_ && head_->head ? &*head_->head : nullptr; }
  std::string cache_key(std::uint64_t bucket) const { return fmt::format("{}:{}", head()->stamp, bucket); }

  template <class Answer, class Find>
  void answer(const std::vector<symbols::Address>& addresses, std::vector<Answer>& answers,
              std::set<symbols::Address>& lost, Find find) const {
    for (std::size_t number = 0; number < addresses.size(); ++number) {
      const symbols::Address& address = addresses[number];
      try {
        if (const Slice& slice = slices_.at(address / bucket_size)) {
          answers[number] = std::move(find(slice, std::span(&address, 1))[0]);
        } else if (head()->has(address / bucket_size)) {
          lost.insert(address);
        }
      } catch (const symbols::index::Damaged&) {
        lost.insert(address);
      }
    }
  }

  RedisStore& store_;
  const symbols::Query& query_;
  std::shared_ptr<const CachedHead> head_;
  std::map<std::uint64_t, Slice> slices_;
  bool settled_ = false;
  std::string failure_;
};

std::vector<Reply> RedisStore::look_up(std::span<const symbols::Query> queries) {
  std::vector<Fetch> fetches;
  fetches.reserve(queries.size());
  for (const symbols::Query& query : queries) fetches.emplace_back(*this, query);

  while (!std::ranges::all_of(fetches, &Fetch::settled)) {
    std::vector<net::RedisCommand> requests;
    for (const Fetch& fetch : fetches) {
      if (!fetch.settled()) requests.push_back(fetch.request());
    }
    std::vector<net::RedisReply> values = redis_.read(requests);
    counters_.round_trips += std::ranges::all_of(values, &net::RedisReply::error) ? 0 : 1;
    auto value = values.begin();
    for (Fetch& fetch : fetches) {
      if (!fetch.settled()) fetch.take(std::move(*value++));
    }
  }

  std::vector<Reply> replies;
  replies.reserve(queries.size());
  for (const Fetch& fetch : fetches) replies.push_back(fetch.reply());
  return replies;
}

}  // namespace bt::store
