#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace bt::cli {

/// Collects debug files, and when it ends starts `backtrack symbols add --to-cache` on them. Nobody waits for that
/// process, it holds none of our descriptors, and a user has one at a time. If it cannot start, a later run tries
/// again.
class BackgroundIndexer {
 public:
  BackgroundIndexer(std::filesystem::path cache, std::vector<std::string> debug_dirs)
      : cache_(std::move(cache)), debug_dirs_(std::move(debug_dirs)) {}
  BackgroundIndexer(const BackgroundIndexer&) = delete;
  BackgroundIndexer& operator=(const BackgroundIndexer&) = delete;
  ~BackgroundIndexer();

  /// Safe across threads.
  void add(const std::string& path);

 private:
  void start() const;

  std::filesystem::path cache_;
  std::vector<std::string> debug_dirs_;
  std::mutex mutex_;
  std::set<std::string> paths_;
};

}  // namespace bt::cli
