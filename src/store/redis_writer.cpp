#include "store/redis_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

namespace bt::store {
namespace {

using net::RedisCommand;
using net::RedisConnection;
using symbols::index::Index;

constexpr std::chrono::seconds write_patience{30};

/// Redis holds a whole transaction in memory before it runs any of it, and evicts other keys to make room.
constexpr std::size_t largest_transaction = 256 << 10;

/// Also makes the next transaction fail if somebody else changes the head first.
std::optional<Head> watch_head(RedisConnection& redis, const std::string& id) {
  const std::vector<RedisCommand> commands{{"WATCH", head_key(id)}, {"GET", head_key(id)}};
  return decode_head(redis.pipeline(commands)[1].text, id);
}

/// The command `verb` for a build's head and for `buckets`.
RedisCommand for_keys(const char* verb, const std::string& id, const std::vector<std::uint64_t>& buckets) {
  RedisCommand command{verb, head_key(id)};
  for (const std::uint64_t bucket : buckets) command.push_back(bucket_key(id, bucket));
  return command;
}

/// The number after `name` in INFO's text, or 0.
std::uint64_t info_number(std::string_view info, std::string_view name) {
  const std::size_t at = info.find(fmt::format("\n{}:", name));
  std::uint64_t number = 0;
  if (at != std::string_view::npos) std::from_chars(info.begin() + at + name.size() + 2, info.end(), number);
  return number;
}

/// What `maxmemory` leaves for keys. Nothing if there is no limit, or if we may not ask.
std::optional<std::uint64_t> capacity_of(RedisConnection& redis) {
  const RedisCommand command{"INFO", "memory"};
  redis.send({&command, 1});
  const std::string info = redis.receive().text;
  const std::uint64_t limit = info_number(info, "maxmemory");
  if (limit == 0) return std::nullopt;
  return limit - std::min(limit, info_number(info, "used_memory_startup"));
}

/// Runs the commands that `plan` makes for the head that Redis has, as one transaction, and again if another writer
/// changes that head first. Returns their replies.
std::vector<net::RedisReply> transact(
    net::Redis& redis, const std::string& id,
    const std::function<std::vector<RedisCommand>(const std::optional<Head>&)>& plan) {
  net::RedisReply done{.nil = true};
  for (int tries = 0; tries < 8 && done.nil; ++tries) {
    redis.write(head_key(id), [&](RedisConnection& connection) {
      std::vector<RedisCommand> commands = plan(watch_head(connection, id));
      commands.insert(commands.begin(), {"MULTI"});
      commands.push_back({"EXEC"});
      done = std::move(connection.pipeline(commands, write_patience).back());
    });
  }
  if (done.nil) throw net::Unavailable(redis.name() + " cannot be used: others keep rewriting the same build");
  return std::move(done.elements);
}

class BuildWriter {
 public:
  BuildWriter(net::Redis& redis, const Index& index) : redis_(redis), index_(index), id_(index.build().id) {}

  Added write(const std::set<symbols::Address>& lost, IfLarge if_large) {
    std::optional<Head> old;
    std::optional<std::uint64_t> capacity;
    redis_.use(head_key(id_), [&](RedisConnection& redis) {
      old = decode_head(redis.ask({"GET", head_key(id_)}).text, id_);
      capacity = capacity_of(redis);
    });
    if (is_outdone_by(old)) return {old->entry};
    const bool is_same = old && old->entry.build.detail == index_.build().detail;
    if (is_same && !lost.empty()) return write_lost(lost);
    if (is_same && head_of_whole_build(redis_, id_)) return {old->entry};

    const std::vector<std::uint64_t> buckets = index_.buckets(bucket_size);
    const std::uint64_t room = !capacity ? UINT64_MAX : if_large == IfLarge::refuse ? *capacity : *capacity / 2;
    if (!encode_within(room, buckets)) {
      if (if_large == IfLarge::refuse) {
        throw net::Unavailable(fmt::format(
            "{} cannot be used: build {} is larger than its maxmemory. Raise that, or upload to a server with --files",
            redis_.name(), id_));
      }
      if (is_same) return {old->entry};
    }
    try {
      return write_encoded(&buckets);
    } catch (const net::Unavailable&) {
      if (written_ != 0) take_back(buckets);
      throw;
    }
  }

 private:
  bool is_outdone_by(const std::optional<Head>& head) const {
    return head && head->entry.build.detail > index_.build().detail;
  }

