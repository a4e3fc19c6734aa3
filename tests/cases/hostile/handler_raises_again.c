// The program sees none of our handlers or our signal stack. Its own one-shot handler runs, and raises the signal
// again.
// expect-leaked: 103 1
// expect-exit: 143
// expect-stdout: cleaned up
#define _GNU_SOURCE
#include <signal.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static void clean_up(int number) {
  struct sigaction now;
  CHECK(sigaction(number, NULL, &now) == 0 && now.sa_handler == SIG_DFL);
  write(1, "cleaned up\n", 11);
  raise(number);
}

int main(void) {
  struct sigaction old;
  stack_t stack;
  for (int number = 1; number < 32; number++)
    CHECK(sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL && old.sa_flags == 0);
  CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
  CHECK(signal(SIGINT, SIG_IGN) == SIG_DFL && signal(SIGINT, SIG_DFL) == SIG_IGN && signal(SIGINT, SIG_IGN) == SIG_DFL);

  CHECK(sigaction(SIGTERM, &(struct sigaction){.sa_handler = clean_up, .sa_flags = SA_RESETHAND}, NULL) == 0);
  CHECK(sigaction(SIGTERM, NULL, &old) == 0 && old.sa_handler == clean_up && (old.sa_flags & SA_RESETHAND) &&
        !(old.sa_flags & SA_SIGINFO));
  lose(103);
  raise(SIGTERM);
}
