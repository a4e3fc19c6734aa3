#include "cli/symbols/background_indexer.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "options/table.hpp"
#include "posix/descriptor.hpp"

namespace bt::cli {
namespace {

/// In a new session, with no descriptor of ours but `input`. Nobody waits for it, and a failure is not reported.
void spawn_self_detached(std::vector<std::string> words, int input) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  ::posix_spawn_file_actions_addchdir_np(&actions, "/");

  posix_spawnattr_t attributes;
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  ::posix_spawn(nullptr, "/proc/self/exe", &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
}

}  // namespace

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
  spawn_self_detached(std::move(words), lock.get());
}

}  // namespace bt::cli
