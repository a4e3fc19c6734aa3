// Debian has no C or C++ client for Redis Cluster, so its redirections are followed here.
#include "net/redis.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace bt::net {
namespace {

/// With the pauses between them, they take about half a second.
constexpr int most_redirections = 9;

void pause_before(int attempt) {
  if (attempt > 1) std::this_thread::sleep_for(std::chrono::milliseconds(1 << (attempt - 1)));
}

}  // namespace

/// Where a command is to go next.
struct Redis::Route {
  Slot slot{};
  RedisNode* node = nullptr;
  bool is_asking = false;  ///< `node` is importing the slot, and serves only a command that follows ASKING.
  int redirections = 0;

  // For `read`.
  const RedisCommand* command = nullptr;
  RedisReply* reply = nullptr;
  bool is_unreachable = false;
};

Redis::Redis(const Url& url) : name_(url.shown()), slots_(url) {
  if (url.path.find_first_not_of("0123456789", 1) != std::string::npos) {
    throw std::runtime_error("the path of a Redis address must be a database's number");
  }
}

/// False if the refusal is final. Otherwise it is `MOVED SLOT ADDRESS`, `ASK SLOT ADDRESS` or `TRYAGAIN`.
bool Redis::reroute(Route& route, std::string_view refusal) {
  const std::string_view kind = refusal.substr(0, refusal.find(' '));
  if (kind == "CLUSTERDOWN") return fail_over(route);
  if ((kind != "MOVED" && kind != "ASK" && kind != "TRYAGAIN") || ++route.redirections > most_redirections)
    return false;
  RedisNode* named = slots_.node_at(refusal.substr(refusal.rfind(' ') + 1), *route.node);
  if (kind == "MOVED" && named != nullptr) {
    slots_.refresh();  // Slots seldom move alone.
    slots_.set_owner(route.slot, *named);
  }
  route.is_asking = kind == "ASK" && named != nullptr;
  route.node = route.is_asking ? named : &slots_.owner_of(route.slot);
  return true;
}

/// After the route's node has failed. False unless another has taken its place.
bool Redis::fail_over(Route& route) {
  slots_.refresh(route.node);
  RedisNode& owner = slots_.owner_of(route.slot);
  if (&owner == route.node || route.is_asking || ++route.redirections > most_redirections) return false;
  route.node = &owner;
  return true;
}

/// `routes` is sorted by node. The others' commands are sent while the first node's are under way.
void Redis::exchange(std::span<Route*> routes) {
  if (routes.empty()) return;
  RedisNode& node = *routes.front()->node;
  const std::span own = routes.first(static_cast<std::size_t>(std::ranges::count(routes, &node, &Route::node)));
  std::span others = routes.subspan(own.size());
  const auto fail = [&](const Unavailable& error, bool is_unreachable) {
    for (Route* route : own) {
      *route->reply = {.error = true, .text = error.what()};
      route->is_unreachable = is_unreachable;
    }
  };

  std::vector<RedisCommand> commands;
  for (Route* route : own) {
    if (route->is_asking) commands.push_back({"ASKING"});
    commands.push_back(*route->command);
    route->is_unreachable = false;
  }
  try {
    node.use([&](RedisConnection& redis) {
      redis.send(commands);
      exchange(std::exchange(others, {}));
      for (Route* route : own) {
        if (route->is_asking) redis.receive();
        *route->reply = redis.receive();
      }
    });
  } catch (const RedisRefusal& refusal) {
    fail(refusal, false);
  } catch (const Unavailable& error) {
    fail(error, true);
  }
  exchange(others);
}

std::vector<RedisReply> Redis::read(std::span<const RedisCommand> commands) try {
  std::vector<RedisReply> replies(commands.size());
  std::vector<Route> routes(commands.size());
  std::vector<Route*> waiting;
  for (std::size_t number = 0; number < commands.size(); ++number) {
    const Slot slot = slot_of(commands[number].at(1));
    routes[number] = {slot, &slots_.owner_of(slot), false, 0, &commands[number], &replies[number]};
    waiting.push_back(&routes[number]);
  }

  const auto is_settled = [&](Route* route) {
    RedisReply& reply = *route->reply;
    if (!reply.error) return true;
    if (route->is_unreachable) return !fail_over(*route);
    if (reroute(*route, reply.text)) return false;
    reply.text = route->node->failure_for(reply.text);
    return true;
  };
  for (int attempt = 0; !waiting.empty(); ++attempt) {
    pause_before(attempt);
    std::ranges::sort(waiting, {}, &Route::node);
    exchange(waiting);
    std::erase_if(waiting, is_settled);
  }
  return replies;
} catch (const Unavailable& error) {
  return std::vector(commands.size(), RedisReply{.error = true, .text = error.what()});
}

void Redis::use(std::string_view key, const Work& work) {
  for (Route route{slot_of(key)};; pause_before(route.redirections)) {
    // ASKING would hold for one command, and `work` has several. So it waits until the slot has moved.
    route.is_asking = false;
    route.node = &slots_.owner_of(route.slot);
    try {
      return route.node->use(work);
    } catch (const RedisRefusal& refusal) {
      if (!reroute(route, refusal.what())) throw Unavailable(route.node->failure_for(refusal.what()));
    } catch (const Unavailable&) {
      if (!fail_over(route)) throw;
    }
  }
}

void Redis::write(std::string_view key, const Work& work) {
  use(key, [&](RedisConnection& redis) {
    work(redis);
    if (!slots_.has_replica(slots_.owner_of(slot_of(key)))) return;
    const RedisCommand wait{"WAIT", "1", "1000"};
    redis.send({&wait, 1});
    redis.receive();  // What is written stays written, whatever this says.
  });
}

void Redis::use_each_master(const Work& work) {
  slots_.refresh();
  for (RedisNode* master : slots_.masters()) {
    try {
      master->use(work);
    } catch (const RedisRefusal& refusal) {
      throw Unavailable(master->failure_for(refusal.what()));
    }
  }
}

}  // namespace bt::net
