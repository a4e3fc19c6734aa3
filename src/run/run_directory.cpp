#include "run/run_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "posix/files.hpp"

namespace bt::run {
namespace {

namespace fs = std::filesystem;

bool loader_can_read(const fs::path& path) { return path.native().find_first_of(" :$") == std::string::npos; }

fs::path make_private_directory() {
  const char* preferred = std::getenv("TMPDIR");
  for (const char* parent : {preferred, "/tmp"}) {
    if (parent == nullptr || *parent == '\0') continue;
    std::string name = fs::absolute(parent) / "backtrack-XXXXXX";
    // The second place is for a TMPDIR that is missing or read-only, or that LD_PRELOAD could not name.
    if (loader_can_read(name) && ::mkdtemp(name.data()) != nullptr) return name;
  }
  posix::throw_errno("cannot make a directory in TMPDIR or /tmp");
}

}  // namespace

RunDirectory::RunDirectory() : path_(make_private_directory()), journal_path_(path_ / posix::unguessable_name()) {
  journal_ =
      posix::Descriptor(::open(journal_path_.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC | O_NOATIME, 0600));
  constexpr std::array<timespec, 2> never_accessed{};
  if (!journal_ || ::futimens(journal_.get(), never_accessed.data()) != 0 || ::fchmod(journal_.get(), 0622) != 0 ||
      ::chmod(path_.c_str(), 0711) != 0) {
    const std::error_code cause(errno, std::generic_category());
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    throw std::system_error(cause, "cannot make a journal in " + path_.string());
  }
}

RunDirectory::~RunDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void RunDirectory::read_journal(std::string& bytes) const {
  if (!posix::read_all(journal_.get(), bytes)) posix::throw_errno("cannot read " + journal_path_.string());
}

bool RunDirectory::has_failed_writes() const {
  struct stat status{};
  return ::fstat(journal_.get(), &status) != 0 || status.st_nlink == 0 || status.st_atime != 0;
}

fs::path RunDirectory::preloadable(const fs::path& library) const {
  if (loader_can_read(library)) return library;
  fs::path link = path_ / library.filename();
  if (::symlink(library.c_str(), link.c_str()) != 0) posix::throw_errno("cannot make the link " + link.string());
  return link;
}

}  // namespace bt::run
