#include "cli/symbols/background_indexer.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>

#include "options/table.hpp"
#include "posix/descriptor.hpp"
#include "posix/spawn.hpp"

namespace bt::cli {

BackgroundIndexer::~BackgroundIndexer() {
  // An enclosing `backtrack run` would report the indexer as still running.
  if (paths_.empty() || std::getenv(std::string(options::journal_variable).c_str()) != nullptr) return;
  try {
    start();
  } catch (const std::exception&) {
    return;  // The cache cannot be written, and every answer is right without it.
  }
}

void BackgroundIndexer::add(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  paths_.insert(path);
}

void BackgroundIndexer::start() const {
  // Made here and never by the indexer, so that a home which is deleted after the run stays deleted.
  std::filesystem::create_directories(cache_);
  // The indexer inherits the lock, and so holds it until it ends.
  const posix::Descriptor lock(::open(cache_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return;

  std::vector<std::string> words{"backtrack", "symbols", "add", "--to-cache"};
  for (const std::string& dir : debug_dirs_) words.insert(words.end(), {"--debug-dir", std::filesystem::absolute(dir)});
  for (const std::string& path : paths_) words.push_back(std::filesystem::absolute(path));
  posix::spawn_self_detached(std::move(words), lock.get());
}

}  // namespace bt::cli
