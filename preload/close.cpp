// Closing descriptors. Many programs close their standard error before they exit, which is before the report is
// printed. Others turn it into a pipe to a thread of their own, which no longer runs by then.
#include <sys/stat.h>
#include <unistd.h>

#include <dirent.h>
#include <cstdio>

#include "preload/interpose.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/process.hpp"
#include "runtime/reporter.hpp"

namespace bt::preload {
namespace {

constinit Next<int(int)> next_close("close");
constinit Next<int(FILE*)> next_fclose("fclose");
constinit Next<int(FILE*)> next_pclose("pclose");
constinit Next<int(DIR*)> next_closedir("closedir");

constinit Next<int(int, int)> next_dup2("dup2");
constinit Next<int(int, int, int)> next_dup3("dup3");

void before_duplicating(int from, int to) {
  struct stat status{};
  if (to != STDERR_FILENO || from == to || os::call(SYS_newfstatat, from, "", &status, AT_EMPTY_PATH) != 0) return;
  // A test framework captures it for a while, and then puts it back.
  static constinit std::optional<os::FileIdentity> at_first;
  if (!at_first && !process.is_borrowed()) at_first = os::identity_of(STDERR_FILENO);
  if (at_first && os::identity_of(from) == at_first) return;
  // After 2>&1, the report is to go where the standard output does.
  if ((S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) && from != STDOUT_FILENO) keep_stderr();
}

int after_duplicating(int from, int result, const track::Caller& caller) {
  if (result != from && tracks_descriptors()) note_opened(result, caller);
  return result;
}

/// fileno would set errno for a stream that has no descriptor.
void note_closing_stream(const FILE* stream) {
  if (tracks_descriptors() && stream != nullptr) note_closing(stream->_fileno);
}

}  // namespace

extern "C" {

BT_EXPORT int dup2(int from, int to) noexcept {
  before_duplicating(from, to);
  return after_duplicating(from, next_dup2(from, to), BT_CALLER());
}

BT_EXPORT int dup3(int from, int to, int flags) noexcept {
  before_duplicating(from, to);
  return after_duplicating(from, next_dup3(from, to, flags), BT_CALLER());
}

BT_EXPORT int close(int descriptor) {
  if (descriptor == STDERR_FILENO) keep_stderr();
  note_closing(descriptor);
  return next_close(descriptor);
}

BT_EXPORT int fclose(FILE* stream) {
  if (stream == stderr) keep_stderr();
  note_closing_stream(stream);
  return next_fclose(stream);
}

BT_EXPORT int pclose(FILE* stream) {
  note_closing_stream(stream);
  return next_pclose(stream);
}

BT_EXPORT int closedir(DIR* folder) {
  // glibc's takes null, though its declaration says otherwise.
  if (DIR* volatile const given = folder; tracks_descriptors() && given != nullptr) note_closing(dirfd(given));
  return next_closedir(folder);
}

}  // extern "C"

}  // namespace bt::preload
