#include "attach/attach.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <thread>

#include "attach/errand.hpp"
#include "attach/refusal.hpp"
#include "attach/safe_point.hpp"
#include "run/processes.hpp"

namespace bt::attach {
namespace {

using os::errand::Order;

class Visit {
 public:
  Visit(const run::LiveProcess& process, std::chrono::seconds patience) : process_(process), patience_(patience) {}

  void carry_out(Order order) {
    const posix::Descriptor turn = await_turn();
    const pid_t thread = any_thread();
    refuse_by_status(thread);
    const RemoteMemory memory(thread);
    if (run::read_proc_file(thread, "syscall").empty() && run::Status(thread).is_alive())
      throw Refusal("/proc does not say what its threads are doing, as in gVisor. Start it with `backtrack run`");
    Images images(memory);
    while (!images.read_first_images()) pause("its loader has not found the C library");
    Errand errand(order, memory, images, read_tolerant_filters(process_.pid(), deadline_));
    SafePoints safe_points(memory, images);

    for (;;) {
      while (!send(errand, safe_points)) {
        if (!memory.read<char>(images.libc().extent.begin) && !process_.ends_within({}))
          throw Refusal("it has started another program meanwhile. Try again");
        pause(safe_points.hindrance());
      }
      const std::string answer = await_answer(errand);
      if (answer.empty()) return;
      if (answer != os::errand::busy) throw Refusal(explain(answer));
      pause(answer);
    }
  }

 private:
  /// Two at once would each load a runtime.
  posix::Descriptor await_turn() const {
    posix::Descriptor folder(::open(fmt::format("/proc/{}", process_.pid()).c_str(), O_RDONLY | O_CLOEXEC));
    while (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      pause("another backtrack is at work on it");
    return folder;
  }

  /// The main one may have left.
  pid_t any_thread() const {
    for (const pid_t thread : run::threads_of(process_.pid())) {
      if (run::Status(thread).is_alive()) return thread;
    }
    throw run::ProcessEnded(process_.name() + " has ended");
  }

  static void refuse_by_status(pid_t thread) {
    const run::Status status(thread);
    if (status.number("TracerPid") != 0) throw explain_denial(Standing::of(thread));
    if (status.number("Kthread") != 0) throw Refusal("it is a thread of the kernel's");
    if (status["State"].starts_with('T')) throw Refusal("it is stopped. Continue it first");
    if (status["x86_Thread_features"].find("shstk") != std::string::npos)
      throw Refusal("it has a shadow stack, which forbids diverting a thread. Start it with `backtrack run`");
  }

  bool send(Errand& errand, SafePoints& safe_points) const {
    const std::unique_ptr<TracedThread> thread = safe_points.find(process_.pid(), deadline_);
    return thread && errand.send(*thread);
  }

  std::string await_answer(const Errand& errand) const {
    for (const Clock::time_point deadline = Clock::now() + patience_;;) {
      if (std::optional<std::string> answer = errand.answer()) return std::move(*answer);
      pause("the thread that was sent has not answered. It may wait for a lock, or be out of memory", deadline);
    }
  }

  static std::string explain(const std::string& answer) {
    if (!answer.starts_with(os::errand::path_prefix)) return answer;
    const std::string cause = answer.substr(answer.find(' ') + 1);
    return "its loader refused the runtime: " + cause +
           (cause.starts_with("cannot open") ? ". Mount /proc where it can see it" : ". Start it with `backtrack run`");
  }

  /// Waits a moment for `hindrance` to pass.
  void pause(std::string_view hindrance) const { pause(hindrance, deadline_); }
  void pause(std::string_view hindrance, Clock::time_point deadline) const {
    if (process_.ends_within({})) throw run::ProcessEnded(process_.name() + " has ended");
    if (Clock::now() > deadline) {
      throw Refusal(
          fmt::format("for {} seconds, {}. Try again, or start it with `backtrack run`", patience_.count(), hindrance));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }

  const run::LiveProcess& process_;
  std::chrono::seconds patience_;
  Clock::time_point deadline_ = Clock::now() + patience_;
};

void visit(const run::LiveProcess& process, Order order, std::string_view verb, std::chrono::seconds patience) {
  try {
    Visit(process, patience).carry_out(order);
  } catch (const run::ProcessEnded&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot {} {}: {}", verb, process.name(), error.what()));
  }
}

}  // namespace

void attach(const run::LiveProcess& process, std::chrono::seconds patience) {
  if (const run::Presence presence = process.presence();
      presence == run::Presence::none || presence == run::Presence::unknown)
    visit(process, Order::attach, "attach to", patience);
}

void detach(const run::LiveProcess& process, std::chrono::seconds patience) {
  const run::Presence presence = process.presence();
  if (presence == run::Presence::from_start)
    throw std::runtime_error(process.name() + " was started with backtrack, which serves its memory until it ends");
  if (presence != run::Presence::none) visit(process, Order::detach, "detach from", patience);
}

}  // namespace bt::attach
