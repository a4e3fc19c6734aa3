#include "runtime/unjoined_threads.hpp"

#include <pthread.h>

#include "os/fault_guard.hpp"
#include "os/glibc/threads.hpp"

namespace bt::runtime {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadOrigin own_origin;
constinit std::optional<pthread_key_t> thread_end;

void note_end(void* /*value*/) {
  own_origin.name = os::own_thread_name();
  own_origin.has_ended = true;
}

}  // namespace

void prepare_to_track_threads() {
  if (pthread_key_t key{}; pthread_key_create(&key, note_end) == 0) thread_end = key;
}

void note_own_origin(track::SiteId site, std::size_t stack_size) {
  if (site == track::SiteId::none || !thread_end) return;
  own_origin = {site, stack_size};
  pthread_setspecific(*thread_end, &own_origin);
}

os::Vector<ThreadOrigin> list_unjoined_threads(track::SiteId first_site, std::span<const scan::Thread> running) {
  os::Vector<ThreadOrigin> found;
  const os::FaultGuard guard;
  if (!guard.armed()) return found;
  const auto add_ended = [&](const std::optional<os::RangeSet>& unjoined) {
    for (const os::Range thread : unjoined ? unjoined->all() : std::span<const os::Range>()) {
      const os::Address address = thread.begin + (os::address_of(&own_origin) - os::cpu::thread_pointer());
      if (std::ranges::count(running, thread.begin, &scan::Thread::thread_pointer) != 0 || !os::can_peek(address))
        continue;
      const ThreadOrigin& origin = *os::pointer_to<const ThreadOrigin>(address);
      if (origin.has_ended && origin.site >= first_site) found.push_back(origin);
    }
  };
  add_ended(os::glibc::unjoined_threads());
  add_ended(os::glibc::unjoined_threads_on_given_stacks());
  return found;
}

}  // namespace bt::runtime
