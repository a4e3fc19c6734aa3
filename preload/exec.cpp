// Every way to start another program. The C library's own calls among these cannot be seen, so each has its wrapper.
#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "os/glibc/assumptions.hpp"
#include "preload/interpose.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/new_program.hpp"
#include "runtime/runtime.hpp"

namespace bt::preload {
namespace {

using Words = char* const*;
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Words, Words);
using Lookup = Target::Lookup;

constinit Next<int(const char*, Words, Words)> next_execve("execve");
constinit Next<int(const char*, Words, Words)> next_execvpe("execvpe");
constinit Next<int(int, Words, Words)> next_fexecve("fexecve");
constinit Next<int(int, const char*, Words, Words, int)> next_execveat("execveat");
constinit Next<Spawn> next_posix_spawn("posix_spawn");
constinit Next<Spawn> next_posix_spawnp("posix_spawnp");
constinit Next<Spawn> next_pidfd_spawn("pidfd_spawn");
constinit Next<Spawn> next_pidfd_spawnp("pidfd_spawnp");
constinit Next<pid_t(int)> next_pidfd_getpid("pidfd_getpid");
constinit Next<pid_t()> next_fork("_Fork");
constinit Next<int(const char*)> next_system("system");
constinit Next<FILE*(const char*, const char*)> next_popen("popen");

int execute(const Target& target, Words arguments, Words environment) {
  auto& next = target.lookup == Lookup::direct ? next_execve : next_execvpe;
  return NewProgram(target, arguments, environment).execute([&](Words ours) {
    return next(target.path, arguments, ours);
  });
}

enum class Environment : std::uint8_t { inherited, follows };

int execute_list(const Target& target, const char* first, va_list rest, Environment environment) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);

  auto* const arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(target, arguments, environment == Environment::follows ? va_arg(rest, Words) : environ);
}

int spawn(const Target& target, pid_t* pid, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  Next<Spawn>& next = target.lookup == Lookup::direct ? next_posix_spawn : next_posix_spawnp;
  return NewProgram(target, arguments, environment).spawn(pid, [&](pid_t* child, Words ours) {
    return next(child, target.path, actions, attributes, arguments, ours);
  });
}

int spawn_with_pidfd(const Target& target, int* pidfd, const posix_spawn_file_actions_t* actions,
                     const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  Next<Spawn>& next = target.lookup == Lookup::direct ? next_pidfd_spawn : next_pidfd_spawnp;
  // A weak reference is bound to us before we can hide. This is what glibc answers on a kernel that is too old.
  if (!glibc::is_at_least(39)) return ENOSYS;
  return NewProgram(target, arguments, environment).spawn(nullptr, [&](pid_t* child, Words ours) {
    const int error = next(pidfd, target.path, actions, attributes, arguments, ours);
    const int saved_errno = errno;
    if (error == 0 && pidfd != nullptr) *child = next_pidfd_getpid(*pidfd);
    errno = saved_errno;
    return error;
  });
}

/// system and popen pass `environ` on, and other threads may be using that. If our variables are gone from it, the
/// shell is told to put them back and start over.
auto through_shell(const char* command, auto&& run) {
  ensure_started();
  const ChildEnvironment environment(environ, os::call(SYS_faccessat, AT_FDCWD, preload_path(), R_OK) == 0);
  if (command == nullptr || !environment.needs_changes() || !environment.can_load()) return run(command);
  return run(os::Text{environment.as_shell_commands(), "exec /bin/sh -c ", shell_quoted(command), " sh"}.c_str());
}

}  // namespace

extern "C" {

BT_EXPORT int execve(const char* path, Words arguments, Words environment) noexcept {
  return execute({path}, arguments, environment);
}
BT_EXPORT int execv(const char* path, Words arguments) noexcept { return execute({path}, arguments, environ); }
BT_EXPORT int execvpe(const char* name, Words arguments, Words environment) noexcept {
  return execute({name, Lookup::in_path}, arguments, environment);
}
BT_EXPORT int execvp(const char* name, Words arguments) noexcept {
  return execute({name, Lookup::in_path}, arguments, environ);
}

BT_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list({path}, first, rest, Environment::inherited);
  va_end(rest);
  return result;
}

BT_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list({path}, first, rest, Environment::follows);
  va_end(rest);
  return result;
}

BT_EXPORT int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list({name, Lookup::in_path}, first, rest, Environment::inherited);
  va_end(rest);
  return result;
}

BT_EXPORT int fexecve(int program, Words arguments, Words environment) noexcept {
  return NewProgram({"", Lookup::direct, program}, arguments, environment).execute([&](Words ours) {
    return next_fexecve(program, arguments, ours);
  });
}

BT_EXPORT int execveat(int directory, const char* path, Words arguments, Words environment, int flags) noexcept {
  return NewProgram({path, Lookup::direct, directory}, arguments, environment).execute([&](Words ours) {
    return next_execveat(directory, path, arguments, ours, flags);
  });
}

BT_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                          const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return spawn({path}, pid, actions, attributes, arguments, environment);
}

BT_EXPORT int posix_spawnp(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return spawn({name, Lookup::in_path}, pid, actions, attributes, arguments, environment);
}

BT_EXPORT int pidfd_spawn(int* pidfd, const char* path, const posix_spawn_file_actions_t* actions,
                          const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return spawn_with_pidfd({path}, pidfd, actions, attributes, arguments, environment);
}

BT_EXPORT int pidfd_spawnp(int* pidfd, const char* name, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return spawn_with_pidfd({name, Lookup::in_path}, pidfd, actions, attributes, arguments, environment);
}

/// It runs no fork handlers.
BT_EXPORT pid_t _Fork() noexcept {
  const pid_t child = next_fork();
  if (child == 0) notice_fork();
  return child;
}

BT_EXPORT int system(const char* command) {
  return through_shell(command, [](const char* ours) { return next_system(ours); });
}

BT_EXPORT FILE* popen(const char* command, const char* mode) {
  FILE* const stream = through_shell(command, [&](const char* ours) { return next_popen(ours, mode); });
  if (stream != nullptr && tracks_descriptors()) note_opened(stream->_fileno, BT_CALLER());
  return stream;
}

}  // extern "C"

}  // namespace bt::preload
