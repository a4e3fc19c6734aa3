#include "cli/io/temporary_attachment.hpp"

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "attach/attach.hpp"
#include "cli/io/output.hpp"
#include "report/printable.hpp"

namespace bt::cli {
namespace {

volatile std::sig_atomic_t asked_to_end = 0;

}  // namespace

bool user_wants_to_attach(const run::LiveProcess& process) {
  if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDERR_FILENO) != 1) return false;
  Output::standard(STDERR_FILENO)
      .write("backtrack: " + report::printable(process.name()) +
             " is not under backtrack. Attach to it until this ends? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return answer.starts_with('y') || answer.starts_with('Y');
}

TemporaryAttachment::TemporaryAttachment(const run::LiveProcess& process) : process_(process) {
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    if (std::signal(number, [](int /*number*/) { asked_to_end = 1; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  attach::attach(process);
}

TemporaryAttachment::~TemporaryAttachment() {
  if (!process_.ends_within({})) attempt([&] { attach::detach(process_); });
}

bool TemporaryAttachment::is_asked_to_end() { return asked_to_end != 0; }

}  // namespace bt::cli
