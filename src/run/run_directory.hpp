#pragma once

#include <filesystem>
#include <string>

#include "posix/descriptor.hpp"

namespace bt::run {

/// Where the processes of one run meet. Other users may pass through the directory but not list it, and may append to
/// the journal but not read it: a process that drops its privileges still reports, and only the run knows the name.
class RunDirectory {
 public:
  /// Makes it in TMPDIR, or else in /tmp. Throws std::system_error.
  RunDirectory();
  RunDirectory(const RunDirectory&) = delete;
  RunDirectory& operator=(const RunDirectory&) = delete;
  ~RunDirectory();

  const std::filesystem::path& journal_path() const { return journal_path_; }

  /// Appends what was written since the last call, even if the program has deleted the file.
  void read_journal(std::string& bytes) const;

  /// Whether the journal was deleted, or a process could not append to it. Such a one sets its time of access, which
  /// takes no room on the disk and no more than the right to write.
  bool has_failed_writes() const;

  /// A path to `library` that can stand in LD_PRELOAD, which has no quoting: its own, or that of a link in here.
  std::filesystem::path preloadable(const std::filesystem::path& library) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path journal_path_;
  posix::Descriptor journal_;
};

}  // namespace bt::run
