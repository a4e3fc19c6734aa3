#include "runtime/descriptors.hpp"

#include <memory>

#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

using os::FileIdentity;
using os::identity_of;
using track::SiteId;

struct Opening {
  std::optional<FileIdentity> file;  ///< A descriptor may be closed unseen, and its number used again. This tells.
  SiteId site = SiteId::none;        ///< None if it was inherited.
};

constinit os::Mutex openings_mutex;
constinit os::Immortal<os::Vector<Opening>> openings;

void remember(int descriptor, const Opening& opening) {
  const auto index = static_cast<std::size_t>(descriptor);
  if (index < openings->size() || (opening.file && openings->resize(index + 1))) (*openings)[index] = opening;
}

/// Nothing if it was not seen being opened.
std::optional<SiteId> site_of(int descriptor, std::optional<FileIdentity> file) {
  const auto index = static_cast<std::size_t>(descriptor);
  if (index >= openings->size() || !(*openings)[index].file) return std::nullopt;
  return !file || (*openings)[index].file == file ? std::optional((*openings)[index].site) : std::nullopt;
}

void give_site_to_unseen(SiteId site) {
  const os::Lock lock(openings_mutex);
  for (const int descriptor : os::list_numbers("thread-self/fd")) {
    const std::optional<FileIdentity> file = identity_of(descriptor);
    if (file && !site_of(descriptor, file)) remember(descriptor, {file, site});
  }
}

/// `/etc/passwd` stays, and `socket:[4711]` and `anon_inode:[eventfd]` lose what says nothing.
std::string_view path_or_kind(std::string_view link) {
  if (link.starts_with('/')) return link;
  const std::string_view kind = os::take_until(link, ":");
  if (kind != "anon_inode") return kind;
  link = os::without_leading(link, "[");
  return os::take_until(link, "]");
}

bool may_change_openings(int descriptor) { return descriptor >= 0 && is_tracking() && !process.is_borrowed(); }

}  // namespace

bool tracks_descriptors() { return settings.tracks(snapshot::ResourceKind::descriptor); }

void note_opened(int descriptor, const os::cpu::Caller& caller) {
  if (!may_change_openings(descriptor)) return;
  const SiteId site = tracker->site_of_resource(caller);
  const os::Lock lock(openings_mutex);
  remember(descriptor, {site != SiteId::none ? identity_of(descriptor) : std::nullopt, site});
}

void note_closing(int descriptor) {
  if (!tracks_descriptors() || !may_change_openings(descriptor)) return;
  const os::Lock lock(openings_mutex);
  remember(descriptor, {});
}

void note_inherited_descriptors() {
  if (!tracks_descriptors()) return;
  // Another thread may have been growing the old one at the fork.
  std::construct_at(&*openings);
  give_site_to_unseen(SiteId::none);
}

void date_unseen_descriptors() {
  if (tracks_descriptors()) give_site_to_unseen(tracker->sites().site_for(nullptr, snapshot::Allocator::mmap));
}

void for_each_open_descriptor(SiteId first_site, bool is_own_table, DescriptorVisitor visit, void* context) {
  const std::string_view folder = is_own_table ? "thread-self/fd" : "self/fd";
  for (const int descriptor : os::list_numbers(folder)) {
    if (descriptor <= STDERR_FILENO || os::KeptFile::any_holds(descriptor)) continue;
    // The one that listed them has no link any more.
    const os::Text link = os::read_link_in_proc(os::Text{folder, "/", os::Digits(static_cast<unsigned>(descriptor))});
    const std::optional<SiteId> site = site_of(descriptor, identity_of(descriptor));
    if (!link.empty() && (!site || *site >= std::max(first_site, SiteId{1})))
      visit(context, site.value_or(SiteId::none), path_or_kind(link));
  }
}

}  // namespace bt::runtime
