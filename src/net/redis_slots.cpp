#include "net/redis_slots.hpp"

#include <algorithm>
#include <boost/crc.hpp>
#include <span>
#include <utility>

namespace bt::net {
namespace {

template <class Node>
void add_once(std::vector<Node*>& nodes, RedisNode* node) {
  if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
}

}  // namespace

Slot slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1) key = key.substr(open + 1, close - open - 1);
  boost::crc_optimal<16, 0x1021, 0, 0, false, false> xmodem;
  xmodem.process_bytes(key.data(), key.size());
  return static_cast<Slot>(xmodem.checksum() % slot_count);
}

RedisSlots::RedisSlots(Url url) : url_(std::move(url)), seed_(node_at(url_.endpoint)), owners_(slot_count, &seed_) {}

RedisNode& RedisSlots::node_at(const Endpoint& endpoint) {
  Url url = url_;
  url.endpoint = endpoint;
  const std::scoped_lock lock(mutex_);
  return nodes_.try_emplace(endpoint.text(), std::move(url), failures_).first->second;
}

RedisNode* RedisSlots::node_at(std::string_view address, const RedisNode& from) {
  const std::size_t colon = address.rfind(':');
  if (colon == std::string_view::npos) return nullptr;
  std::string host(colon == 0 ? from.endpoint().host : address.substr(0, colon));
  if (host.find(':') != std::string::npos) host = '[' + host + ']';
  const std::optional<Endpoint> endpoint = Endpoint::parse(host.append(address.substr(colon)));
  return endpoint ? &node_at(*endpoint) : nullptr;
}

/// Each row of the answer is a first slot, a last slot, their master, and its replicas.
void RedisSlots::learn_from(RedisNode& node) {
  RedisReply table;
  node.use([&](RedisConnection& redis) {
    const RedisCommand command{"CLUSTER", "SLOTS"};
    redis.send({&command, 1});
    table = redis.receive();  // A single Redis refuses, which leaves no rows.
  });
  if (table.elements.empty()) return;

  std::vector<RedisNode*> owners(slot_count, &node);
  std::vector<RedisNode*> members;
  std::vector<const RedisNode*> replicated;
  for (const RedisReply& row : table.elements) {
    const std::vector<RedisReply>& fields = row.elements;
    if (fields.size() < 3 || fields[0].number < 0 || fields[0].number > fields[1].number ||
        std::cmp_greater_equal(fields[1].number, slot_count)) {
      continue;
    }
    for (const RedisReply& server : std::span(fields).subspan(2)) {
      if (server.elements.size() < 2) continue;
      RedisNode* member = node_at(server.elements[0].text + ':' + std::to_string(server.elements[1].number), node);
      if (member == nullptr) continue;
      add_once(members, member);
      if (&server != &fields[2]) continue;
      std::fill(owners.begin() + fields[0].number, owners.begin() + fields[1].number + 1, member);
      if (fields.size() > 3) add_once(replicated, member);
    }
  }
  const std::scoped_lock lock(mutex_);
  owners_ = std::move(owners);
  members_ = std::move(members);
  replicated_ = std::move(replicated);
}

void RedisSlots::discover() try {
  if (!is_discovered_) learn_from(seed_);
  is_discovered_ = true;
} catch (const RedisRefusal& refusal) {
  throw Unavailable(seed_.failure_for(refusal.what()));
}

RedisNode& RedisSlots::owner_of(Slot slot) {
  discover();
  const std::scoped_lock lock(mutex_);
  return *owners_[static_cast<std::size_t>(slot)];
}

std::vector<RedisNode*> RedisSlots::masters() {
  discover();
  std::vector<RedisNode*> masters;
  const std::scoped_lock lock(mutex_);
  for (RedisNode* owner : owners_) {
    if (masters.empty() || owner != masters.back()) add_once(masters, owner);
  }
  return masters;
}

bool RedisSlots::has_replica(const RedisNode& master) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(replicated_, &master) != 0;
}

void RedisSlots::set_owner(Slot slot, RedisNode& node) {
  const std::scoped_lock lock(mutex_);
  owners_[static_cast<std::size_t>(slot)] = &node;
  add_once(members_, &node);
}

void RedisSlots::refresh(const RedisNode* failed) {
  constexpr std::chrono::milliseconds pause{100};
  std::unique_lock lock(mutex_);
  if (members_.empty() || Clock::now() < next_refresh_) return;
  next_refresh_ = Clock::now() + redis_patience;  // The others do not join in while this one waits.
  // In turn, since one node's view may be out of date. The seed's name may lead to a node that is new.
  std::vector<RedisNode*> candidates = members_;
  const auto first = static_cast<std::ptrdiff_t>(refreshes_++ % candidates.size());
  std::rotate(candidates.begin(), candidates.begin() + first, candidates.end());
  add_once(candidates, &seed_);
  std::erase(candidates, failed);
  lock.unlock();

  for (RedisNode* node : candidates) {
    try {
      learn_from(*node);
      break;
    } catch (const Unavailable&) {
      continue;
    }
  }
  lock.lock();
  next_refresh_ = Clock::now() + pause;
}

}  // namespace bt::net
