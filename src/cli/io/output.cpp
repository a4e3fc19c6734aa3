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

#include "posix/random_name.hpp"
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

/// A hidden file beside the one that it is to replace. It is removed unless it does.
class Draft {
 public:
  explicit Draft(const std::string& name)
      : name_(name),
        target_(follow_links(name)),
        path_(target_.parent_path() / (".backtrack-" + posix::unguessable_name())) {
    struct stat old{};
    const bool exists = ::stat(target_.c_str(), &old) == 0;
    if (exists ? ::access(target_.c_str(), W_OK) != 0 : errno != ENOENT) cannot_write(name_);
    file_ = posix::Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_) cannot_write(name_);
    if (exists) ::fchmod(file_.get(), old.st_mode & ACCESSPERMS);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  void commit(std::string_view bytes) const {
    if (!posix::write_all(file_.get(), bytes) || ::rename(path_.c_str(), target_.c_str()) != 0) cannot_write(name_);
  }

 private:
  std::string name_;
  fs::path target_;
  fs::path path_;
  posix::Descriptor file_;
};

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
    const Draft trial(pattern_);
  }
}

void Output::write(std::string_view bytes, std::uint32_t pid) const {
  const std::string name = with_pid(pattern_, pid);
  if (!stream_ && mode_ == Mode::replace) {
    Draft(name).commit(bytes);
    return;
  }
  const posix::Descriptor file = stream_ ? posix::Descriptor() : open_to_append(name);
  if (!posix::write_all((stream_ ? stream_ : file).get(), bytes)) cannot_write(name);
}

bool Output::wants_colour() const {
  const char* no_colour = std::getenv("NO_COLOR");
  return (no_colour == nullptr || *no_colour == '\0') && ::isatty(stream_.get()) == 1;
}

}  // namespace bt::cli
