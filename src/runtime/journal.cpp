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

}  // namespace

bool is_under_run() { return !variable_at_start(options::journal_variable).empty(); }

bool append_to_journal(std::string_view snapshot) {
  if (!is_under_run()) return false;
  const os::SignalMask blocked;
  if (const int held = held_journal.descriptor(); held >= 0) return os::write_all(held, snapshot);
  const os::File journal = open_journal();
  if (journal.descriptor() != -EMFILE) return journal && os::write_all(journal.descriptor(), snapshot);
  bool written = false;
  os::with_spare_descriptors([&] { written = os::write_all(open_journal().descriptor(), snapshot); });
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
