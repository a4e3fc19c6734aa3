#include "service/upload.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "posix/random_name.hpp"

namespace bt::service {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view upload_prefix = ".upload-";

fs::path upload_path_in(const fs::path& directory) {
  return directory / (std::string(upload_prefix) + posix::unguessable_name());
}

}  // namespace

Upload::Upload(const fs::path& directory) {
  // The lock tells others that its writer lives. Until it is taken, they may remove the file.
  do {
    path_ = upload_path_in(directory);
    file_ = posix::Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_ || ::flock(file_.get(), LOCK_EX) != 0) posix::throw_errno("cannot write to " + directory.native());
  } while (::access(path_.c_str(), F_OK) != 0 && errno == ENOENT);
}

Upload::~Upload() { ::unlink(path_.c_str()); }

void Upload::append(std::string_view bytes) {
  if (!posix::write_all(file_.get(), bytes)) posix::throw_errno("cannot write " + path_.native());
}

void Upload::flush() const {
  if (::fsync(file_.get()) != 0) posix::throw_errno("cannot write " + path_.native());
}

void Upload::publish(const fs::path& target) const {
  const fs::path twin = upload_path_in(path_.parent_path());
  fs::create_hard_link(path_, twin);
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
