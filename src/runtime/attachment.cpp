#include "runtime/attachment.hpp"

#include <algorithm>
#include <cerrno>

#include "os/glibc/redirection.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/live.hpp"
#include "runtime/process.hpp"
#include "scan/resume_call.hpp"

namespace bt::runtime {
namespace {

namespace errand = os::errand;

constinit os::Immortal<os::Vector<glibc::Hook>> chosen_hooks;

/// An indirect function cannot be changed in one store.
bool can_stand_before(const glibc::Definition& definition) {
  return definition && ELF64_ST_TYPE(definition.symbol->st_info) == STT_FUNC;
}

/// It looks only at images that the process started with, since a plugin may go while its address is still in use.
glibc::Definition lasting_definition(const char* name) {
  for (const link_map* image = glibc::first_image(); glibc::is_never_unloaded(image); image = image->l_next) {
    if (const Elf64_Sym* symbol = glibc::Exports(*image).find(name)) return {image, symbol};
  }
  return {};
}

/// Returns what went wrong, or null.
const char* choose_hooks(std::span<const Replacement> replacements) {
  const glibc::Definition malloc = lasting_definition("malloc");
  const auto image = malloc ? capture::Image::containing(os::address_of(malloc.address())) : std::nullopt;
  if (!image || image->link != malloc.image) return "another tool has redirected its malloc";

  const bool has_standard_operators = std::ranges::all_of(replacements, [&](const Replacement& replacement) {
    const link_map* definer = lasting_definition(replacement.name).image;
    return replacement.of != Replacement::Of::operators || definer == nullptr || definer == malloc.image ||
           (definer != glibc::first_image() && glibc::Exports(*definer).find("_ZSt15get_new_handlerv") != nullptr);
  });
  for (const auto& [name, address, of] : replacements) {
    const glibc::Definition definition = address != nullptr ? lasting_definition(name) : glibc::Definition{};
    if (!can_stand_before(definition) || (of == Replacement::Of::operators && !has_standard_operators) ||
        (of == Replacement::Of::libc && definition.image != glibc::libc_image()))
      continue;
    glibc::Displaced* const displaced = glibc::displace(name, definition);
    if (displaced == nullptr || !chosen_hooks->push_back({displaced, address})) return "it is out of memory";
  }
  return nullptr;
}

/// A debugger would take the name for a descriptor of its own.
void rename_own_image() {
  constexpr std::string_view name = "libbacktrack_preload.so";
  static_assert(name.size() < errand::path_prefix.size());
  *std::ranges::copy(name, glibc::own_image()->l_name).out = '\0';
}

void forget_images(auto&& is_gone) {
  tracker->recorder().modules().for_each_loaded([&](const capture::Module& module) {
    if (is_gone(module)) tracker->recorder().note_unloaded(module.link);
  });
}

void detach() {
  glibc::undo_redirection(*chosen_hooks);
  process.unchecked = snapshot::Unchecked::skipped;
  mode.store(Mode::passing);
  turn_askers_away();
  tracker->heap().for_each_live([](heap::Block block) { block.try_forget(); });
}

const char* attach() {
  // Any plugin may have made way for another while we were not looking.
  forget_images([](const capture::Module& module) { return !glibc::is_never_unloaded(module.link); });
  process.first_site = tracker->begin_epoch();
  process.unchecked.reset();
  mode.store(Mode::tracking);
  if (!glibc::redirect(*chosen_hooks)) {
    detach();
    return "its tables of calls cannot be changed, as without /proc or in sealed memory";
  }
  listen_for_requests();
  return nullptr;
}

const char* obey(errand::Order order, std::span<const Replacement> replacements) {
  if (!process.is_attached()) {
    rename_own_image();
    static constinit const char* failure = nullptr;
    if (failure == nullptr) failure = choose_hooks(replacements);
    if (failure != nullptr) return failure;
    start_late();
    process.unchecked = snapshot::Unchecked::skipped;
    mode.store(Mode::passing);
  }
  const ScanLock lock(ScanLock::Wait::no);
  if (!lock) return errand::busy.data();
  const bool is_counting = is_tracking();
  if (order == errand::Order::detach && is_counting) detach();
  return order == errand::Order::attach && !is_counting ? attach() : nullptr;
}

}  // namespace

const char* carry_out(const errand::Mailbox& mailbox, errand::Frame& frame, std::span<const Replacement> replacements) {
  frame.leave = os::address_of(bt_errand_leave);
  if (mailbox.version != errand::version) return "another version of backtrack was attached to it before: use that one";
  std::span<const sock_filter> filters = mailbox.filters;
  for (const std::uint16_t size : mailbox.filter_sizes) {
    if (size == 0) break;
    os::obey_filter(filters.first(size));
    filters = filters.subspan(size);
  }
  const os::SignalMask blocked;
  const char* const answer = obey(mailbox.order, replacements);

  if (answer == nullptr) frame.mask &= ~os::signal_bit(scan::stop_signal);
  // A signal that has come meanwhile would have cut the call short, and the program may count on that.
  using Call = errand::Frame::Call;
  if (frame.call != Call::none &&
      scan::program_has_signal_coming(frame.mask, frame.call == Call::restarted_if_asked ? SA_RESTART : 0))
    frame.registers.skip_call(-EINTR);
  return answer;
}

void notice_unloaded_images() {
  forget_images([](const capture::Module& module) { return !glibc::is_loaded_at(module.link, module.extent.begin); });
}

}  // namespace bt::runtime
