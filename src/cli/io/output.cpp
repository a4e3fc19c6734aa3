#include "cli/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>

#include "posix/files.hpp"
#include "report/printable.hpp"
#include "store/credentials.hpp"

namespace bt::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const std::string& name, int cause = errno) {
  throw std::system_error(cause, std::generic_category(), "cannot write " + name);
}

std::optional<int> named_descriptor(const fs::path& path) {
  if (path == "-") return STDOUT_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  const std::string name = path.filename();
  int descriptor = 0;
  const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return failure == std::errc{} && *end == '\0' ? std::optional(descriptor) : std::nullopt;
}

/// Where a chain of links ends, though nothing may be there yet. It stops at a descriptor, whose file may be the
/// program's own output.
fs::path follow_links(const std::string& name) {
  constexpr int most_links = 40;
  fs::path path = name;
  std::error_code ignored;
  for (int links = 0; !named_descriptor(path) && fs::is_symlink(path, ignored); ++links) {
    if (links == most_links) cannot_write(name, ELOOP);
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// Replaces the file atomically, and keeps its permissions. With no `bytes`, it only checks that it could.
void replace_file(const std::string& name, std::optional<std::string_view> bytes) {
  const fs::path target = follow_links(name);
  struct stat old{};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (exists ? ::access(target.c_str(), W_OK) != 0 : errno != ENOENT) cannot_write(name);
  const posix::TemporaryFile draft(target.parent_path(), ".backtrack-", "cannot write " + name);
  if (!bytes) return;
  if (exists) ::fchmod(draft.descriptor(), old.st_mode & ACCESSPERMS);
  if (!posix::write_all(draft.descriptor(), *bytes) || ::rename(draft.path().c_str(), target.c_str()) != 0) {
    cannot_write(name);
  }
}

posix::Descriptor open_to_append(const std::string& name) {
  posix::Descriptor file(::open(name.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666));
  if (!file) cannot_write(name);
  return file;
}

posix::Descriptor duplicate_to_write(int descriptor, const std::string& name) {
  posix::Descriptor copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) cannot_write(name);
  if ((::fcntl(copy.get(), F_GETFL) & O_ACCMODE) == O_RDONLY) cannot_write(name, EBADF);
  return copy;
}

}  // namespace

void show_error(std::string_view message) {
  // There is nowhere to say that this failed.
  static_cast<void>(
      posix::write_all(STDERR_FILENO, "backtrack: " + report::printable(store::without_credentials(message)) + '\n'));
}

bool attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    show_error(error.what());
    return false;
  }
}

std::string with_pid(std::string pattern, std::uint32_t pid) {
  while (names_pid(pattern)) pattern.replace(pattern.find("%p"), 2, std::to_string(pid));
  return pattern;
}

Output::Output(std::string pattern, Mode mode) : pattern_(std::move(pattern)), mode_(mode) {
  const fs::path target = follow_links(pattern_);
  std::error_code ignored;
  if (const std::optional<int> descriptor = named_descriptor(target)) {
    stream_ = duplicate_to_write(*descriptor, pattern_);
    standard_output_ = descriptor == STDOUT_FILENO;
  } else if (fs::exists(target, ignored) && !fs::is_regular_file(target, ignored)) {
    stream_ = open_to_append(pattern_);
  } else if (mode_ == Mode::replace) {
    replace_file(pattern_, std::nullopt);
  }
}

void Output::write(std::string_view bytes, std::uint32_t pid) const {
  const std::string name = with_pid(pattern_, pid);
  if (!stream_ && mode_ == Mode::replace) return replace_file(name, bytes);
  const posix::Descriptor file = stream_ ? posix::Descriptor() : open_to_append(name);
  if (!posix::write_all((stream_ ? stream_ : file).get(), bytes)) cannot_write(name);
}

bool Output::wants_colour() const {
  const char* no_colour = std::getenv("NO_COLOR");
  return (no_colour == nullptr || *no_colour == '\0') && ::isatty(stream_.get()) == 1;
}

}  // namespace bt::cli
