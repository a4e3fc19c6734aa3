// Many programs close their standard error before they exit, which is before the report is printed. Others turn it
// into a pipe to a thread of their own, which no longer runs by then.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "preload/interpose.hpp"
#include "runtime/reporter.hpp"

namespace bt::preload {
namespace {

constinit Next<int(int)> next_close("close");
constinit Next<int(FILE*)> next_fclose("fclose");

constinit Next<int(int, int)> next_dup2("dup2");
constinit Next<int(int, int, int)> next_dup3("dup3");

void before_duplicating(int from, int to) {
  struct stat status{};
  if (to != STDERR_FILENO || from == to || os::call(SYS_newfstatat, from, "", &status, AT_EMPTY_PATH) != 0) return;
  // After 2>&1, the report is to go where the standard output does.
  if ((S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) && from != STDOUT_FILENO) keep_stderr();
}

}  // namespace

extern "C" {

BT_EXPORT int dup2(int from, int to) noexcept {
  before_duplicating(from, to);
  return next_dup2(from, to);
}

BT_EXPORT int dup3(int from, int to, int flags) noexcept {
  before_duplicating(from, to);
  return next_dup3(from, to, flags);
}

BT_EXPORT int close(int descriptor) {
  if (descriptor == STDERR_FILENO) keep_stderr();
  return next_close(descriptor);
}

BT_EXPORT int fclose(FILE* stream) {
  if (stream == stderr) keep_stderr();
  return next_fclose(stream);
}

}  // extern "C"

}  // namespace bt::preload
