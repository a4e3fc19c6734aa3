#include "scan/stopped_threads.hpp"

#include <sys/single_threaded.h>

#include <algorithm>
#include <atomic>

#include "heap/heap.hpp"
#include "os/hash_map.hpp"
#include "os/immortal.hpp"
#include "os/mutex.hpp"
#include "os/stable_list.hpp"
#include "scan/resume_call.hpp"

namespace bt::scan {
namespace {

/// glibc blocks the stop signal for a moment when threads start and end. A thread that sleeps with it blocked for this
/// long is taken as it is.
constexpr os::Nanoseconds sleeper_timeout = 10 * os::millisecond;
constexpr os::Nanoseconds blocked_signal_timeout = 2 * os::second;
/// A thread that will take the signal may still have to wait for a processor, or for a disk.
constexpr os::Nanoseconds slow_thread_timeout = 20 * os::second;

enum class Answer : std::uint8_t {
  unasked,
  unsent,  // The kernel's queue of signals was full.
  awaited,
  answering,
  resizing,  // The thread is inside the backing allocator's realloc, and will stop by itself when that returns.
  parked,
};

/// Where one thread answers. A signal can arrive long after it was sent, so these are never freed.
struct Mailbox {
  std::atomic<Answer> answer;
  std::atomic<int> thread_id;
  std::optional<os::Sighting> sleeping_in;
  Thread thread;
};

constinit os::Immortal<os::Arena> mailbox_arena;
constinit os::StableList<Mailbox*> mailboxes;
constinit std::atomic<std::uint32_t> answers = 0;
constinit std::atomic<std::uint32_t> releases = 0;
constinit std::atomic<os::SignalHandler> glibc_handler = nullptr;
constinit std::atomic<os::SignalHandler> request_handler = nullptr;

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t own_mailbox = 0;

long send_stop_signal(int thread_id, std::uint32_t mailbox) {
  siginfo_t info{};
  info.si_code = SI_QUEUE;
  info.si_value.sival_int = static_cast<int>(mailbox);
  return os::call(SYS_rt_tgsigqueueinfo, os::process_id(), thread_id, stop_signal, &info);
}

std::optional<os::Sighting> look_at(os::Task task) {
  const std::optional<os::TaskStatus> status =
      os::cpu::result_replaces_first_argument ? os::read_task_status(task) : std::nullopt;
  const std::optional<os::SleepingCall> call = os::read_sleeping_call(task);
  return call ? std::optional(os::Sighting::of(*call, status ? status->sleeps : 0)) : std::nullopt;
}

void answer(std::uint32_t index, ucontext_t& context) {
  Mailbox& mailbox = *mailboxes[index];
  const std::uint32_t releases_before = releases;
  Answer seen = mailbox.answer;
  if (mailbox.thread_id != os::thread_id() || (seen != Answer::awaited && seen != Answer::resizing) ||
      !mailbox.answer.compare_exchange_strong(seen, Answer::answering)) {
    return resume_interrupted_call(context, std::nullopt);
  }

  const std::optional<os::Sighting> sleeping_in = os::if_current(mailbox.sleeping_in);
  mailbox.thread = Thread::interrupted(context);
  // A thread that waits inside realloc may need a lock that a parked one holds. There its old block is still whole.
  const bool parks = !heap::backing_call.resizing || was_waiting(context);
  if (!parks) {
    own_mailbox = index;
    heap::backing_call.after_resizing = [] { send_stop_signal(os::thread_id(), own_mailbox); };
  }
  mailbox.answer = parks ? Answer::parked : Answer::resizing;
  ++answers;
  os::wake_all(answers);
  while (parks && releases == releases_before) os::wait_while(releases, releases_before);
  resume_interrupted_call(context, sleeping_in);
}

void on_stop_signal(int number, siginfo_t* info, void* context) {
  const auto index = static_cast<std::uint32_t>(info->si_value.sival_int);
  if (info->si_code == SI_QUEUE && index < mailboxes.size()) return answer(index, *static_cast<ucontext_t*>(context));
  if (const os::SignalHandler handler = info->si_code == SI_TKILL ? glibc_handler : request_handler)
    handler(number, info, context);
}

}  // namespace

void listen_for_stop_signal(os::SignalHandler on_request) {
  if (!os::glibc::reserves_signal()) return;
  if (on_request != nullptr) request_handler = on_request;
  const os::SignalAction present = os::signal_action(stop_signal);
  if (present.handler == on_stop_signal) return;
  if ((present.flags & SA_SIGINFO) != 0) glibc_handler = present.handler;
  os::set_signal_action(stop_signal, os::handled_by(on_stop_signal, SA_RESTART | SA_ONSTACK));
}

struct StoppedThreads::StopRequest {
  os::Task task;
  std::uint32_t index;  // Of its mailbox.
  bool settled;

  Mailbox& mailbox() const { return *mailboxes[index]; }

