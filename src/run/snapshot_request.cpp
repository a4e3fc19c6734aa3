#include "run/snapshot_request.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <future>
#include <random>
#include <sstream>

#include "snapshot/file.hpp"
#include "snapshot/request.hpp"

namespace bt::run {
namespace {

/// Longer than the runtime waits for a thread to stop.
constexpr std::chrono::seconds answer_timeout{30};
/// It may have blocked even the request signal.
constexpr std::chrono::seconds main_thread_timeout{3};
constexpr std::chrono::milliseconds first_repeat{10};
constexpr std::chrono::milliseconds slowest_repeat{100};

/// Abstract names belong to a network namespace, and a socket stays in the one where it was made.
posix::Descriptor socket_beside(const LiveProcess& process) {
  const auto make = [] {
    posix::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!socket) posix::throw_errno("cannot make a socket");
    return socket;
  };
  const posix::Descriptor theirs = process.network_namespace();
  const auto inode = [](int directory, const char* path) {
    struct stat status{};
    return ::fstatat(directory, path, &status, AT_EMPTY_PATH) == 0 ? status.st_ino : 0;
  };
  if (!theirs || inode(theirs.get(), "") == inode(AT_FDCWD, "/proc/self/ns/net")) return make();
  const auto enter_and_make = [&] {
    if (::setns(theirs.get(), CLONE_NEWNET) != 0) {
      posix::throw_errno(process.name() + " is in another network namespace, which only root can enter");
    }
    return make();
  };
  return std::async(std::launch::async, enter_and_make).get();
}

posix::Descriptor listen_for(const LiveProcess& process, std::uint32_t token) {
  std::ostringstream name;
  name << '\0' << snapshot::request_socket_prefix << std::hex << token;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(name.view(), std::begin(address.sun_path));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.view().size());

  posix::Descriptor listener = socket_beside(process);
  if (::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    posix::throw_errno("cannot listen for the snapshot");
  }
  return listener;
}

/// Anybody can connect to an abstract socket, so only the process's own user is heard.
posix::Descriptor accept_within(const posix::Descriptor& listener, const LiveProcess& process,
                                std::chrono::milliseconds time) {
  const uid_t user = process.user();
  std::array events{pollfd{listener.get(), POLLIN}, pollfd{process.descriptor(), POLLIN}};
  if (::poll(events.data(), events.size(), static_cast<int>(time.count())) <= 0 || events[0].revents == 0) {
    return posix::Descriptor();
  }
  posix::Descriptor connection(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool heard = ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == user;
  return heard ? std::move(connection) : posix::Descriptor();
}

posix::Descriptor await_answer(const LiveProcess& process) {
  process.await_readiness();
  const std::uint32_t token = std::random_device()() | snapshot::request_token_bit;
  const posix::Descriptor listener = listen_for(process, token);
  const auto waited = [start = std::chrono::steady_clock::now()] { return std::chrono::steady_clock::now() - start; };
  for (auto wait = first_repeat; waited() < answer_timeout; wait = std::min(2 * wait, slowest_repeat)) {
    process.await_readiness();
    process.request(token, waited() > main_thread_timeout);
    if (posix::Descriptor connection = accept_within(listener, process, wait)) return connection;
  }
  throw std::runtime_error(process.name() + " did not answer in " + std::to_string(answer_timeout.count()) +
                           " seconds: it may be frozen, held by a debugger, or in a sandbox that forbids sockets");
}

}  // namespace

snapshot::Snapshot request_snapshot(const LiveProcess& process) {
  // An exec ends the scan of the old image, and the new one can be asked instead.
  constexpr int attempts = 3;
  for (int attempt = 1;; ++attempt) {
    std::string bytes;
    if (!posix::read_all(await_answer(process).get(), bytes)) bytes.clear();
    try {
      return snapshot::decode(bytes).at(0);
    } catch (const snapshot::FormatError& error) {
      if (process.ends_within(slowest_repeat)) throw ProcessEnded(process.name() + " ended during the snapshot");
      if (attempt < attempts) continue;
      throw std::runtime_error(process.name() + " broke off its snapshot: " +
                               (bytes.empty() ? "the scan was killed or ran out of memory, or the process runs in a "
                                                "user namespace that does not know you"
                                              : error.what()));
    }
  }
}

}  // namespace bt::run