  Added write_lost(const std::set<symbols::Address>& lost) {
    std::vector<std::uint64_t> buckets;
    for (const symbols::Address address : lost) {
      if (buckets.empty() || buckets.back() != address / bucket_size) buckets.push_back(address / bucket_size);
    }
    encode_within(UINT64_MAX, buckets);
    return write_encoded(nullptr);
  }

  /// False, with nothing encoded, if the buckets would take more than `room` of Redis's memory.
  bool encode_within(std::uint64_t room, const std::vector<std::uint64_t>& buckets) {
    constexpr std::uint64_t bookkeeping = 160;
    std::uint64_t size = 0;
    for (const std::uint64_t bucket : buckets) {
      encoded_.push_back({"SET", bucket_key(id_, bucket), encode_bucket(index_, bucket)});
      size += encoded_.back().back().size() * 9 / 8 + bookkeeping;  // Its allocator rounds sizes up.
      if (size <= room) continue;
      encoded_.clear();
      return false;
    }
    return true;
  }

  /// With `all` of the build's buckets, the last transaction brings a new head. So the build appears whole.
  Added write_encoded(const std::vector<std::uint64_t>* all) {
    std::optional<Head> better;
    do {
      const std::size_t end = end_of_next_transaction();
      transact(redis_, id_, [&](const std::optional<Head>& head) {
        better = is_outdone_by(head) ? head : std::nullopt;
        std::vector<RedisCommand> commands;
        if (better) return commands;
        for (std::size_t number = written_; number < end; ++number) commands.push_back(encoded_[number]);
        if (all != nullptr && end == encoded_.size()) replace_head(head, *all, commands);
        return commands;
      });
      written_ = end;
    } while (!better && written_ < encoded_.size());
    return better ? Added{better->entry} : Added{{index_.build(), index_.bytes().size(), index_.warning()}, true};
  }

  std::size_t end_of_next_transaction() const {
    std::size_t end = written_;
    for (std::size_t size = 0; end < encoded_.size() && size < largest_transaction; ++end) {
      size += encoded_[end].back().size();
    }
    return end;
  }

  void replace_head(const std::optional<Head>& old, const std::vector<std::uint64_t>& buckets,
                    std::vector<RedisCommand>& commands) const {
    std::vector<std::uint64_t> outdated = old ? old->buckets() : std::vector<std::uint64_t>();
    if (!encoded_.empty()) {
      std::erase_if(outdated, [&](std::uint64_t bucket) { return std::ranges::binary_search(buckets, bucket); });
    }
    commands.push_back(for_keys("UNLINK", id_, outdated));
    commands.push_back({"SET", head_key(id_), encode_head(index_, buckets)});
  }

  /// A Redis that evicts nothing would keep buckets without a head for good.
  void take_back(const std::vector<std::uint64_t>& buckets) try {
    // A full Redis takes no transaction, but it does take this.
    redis_.use(head_key(id_), [&](RedisConnection& redis) {
      if (redis.ask({"EXISTS", head_key(id_)}).number == 0) redis.ask(for_keys("UNLINK", id_, buckets));
    });
  } catch (const net::Unavailable&) {
    return;  // The first failure is the one to report.
  }

  net::Redis& redis_;
  const Index& index_;
  const std::string& id_;
  std::vector<RedisCommand> encoded_;
  std::size_t written_ = 0;
};

}  // namespace

Added write_build(net::Redis& redis, const Index& index, const std::set<symbols::Address>& lost, IfLarge if_large) {
  return BuildWriter(redis, index).write(lost, if_large);
}

bool remove_build(net::Redis& redis, const std::string& build_id) {
  const std::vector<net::RedisReply> done = transact(redis, build_id, [&](const std::optional<Head>& head) {
    return std::vector<RedisCommand>{
        for_keys("UNLINK", build_id, head ? head->buckets() : std::vector<std::uint64_t>())};
  });
  return !done.empty() && done[0].number > 0;
}

std::optional<Head> head_of_whole_build(net::Redis& redis, const std::string& build_id) {
  std::optional<Head> head;
  redis.use(head_key(build_id), [&](RedisConnection& connection) {
    head = decode_head(connection.ask({"GET", head_key(build_id)}).text, build_id);
    if (!head) return;
    const RedisCommand exists = for_keys("EXISTS", build_id, head->buckets());
    if (std::cmp_not_equal(connection.ask(exists).number, exists.size() - 1)) head.reset();
  });
  return head;
}

}  // namespace bt::store
