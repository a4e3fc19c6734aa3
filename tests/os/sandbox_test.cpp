#include "os/sandbox.hpp"

#include <doctest/doctest.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "os/system_call.hpp"
#include "support/property.hpp"

namespace bt::os {
namespace {

sock_filter statement(int code, std::uint32_t operand, std::uint8_t if_true = 0, std::uint8_t if_false = 0) {
  return {static_cast<std::uint16_t>(code), if_true, if_false, operand};
}

/// Judges getppid by some arithmetic on its arguments, and allows all else.
std::vector<sock_filter> random_filter() {
  std::vector<sock_filter> program{
      statement(BPF_LD | BPF_ABS, offsetof(seccomp_data, nr)),
      statement(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0),
      statement(BPF_RET, SECCOMP_RET_ALLOW),
      statement(BPF_LD | BPF_ABS, offsetof(seccomp_data, args[1])),
      statement(BPF_ST, 3),
      statement(BPF_LDX | BPF_MEM, 3),
      statement(BPF_LD | BPF_ABS, offsetof(seccomp_data, args[0])),
  };
  for (int i = 0; i < 3; ++i) {
    const int operation =
        *rc::gen::element(BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_OR, BPF_AND, BPF_XOR, BPF_LSH, BPF_RSH);
    program.push_back(statement(BPF_ALU | operation | *rc::gen::element(BPF_K, BPF_X), *rc::gen::inRange(1U, 31U)));
  }
  const int comparison = *rc::gen::element(BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET) | *rc::gen::element(BPF_K, BPF_X);
  program.push_back(statement(BPF_JMP | comparison, *rc::gen::inRange(0U, 40U), 0, 1));
  program.push_back(statement(BPF_RET, SECCOMP_RET_ALLOW));
  program.push_back(statement(BPF_RET, SECCOMP_RET_ERRNO | EDOM));
  return program;
}

bool kernel_allows(std::vector<sock_filter> program, const cpu::SystemCallArguments& arguments) {
  const pid_t child = ::fork();
  if (child == 0) {
    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
      ::_exit(2);
    ::_exit(cpu::system_call(SYS_getppid, arguments) == -EDOM ? 1 : 0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  RC_ASSERT(WIFEXITED(status) && WEXITSTATUS(status) < 2);
  return WEXITSTATUS(status) == 0;
}

}  // namespace

TEST_CASE("a filter is judged as the kernel judges it") {
  test::check_property([] {
    const std::vector<sock_filter> program = random_filter();
    const cpu::SystemCallArguments arguments{*rc::gen::inRange<Address>(0, 100), *rc::gen::inRange<Address>(1, 31)};
    RC_ASSERT(filter_allows(program, SYS_getppid, arguments) == kernel_allows(program, arguments));
  });
}

TEST_CASE("a filter that the kernel turns down binds us only while it is pending") {
  {
    const PendingFilter pending(strict_filter());
    CHECK(call(SYS_getpid) == -EPERM);
  }
  CHECK(call(SYS_getpid) == ::getpid());
}

}  // namespace bt::os
