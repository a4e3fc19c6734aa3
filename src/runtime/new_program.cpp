#include "runtime/new_program.hpp"

#include <elf.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "os/cpu.hpp"
#include "os/glibc/exports.hpp"
#include "runtime/checks.hpp"
#include "runtime/journal.hpp"
#include "runtime/live.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

bool is_accessible(const char* path, int mode) { return os::call(SYS_faccessat, AT_FDCWD, path, mode) == 0; }

os::Text search_path(std::string_view name) {
  const char* variable = std::getenv("PATH");
  for (std::string_view folders = variable != nullptr ? variable : "/bin:/usr/bin"; !folders.empty();) {
    const std::string_view folder = os::take_until(folders, ":");
    os::Text path = os::absolute(os::Text{folder, folder.empty() ? "" : "/", name});
    if (is_accessible(path.c_str(), X_OK)) return path;
  }
  return {};
}

/// Absolute, or empty if there is none.
os::Text locate(const Target& target) {
  if (target.path == nullptr) return {};
  const std::string_view path = target.path;
  if (target.lookup == Target::Lookup::in_path && path.find('/') == std::string_view::npos) return search_path(path);
  if (target.directory == AT_FDCWD || path.starts_with('/')) return os::absolute(path);
  const os::Text base =
      os::read_link_in_proc(os::Text{"thread-self/fd/", os::Digits(static_cast<std::uint64_t>(target.directory))});
  return {base, path.empty() ? "" : "/", path};
}

/// Another kind of loader, such as a 32-bit one or musl's, would complain about the preload or refuse to go on.
bool has_foreign_loader(const char* path) {
  os::Vector<char> start;
  const os::File file = os::File::open(path, O_RDONLY | O_NONBLOCK);
  if (!file || !start.resize(os::cpu::smallest_page_size)) return false;
  os::call(SYS_read, file.descriptor(), start.data(), start.size() - 1);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(start.data());
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != os::cpu::elf_machine) return true;

  for (std::size_t i = 0, at = header.e_phoff; i < header.e_phnum && at < start.size() - sizeof(Elf64_Phdr);
       ++i, at += sizeof(Elf64_Phdr)) {
    Elf64_Phdr segment;
    std::memcpy(&segment, &start[at], sizeof segment);
    if (segment.p_type == PT_INTERP && segment.p_offset < start.size())
      return os::file_name(&start[segment.p_offset]).starts_with("ld-musl");
  }
  return false;
}

}  // namespace

NewProgram::NewProgram(const Target& target, char* const* arguments, char* const* environment)
    : target_(target), arguments_(arguments), can_load_(inspect()), environment_(environment, can_load_) {}

/// Returns whether the program can load the preload. After chroot, or as another user, it may not get at it.
bool NewProgram::inspect() {
  ensure_started();
  const os::Text path = locate(target_);
  const long access = os::call(SYS_faccessat, AT_FDCWD, path.c_str(), X_OK);
  exists_ = access != -ENOENT || target_.directory != AT_FDCWD;
  if (!exists_ || access == -EPERM) return true;
  return is_accessible(preload_path(), R_OK) && !has_foreign_loader(path.c_str());
}

void NewProgram::announce_exec() const {
  if (!exists_) return;
  if (!is_under_run() && !process.is_borrowed() && !tracker->errors().empty()) report_errors_now();
  announce(snapshot::Event::executing);
  if (!process.is_borrowed()) hold_requests_through_exec();
}

void NewProgram::announce_failure() const {
  if (!exists_) return;
  listen_for_requests();
  announce(snapshot::Event::exec_failed);
}

void NewProgram::announce(snapshot::Event event, pid_t child, os::Nanoseconds time) const {
  if (!is_under_run()) return;
  os::Vector<std::string_view> command;
  for (char* const* word = arguments_; word != nullptr && *word != nullptr; ++word) command.push_back(*word);
  const os::Text path = locate(target_);

  track::ProcessRecord record = process.record(event);
  record.executable = path;
  record.command = command;
  record.unchecked.reset();
  if (!can_load_) record.unchecked = snapshot::Unchecked::not_loaded;
  if (environment_.is_for_another_run()) record.unchecked = snapshot::Unchecked::skipped;
  if (event == snapshot::Event::spawned) {
    record.parent_pid = std::exchange(record.pid, static_cast<std::uint32_t>(child));
    record.time = time;
  }
  append_to_journal(record);
}

}  // namespace bt::runtime
