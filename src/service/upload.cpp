#include "service/upload.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "posix/files.hpp"

namespace bt::service {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view upload_prefix = ".upload-";

}  // namespace

Upload::Upload(const fs::path& directory) {
  const std::string failure = "cannot write to " + directory.native();
  // The lock tells others that its writer lives. Until it is taken, they may remove the file.
  do {
    file_.emplace(directory, upload_prefix, failure);
    if (::flock(file_->descriptor(), LOCK_EX) != 0) posix::throw_errno(failure);
  } while (::access(path().c_str(), F_OK) != 0 && errno == ENOENT);
}

void Upload::append(std::string_view bytes) {
  if (!posix::write_all(file_->descriptor(), bytes)) posix::throw_errno("cannot write " + path().native());
}

void Upload::flush() const {
  if (::fsync(file_->descriptor()) != 0) posix::throw_errno("cannot write " + path().native());
}

void Upload::publish(const fs::path& target) const {
  const fs::path twin = path().parent_path() / (std::string(upload_prefix) + posix::unguessable_name());
  fs::create_hard_link(path(), twin);
  fs::rename(twin, target);
}

void Upload::remove_abandoned(const fs::path& directory) {
  for (const fs::path& path : fs::directory_iterator(directory)) {
    if (!path.filename().native().starts_with(upload_prefix)) continue;
    const posix::Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
    if (file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0) ::unlink(path.c_str());
  }
}

}  // namespace bt::service
