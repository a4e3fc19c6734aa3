#include "runtime/journal.hpp"

#include "options/table.hpp"
#include "os/file.hpp"
#include "os/side_thread.hpp"
#include "runtime/environment.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

constinit os::KeptFile held_journal;

os::File open_journal() {
  return os::File::open(os::Text{variable_at_start(options::journal_variable)}.c_str(), O_WRONLY | O_APPEND);
}

/// See RunDirectory::has_failed_writes.
bool append_or_mark(int journal, std::string_view snapshot) {
  if (os::write_all(journal, snapshot)) return true;
  os::call(SYS_utimensat, journal, nullptr, nullptr, 0);
  return false;
}

}  // namespace

bool is_under_run() { return !variable_at_start(options::journal_variable).empty(); }

bool append_to_journal(std::string_view snapshot) {
  if (!is_under_run()) return false;
  const os::SignalMask blocked;
  if (const int held = held_journal.descriptor(); held >= 0) return append_or_mark(held, snapshot);
  const os::File journal = open_journal();
  if (journal.descriptor() != -EMFILE) return journal && append_or_mark(journal.descriptor(), snapshot);
  bool written = false;
  os::with_spare_descriptors([&] { written = append_or_mark(open_journal().descriptor(), snapshot); });
  return written;
}

bool append_to_journal(const track::ProcessRecord& record) {
  if (!is_under_run()) return false;
  track::SnapshotBuilder builder = new_snapshot();
  const std::optional<std::string_view> snapshot = builder.finish(record);
  return snapshot && append_to_journal(*snapshot);
}

void hold_journal() {
  if (is_under_run()) held_journal.keep(open_journal().descriptor());
}

}  // namespace bt::runtime
