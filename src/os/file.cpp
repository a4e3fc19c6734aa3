#include "os/file.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <climits>

#include "os/cpu.hpp"
#include "os/signals.hpp"
#include "os/system_call.hpp"

namespace bt::os {
namespace {

/// The text that `fill(buffer, capacity)` leaves in a scratch buffer. It returns the length, or an error.
Text filled_by(auto&& fill) {
  Vector<char> buffer;
  const long size = buffer.resize(PATH_MAX) ? fill(buffer.data(), buffer.size()) : 0;
  return size > 0 ? Text{{buffer.data(), static_cast<std::size_t>(size)}} : Text{};
}

void take_back(int signal) {
  const SignalSet set = signal_bit(signal);
  const timespec at_once{};
  call(SYS_rt_sigtimedwait, &set, nullptr, &at_once, sizeof set);
}

}  // namespace

File::~File() {
  if (*this) call(SYS_close, descriptor_);
}

File File::open(const char* path, int flags, int directory) {
  return File(call(SYS_openat, directory, path, flags | O_CLOEXEC | O_NOCTTY, 0));
}

Text File::read_all() const {
  Text text;
  Vector<char> buffer;
  if (!*this || !buffer.resize(cpu::smallest_page_size)) return text;
  for (;;) {
    const long size = call(SYS_read, descriptor_, buffer.data(), buffer.size());
    if (size > 0) {
      text.append({{buffer.data(), static_cast<std::size_t>(size)}});
    } else if (size != -EINTR) {
      return text;
    }
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const long written = call(SYS_write, descriptor, bytes.data(), bytes.size());
    if (written == -EINTR) continue;
    if (written == -EPIPE) take_back(SIGPIPE);
    if (written == -EFBIG) take_back(SIGXFSZ);
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

Text read_link(const char* path, int directory) {
  return filled_by([&](char* buffer, std::size_t size) { return call(SYS_readlinkat, directory, path, buffer, size); });
}

Text working_directory() {
  return filled_by([](char* buffer, std::size_t size) { return call(SYS_getcwd, buffer, size) - 1; });
}

Text absolute(std::string_view path) {
  return path.starts_with('/') ? Text{path} : Text{working_directory(), "/", path};
}

namespace {
constinit std::atomic<const KeptFile*> kept_files = nullptr;
}  // namespace

std::optional<FileIdentity> identity_of(int descriptor) {
  struct stat status{};
  if (descriptor < 0 || call(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

bool KeptFile::any_holds(int descriptor) {
  for (const KeptFile* file = kept_files; file != nullptr; file = file->next_) {
    if (file->descriptor_ == descriptor && file->descriptor() == descriptor) return true;
  }
  return false;
}

void KeptFile::keep(int descriptor) {
  if (this->descriptor() >= 0) return;
  // Below 1024, where select works and the kernel's table stays small.
  rlimit limit{};
  call(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
  const rlim_t lowest = std::clamp<rlim_t>(limit.rlim_cur, 11, 1024) - 8;
  const auto copy = static_cast<int>(call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, lowest));
  const std::optional<FileIdentity> file = identity_of(copy);
  if (!file) return;
  file_ = *file;
  descriptor_ = copy;
  if (std::atomic_ref(is_listed_).exchange(true)) return;
  while (!kept_files.compare_exchange_weak(next_, this)) {
  }
}

int KeptFile::descriptor() const { return descriptor_ != 0 && identity_of(descriptor_) == file_ ? descriptor_ : -1; }

void KeptFile::close() {
  const File closing(descriptor());
  descriptor_ = 0;
}

}  // namespace bt::os
