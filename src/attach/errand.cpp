#include "attach/errand.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "attach/refusal.hpp"
#include "os/glibc/from_outside.hpp"
#include "os/page_size.hpp"
#include "posix/files.hpp"
#include "run/environment.hpp"

namespace bt::attach {
namespace {

using os::errand::Frame;
using os::errand::Mailbox;

std::span<const std::byte> errand_code() {
  return {reinterpret_cast<const std::byte*>(bt_errand), os::address_of(bt_errand_end) - os::address_of(bt_errand)};
}

/// The rest of an image's last page of code is mapped, and is never run or read. It keeps the errand's code for good,
/// since a thread may be in it at any time.
Address find_room_for_code(const Images& images) {
  constexpr std::size_t alignment = 16;
  for (const Image* image : {&images.libc(), &images.loader(), &images.program()}) {
    if (image->padding.size() >= errand_code().size() + alignment) return os::align_up(image->padding.begin, alignment);
  }
  throw Refusal("its code leaves no room for ours. Start it with `backtrack run`");
}

Symbol symbol_in_libc(const Images& images, std::string_view name) {
  if (const std::optional<Symbol> symbol = images.libc().find(name)) return *symbol;
  throw Refusal(fmt::format("its C library has no {}. Use a newer backtrack", name));
}

}  // namespace

Errand::Errand(os::errand::Order order, const RemoteMemory& memory, const Images& images,
               std::span<const Filter> filters)
    : memory_(memory), code_(find_room_for_code(images)) {
  Mailbox& mailbox = *mailbox_;
  mailbox.version = os::errand::version;
  mailbox.order = order;
  mailbox.features = os::cpu::errand_features();
  mailbox.errno_location = symbol_in_libc(images, "__errno_location").address;
  mailbox.dlerror_state =
      symbol_in_libc(images, os::glibc::dlerror_state).value - symbol_in_libc(images, "errno").value;
  mailbox.dlopen = symbol_in_libc(images, "dlopen").address;
  mailbox.dlerror = symbol_in_libc(images, "dlerror").address;
  mailbox.loader_lock = images.loader_locks();
  mailbox.try_lock = symbol_in_libc(images, "pthread_mutex_trylock").address;
  mailbox.unlock = symbol_in_libc(images, "pthread_mutex_unlock").address;
  if (const Image* runtime = images.runtime()) {
    mailbox.bias = runtime->bias;
    mailbox.entry = runtime->entry;
  } else {
    take_library();
  }
  mailbox_offset_ = os::align_up(library_.size() + 1, os::page_size());

  std::span<sock_filter> room = mailbox.filters;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (i + 1 == mailbox.filter_sizes.size() || filters[i].size() > room.size())
      throw Refusal("its threads have too many seccomp filters. Start it with `backtrack run`");
    mailbox.filter_sizes[i] = static_cast<std::uint16_t>(filters[i].size());
    std::ranges::copy(filters[i], room.begin());
    room = room.subspan(filters[i].size());
    mailbox_used_ += std::span(filters[i]).size_bytes();
  }
}

/// Without what follows its last segment, such as debug information.
void Errand::take_library() {
  const std::string path = run::find_preload();
  posix::read_pieces(path, [&](std::string_view piece) { library_ += piece; });
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(library_.data(), library_.size()), elf_end);
  const Elf64_Ehdr* const header = elf64_getehdr(elf.get());
  const Elf64_Phdr* const segments = elf64_getphdr(elf.get());
  if (header == nullptr || segments == nullptr) throw std::runtime_error(path + " is damaged");
  mailbox_->entry = header->e_entry;
  std::size_t size = 0;
  for (const Elf64_Phdr& segment : std::span(segments, header->e_phnum))
    size = std::max(size, segment.p_offset + segment.p_filesz);
  if (size > library_.size()) throw std::runtime_error(path + " is cut short");
  library_.resize(size);
}

bool Errand::fill(pid_t thread, int descriptor) {
  const std::string path = std::string(os::errand::path_prefix) + std::to_string(descriptor);
  mailbox_->path = {};
  path.copy(mailbox_->path.data(), mailbox_->path.size() - 1);
  file_ = posix::Descriptor(::open(fmt::format("/proc/{}/fd/{}", thread, descriptor).c_str(), O_RDWR | O_CLOEXEC));
  return file_ && ::ftruncate(file_.get(), static_cast<off_t>(mailbox_offset_ + sizeof(Mailbox))) == 0 &&
         posix::write_all(file_.get(), library_) &&
         ::pwrite(file_.get(), mailbox_.get(), mailbox_used_, static_cast<off_t>(mailbox_offset_)) ==
             static_cast<ssize_t>(mailbox_used_);
}

bool Errand::send(TracedThread& thread) {
  if (!memory_.write(code_, errand_code())) return false;
  const Address frame = thread.registers().room_below(sizeof(Frame));
  const auto in_copy = [&](const char* label) { return code_ + os::address_of(label) - os::address_of(bt_errand); };
  std::optional<Frame> saved = thread.frame();
  if (!saved) return false;
  saved->leave = in_copy(bt_errand_leave);
  if (!memory_.write_value(frame, *saved) || !thread.divert(code_, frame, in_copy(bt_errand_has_file))) return false;

  const auto descriptor = static_cast<int>(thread.registers().result());
  if (descriptor < 0)
    throw Refusal(fmt::format("it cannot open another file: {}. Raise its limit", std::strerror(-descriptor)));
  if (!fill(thread.id(), descriptor)) posix::throw_errno("cannot hand it the runtime");
  return memory_.write_value(frame + offsetof(Frame, mailbox_offset), std::uint64_t{mailbox_offset_});
}

std::optional<std::string> Errand::answer() const {
  const auto read = [&](auto& member, std::size_t offset) {
    return ::pread(file_.get(), &member, sizeof member, static_cast<off_t>(mailbox_offset_ + offset)) > 0;
  };
  using os::errand::Progress;
  Progress progress = Progress::under_way;
  decltype(Mailbox::answer) text{};
  if (!read(progress, offsetof(Mailbox, progress)) || progress == Progress::under_way ||
      !read(text, offsetof(Mailbox, answer)))
    return std::nullopt;
  if (progress == Progress::loader_is_busy) return std::string(os::errand::busy);
  return std::string(text.data(), ::strnlen(text.data(), text.size()));
}

}  // namespace bt::attach
