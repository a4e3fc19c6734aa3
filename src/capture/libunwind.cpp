#include "capture/libunwind.hpp"

#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <dlfcn.h>
#include <libunwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "capture/image.hpp"
#include "os/file.hpp"
#include "os/system_call.hpp"

// libunwind's names are macros for symbols that name the processor.
#define BT_QUOTED(name) #name
#define BT_LIBUNWIND_SYMBOL(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, BT_QUOTED(name)))

namespace bt::capture {
namespace {

struct Libunwind {
  std::atomic<decltype(&unw_backtrace)> backtrace;
  std::atomic<decltype(&unw_init_local)> init_local;
  std::atomic<decltype(&unw_step)> step;
  std::atomic<decltype(&unw_get_reg)> get_register;
  std::atomic<decltype(&unw_get_save_loc)> get_save_location;
  std::atomic<decltype(&unw_flush_cache)> flush_cache;
  std::atomic<unw_addr_space_t> address_space;  // Stored last.
  std::atomic<bool> cache_is_stale;
};
constinit Libunwind libunwind{};

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write, void* /*cursor*/) {
  if (write != 0) {
    *os::pointer_to<unw_word_t>(address) = *value;
    return 0;
  }
  const std::optional<Address> word = StackMemory(os::address_of(__builtin_frame_address(0))).read(address);
  *value = word.value_or(0);
  return word ? 0 : -1;
}

void take_over_probing(void* library, unw_addr_space_t address_space) {
  // It starts up now, unless the program has used it already, and its pipe then gets the two lowest free numbers.
  std::array<int, 2> lowest_free{};
  {
    const std::array files{os::File::open("/", O_PATH), os::File::open("/", O_PATH)};
    std::ranges::transform(files, lowest_free.begin(), &os::File::descriptor);
  }
  BT_LIBUNWIND_SYMBOL(library, unw_get_accessors)(address_space)->access_mem = access_memory;
  for (const int descriptor : lowest_free) os::call(SYS_close, descriptor);
}

[[gnu::noinline]] std::size_t step_through(std::span<void*> addresses) {
  ucontext_t context{};
  unw_cursor_t cursor;
  os::cpu::Registers::here().store_in(context);
  if (libunwind.init_local.load()(&cursor, reinterpret_cast<unw_context_t*>(&context)) != 0) return 0;
  std::size_t count = 0;
  for (int moved = 1; moved > 0 && count < addresses.size();) {
    moved = libunwind.step.load()(&cursor);
    unw_word_t pc = 0;
    if (moved > 0) libunwind.get_register.load()(&cursor, UNW_REG_IP, &pc);
    // It stops at a null frame pointer, though it has found the return address beside that.
    if (unw_save_loc_t saved{}; moved == 0 && libunwind.get_save_location.load()(&cursor, UNW_REG_IP, &saved) == 0 &&
                                saved.type == UNW_SLT_MEMORY) {
      pc = StackMemory().read(saved.u.addr).value_or(0);
    }
    void* const address = os::pointer_to(os::cpu::without_signature(pc));
    if (moved > 0 || (address != nullptr && (count == 0 || address != addresses[count - 1])))
      addresses[count++] = address;
  }
  return count;
}

/// Before 1.7, it gives up at a frame that signs its return address. If ours do, it would never get out of them.
[[gnu::noinline]] bool can_leave_own_frames() {
  std::array<void*, 3> addresses{};
  step_through(addresses);
  const Address caller = os::cpu::without_signature(os::address_of(__builtin_return_address(0)));
  return std::ranges::count(addresses, os::pointer_to(caller)) != 0;
}

bool is_signal_return(Address address) {
  // The alignment spares most frames the search.
  const std::optional<Image> image =
      address % os::cpu::signal_return_alignment == 0 ? Image::containing(address) : std::nullopt;
  if (!image) return false;
  const std::optional<Row> row = find_row(*image, address - 1);
  return row ? row->signal_frame : os::cpu::is_signal_return(image->bytes_from(address));
}

}  // namespace

bool load_libunwind(Probing probing) {
  if (libunwind.address_space != nullptr) return true;
  void* const library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) return false;
  libunwind.backtrace = BT_LIBUNWIND_SYMBOL(library, unw_backtrace);
  libunwind.init_local = BT_LIBUNWIND_SYMBOL(library, unw_init_local);
  libunwind.step = BT_LIBUNWIND_SYMBOL(library, unw_step);
  libunwind.get_register = BT_LIBUNWIND_SYMBOL(library, unw_get_reg);
  libunwind.get_save_location = BT_LIBUNWIND_SYMBOL(library, unw_get_save_loc);
  libunwind.flush_cache = BT_LIBUNWIND_SYMBOL(library, unw_flush_cache);
  auto* const address_space = *BT_LIBUNWIND_SYMBOL(library, unw_local_addr_space);
  if (probing == Probing::ours) take_over_probing(library, address_space);
  if (os::cpu::signs_return_addresses && !can_leave_own_frames()) return false;
  libunwind.address_space = address_space;
  return true;
}

Walked walk_with_libunwind(os::cpu::Caller caller, std::span<Address> frames) {
  constexpr std::size_t most_own_frames = 10;
  const std::size_t room = frames.size() + most_own_frames + 1;
  std::span addresses(static_cast<void**>(alloca(room * sizeof(void*))), room);
  const int saved_errno = errno;
  const bool must_step = libunwind.cache_is_stale || os::cpu::signs_return_addresses;  // Its quick way trips on those.
  addresses = addresses.first(
      must_step ? step_through(addresses)
                : static_cast<std::size_t>(libunwind.backtrace.load()(addresses.data(), static_cast<int>(room))));
  errno = saved_errno;

  addresses = {std::ranges::find(addresses, os::pointer_to(caller.pc)), addresses.end()};
  addresses = {addresses.begin(), std::ranges::find(addresses, nullptr)};
  if (frames.empty()) return {0, true};
  frames[0] = caller.pc;
  const std::size_t count = std::clamp<std::size_t>(addresses.size(), 1, frames.size());
  for (std::size_t i = 1; i < count; ++i)
    frames[i] = os::address_of(addresses[i]) + (is_signal_return(frames[i - 1]) ? 1 : 0);
  return {count, addresses.size() != count};
}

void distrust_libunwind_cache() {
  if (libunwind.address_space == nullptr) return;
  libunwind.cache_is_stale = true;
  libunwind.flush_cache.load()(libunwind.address_space, 0, 0);
}

}  // namespace bt::capture
