// Many programs close their standard error before they exit, which is before the report is printed.
#include <unistd.h>

#include <cstdio>

#include "preload/interpose.hpp"
#include "runtime/reporter.hpp"

namespace bt::preload {
namespace {

constinit Next<int(int)> next_close("close");
constinit Next<int(FILE*)> next_fclose("fclose");

}  // namespace

extern "C" {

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