  /// `before` is the mailbox's state, unless the thread has just answered by itself.
  void ask(Answer before) const {
    if (!mailbox().answer.compare_exchange_strong(before, Answer::unsent)) return;
    mailbox().sleeping_in = look_at(task);
    mailbox().answer = Answer::awaited;
    if (Answer awaited = Answer::awaited; send_stop_signal(mailbox().thread_id, index) == -EAGAIN) {
      mailbox().answer.compare_exchange_strong(awaited, Answer::unsent);
    }
  }
};

StoppedThreads::StoppedThreads(const Thread& caller) {
  threads_.push_back(caller);
  if (__libc_single_threaded != 0) return;
  complete_ = os::glibc::reserves_signal() &&
              std::ranges::all_of(
                  std::array{SYS_clock_gettime, SYS_gettid, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_rt_tgsigqueueinfo},
                  [](long number) { return os::sandbox_allows(number, {}); });
  listen_for_stop_signal();

  // A thread may start another before it stops, so look again until there are no new ones.
  os::Vector<StopRequest> requests;
  while (complete_ && ask_new_threads(requests)) {
    for (const os::Nanoseconds start = os::now(); complete_;) {
      const std::uint32_t answers_before = answers;
      const os::Nanoseconds waited = os::now() - start;
      for (StopRequest& request : requests) request.settled = request.settled || settle(request, waited);
      if (std::ranges::all_of(requests, &StopRequest::settled)) break;
      os::wait_while(answers, answers_before, os::millisecond);
    }
  }
}

bool StoppedThreads::ask_new_threads(os::Vector<StopRequest>& requests) {
  const os::Vector<os::Task> tasks = os::list_tasks();
  if (tasks.empty()) complete_ = false;
  // In a /proc of our own pid namespace, which is the rule, a thread goes by its id.
  const bool numbered_by_id =
      os::read_link_in_proc("self").view() == os::Digits(static_cast<std::uint64_t>(os::process_id()));
  os::HashMap<bool> known;
  for (const StopRequest& request : requests) known.insert(static_cast<std::uint64_t>(request.task), true);

  const int own_id = os::thread_id();
  const std::size_t count_before = requests.size();
  for (const os::Task task : tasks) {
    if (known.find(static_cast<std::uint64_t>(task)) != nullptr) continue;
    const int id =
        numbered_by_id ? static_cast<int>(task) : os::read_task_status(task).value_or(os::TaskStatus{}).thread_id;
    // A side thread may be doing this for the caller.
    if (id == 0 || id == threads_[0].id || id == own_id) continue;

    const StopRequest request{task, static_cast<std::uint32_t>(requests.size()), false};
    if (request.index == mailboxes.size()) {
      if (auto* const mailbox = mailbox_arena->make<Mailbox>()) mailboxes.add(mailbox, *mailbox_arena);
    }
    if (request.index == mailboxes.size() || !requests.push_back(request)) return complete_ = false;
    request.mailbox().thread_id = id;
    request.ask(Answer::unasked);
  }
  return requests.size() > count_before;
}

/// Whether the thread is accounted for: parked, gone, or asleep with the signal blocked.
bool StoppedThreads::settle(const StopRequest& request, os::Nanoseconds waited) {
  Mailbox& mailbox = request.mailbox();
  if (mailbox.answer == Answer::parked) return threads_.push_back(mailbox.thread) || !(complete_ = false);
  if (mailbox.answer == Answer::unsent) request.ask(Answer::unsent);
  if (waited < os::millisecond) return false;

  const std::optional<os::TaskStatus> status = os::read_task_status(request.task);
  if (!status || status->state == 'Z' || status->state == 'X') return true;
  // Our own handler blocks the signal too, so the answer is read after the status.
  const bool blocks_signal = (status->blocked & os::signal_bit(stop_signal)) != 0 && mailbox.answer == Answer::awaited;
  const bool asleep = status->state == 'S' || status->state == 'D';
  if (mailbox.answer == Answer::resizing && status->state == 'S' && waited > sleeper_timeout)
    request.ask(Answer::resizing);
  if (blocks_signal && asleep && waited > sleeper_timeout) {
    if (const std::optional<os::SleepingCall> call = os::read_sleeping_call(request.task);
        call && mailbox.answer == Answer::awaited) {
      if (call->sp == 0) return true;  // One of the kernel's workers for io_uring, which has no roots.
      Thread sleeper{.id = status->thread_id, .name = status->name};
      for (unsigned i = 0; i < call->arguments.size(); ++i) sleeper.registers.set(i, call->arguments[i]);
      sleeper.registers.set(os::cpu::stack_pointer, call->sp);
      sleeper.registers.set(os::cpu::program_counter, call->pc);
      threads_.push_back(sleeper);
      unstopped_.push_back({request.task, status->context_switches});
      return true;
    }
  }
  if (waited > (blocks_signal ? blocked_signal_timeout : slow_thread_timeout)) {
    complete_ = false;
  }
  return false;
}

bool StoppedThreads::unstopped_lay_still() const {
  return std::ranges::all_of(unstopped_, [](const Unstopped& sleeper) {
    const std::optional<os::TaskStatus> status = os::read_task_status(sleeper.task);
    return status && status->state != 'R' && status->context_switches == sleeper.context_switches;
  });
}

StoppedThreads::~StoppedThreads() {
  if (mailboxes.size() == 0) return;
  mailboxes.for_each([](Mailbox* mailbox) {
    for (Answer seen = mailbox->answer;
         seen == Answer::answering || !mailbox->answer.compare_exchange_weak(seen, Answer::unasked);
         seen = mailbox->answer) {
      os::call(SYS_sched_yield);
    }
  });
  ++releases;
  os::wake_all(releases);
}

}  // namespace bt::scan
