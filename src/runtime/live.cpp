#include "runtime/live.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "os/file.hpp"
#include "os/page_size.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/process.hpp"
#include "runtime/scanning_copy.hpp"
#include "scan/resume_call.hpp"
#include "snapshot/request.hpp"

namespace bt::runtime {
namespace {

static_assert(snapshot::request_signal == scan::stop_signal);

/// The copy that answers a request. Its exit signal is not SIGCHLD, so the program's `wait` does not see it.
constinit std::atomic<long> answering_copy = 0;
constinit std::atomic<std::uint32_t> last_token = 0;
constinit std::atomic<bool> about_to_exec = false;
/// The process that has had its last scan. A child of it, as of daemon, answers again.
constinit std::atomic<int> ended_process = 0;
constinit std::atomic<bool> has_unforkable_memory = false;

/// Anybody can listen on an abstract socket, so this hangs up on all but our own user and root.
class AskerSocket {
 public:
  explicit AskerSocket(std::uint32_t token) : socket_(os::call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const os::Text name{snapshot::request_socket_prefix, os::Digits(token, 16)};
    std::ranges::copy(name.view(), &address.sun_path[1]);
    const timeval timeout{.tv_sec = 10};
    os::call(SYS_setsockopt, socket_.descriptor(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);

    ucred asker{};
    socklen_t size = sizeof asker;
    trusted_ = os::call(SYS_connect, socket_.descriptor(), &address,
                        offsetof(sockaddr_un, sun_path) + 1 + name.view().size()) == 0 &&
               os::call(SYS_getsockopt, socket_.descriptor(), SOL_SOCKET, SO_PEERCRED, &asker, &size) == 0 &&
               (asker.uid == 0 || asker.uid == os::call(SYS_geteuid));
  }

  explicit operator bool() const { return trusted_; }
  bool deliver(std::string_view snapshot) const { return os::write_all(socket_.descriptor(), snapshot); }

 private:
  os::File socket_;
  bool trusted_ = false;
};

/// Returns the copy's pid. If there can be no copy, it does the work here, and returns 0 for success or -1.
/// `deliver(scan)` calls `scan()` for the snapshot, if there is anybody to take it, and says whether that succeeded.
long snapshot_in_copy(const scan::Thread& caller, const Reaper& reaper, bool cuts_call, auto&& deliver) {
  track::ProcessRecord record = process.record(snapshot::Event::live);
  record.descendant = false;  // It is the process that was asked about, and so never a system helper.
  LeakCheck check;
  if (cuts_call) {
    check.add_note("interrupted-call",
                   "The snapshot made a system call of the program's fail with EINTR, since backtrack could not "
                   "tell which call it was.");
  }
  const auto scan = [&] {
    check.check_heap();
    check.scan(true);
    check.add_errors();
    check.resume_threads();
    return check.finish(record);
  };

  check.stop_threads(caller);
  check.list_resources();
  check.measure_memory(true);
  const bool in_copy = !has_unforkable_memory && children_share_our_pid_namespace();
  if (in_copy) check.check_standstill();
  const long copy = in_copy ? start_scanning_copy(reaper) : -1;
  if (copy == 0) end_scanning_copy(reaper, deliver(scan));
  return copy > 0 ? copy : deliver(scan) ? 0 : -1;
}

/// What the copy signals as it ends. The stop signal's value is a request's token if its top bit is set, this if the
/// next bit is, and otherwise the number of a stopped thread's mailbox.
std::uint32_t reap_token_of(std::uint32_t token) {
  return (token | snapshot::request_token_bit >> 1) & ~snapshot::request_token_bit;
}

void reap_copy(unsigned timeout = WNOHANG) {
  long copy = answering_copy;
  if (copy > 0 && os::call(SYS_wait4, copy, nullptr, __WCLONE | timeout, nullptr) != 0)
    answering_copy.compare_exchange_strong(copy, 0);
}

void end_copy() {
  reap_copy();  // In a forked child, this finds that the copy is not its own.
  const long copy = answering_copy.exchange(0);
  if (copy > 0 && os::call(SYS_kill, copy, SIGKILL) == 0) os::call(SYS_wait4, copy, nullptr, __WCLONE, nullptr);
}

void answer_request(std::uint32_t token, ucontext_t& context, const std::optional<os::Sighting>& before) {
  if (mode.load() == Mode::unready || process.is_borrowed() || heap::backing_call.resizing) return;
  const ScanLock lock(ScanLock::Wait::no);
  if (!lock || about_to_exec || ended_process == process.pid) return;
  if (answering_copy > 0 || last_token.exchange(token) == token) return;
  const scan::Thread caller = scan::Thread::interrupted(context);
  lock.run([&] {
    answering_copy = snapshot_in_copy(caller, {process.pid, caller.id, reap_token_of(token)},
                                      scan::cuts_unknown_call(context, before), [&](auto&& scan) {
                                        const AskerSocket asker(token);
                                        const std::optional<std::string_view> snapshot = asker ? scan() : std::nullopt;
                                        return snapshot && asker.deliver(*snapshot);
                                      });
  });
  reap_copy();
}

void on_request(int /*number*/, siginfo_t* info, void* erased_context) {
  auto& context = *static_cast<ucontext_t*>(erased_context);
  const auto token = static_cast<std::uint32_t>(info->si_value.sival_int);
  const std::optional<os::Sighting> before = os::if_current(os::Sighting::in(*info));
  reap_copy(info->si_code == SI_QUEUE && token == reap_token_of(last_token) ? 0U : WNOHANG);
  if (info->si_code == SI_QUEUE && (token & snapshot::request_token_bit) != 0) answer_request(token, context, before);
  scan::resume_interrupted_call(context, before);
}

bool write_whole_file(const char* path, std::string_view bytes) {
  const os::Text temporary{path, ".part", os::Digits(static_cast<std::uint64_t>(os::process_id()))};
  const os::File file(os::call(SYS_openat, AT_FDCWD, temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return false;
  if (os::write_all(file.descriptor(), bytes) &&
      os::call(SYS_renameat, AT_FDCWD, temporary.c_str(), AT_FDCWD, path) == 0)
    return true;
  os::call(SYS_unlinkat, AT_FDCWD, temporary.c_str(), 0);
  return false;
}

/// See snapshot::listening_permissions.
void show_whether_we_listen(bool listening) {
  alignas(os::cpu::largest_page_size) static constexpr std::array<char, os::cpu::largest_page_size> page{1};
  os::call(SYS_mprotect, page.data(), os::page_size(), listening ? PROT_WRITE : PROT_READ);
}

void mask_requests(int how) {
  const os::SignalSet signal = os::signal_bit(snapshot::request_signal);
  os::call(SYS_rt_sigprocmask, how, &signal, nullptr, sizeof signal);
}

}  // namespace

constinit bool threads_noticed = false;

void listen_for_requests() {
  scan::listen_for_stop_signal(on_request);
  about_to_exec = false;
  mask_requests(SIG_UNBLOCK);
  const bool is_detached = process.is_attached() && process.unchecked;
  if (os::glibc::reserves_signal() && !is_detached) show_whether_we_listen(true);
}

void turn_askers_away() {
  show_whether_we_listen(false);
  end_copy();
}

void hold_requests_through_exec() {
  {
    const ScanLock lock;
    about_to_exec = true;
    end_copy();
  }
  // With other threads, glibc may need the signal until the very end.
  __libc_single_threaded != 0 ? ignore_requests() : mask_requests(SIG_BLOCK);
}

void note_advice(int advice) {
  if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK) has_unforkable_memory = true;
}

void ignore_requests() {
  os::set_signal_action(scan::stop_signal, {.handler = os::pointer_to<std::remove_pointer_t<os::SignalHandler>>(1)});
}

bool write_live_snapshot(const scan::Thread& caller, const char* path) {
  long copy = 0;
  {
    const ScanLock lock;
    lock.run([&] {
      copy = snapshot_in_copy(caller, {}, false, [&](auto&& scan) {
        const std::optional<std::string_view> snapshot = scan();
        return snapshot && write_whole_file(path, *snapshot);
      });
    });
  }
  if (copy <= 0) return copy == 0;
  int status = 1;
  while (os::call(SYS_wait4, copy, &status, __WCLONE, nullptr) == -EINTR) {
  }
  return status == 0;
}

void end_live_snapshots() {
  ended_process = process.pid;
  end_copy();
}

}  // namespace bt::runtime
