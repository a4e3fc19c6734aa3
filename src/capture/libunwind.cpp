#include "capture/libunwind.hpp"

#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <dlfcn.h>
#include <libunwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "os/file.hpp"
#include "os/glibc/frames.hpp"
#include "os/system_call.hpp"

// libunwind's names are macros for symbols that name the processor.
#define BT_QUOTED(name) #name
#define BT_LIBUNWIND_SYMBOL(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, BT_QUOTED(name)))

namespace bt::capture {
namespace {

struct Libunwind {
  std::atomic<decltype(&unw_backtrace)> backtrace;
  std::atomic<decltype(&unw_tdep_getcontext)> get_context;
  std::atomic<decltype(&unw_init_local)> init_local;
  std::atomic<decltype(&unw_step)> step;
  std::atomic<decltype(&unw_get_reg)> get_register;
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

std::size_t step_through(std::span<void*> addresses) {
  unw_context_t context;
  unw_cursor_t cursor;
  libunwind.get_context.load()(&context);
  if (libunwind.init_local.load()(&cursor, &context) != 0) return 0;
  std::size_t count = 0;
  for (unw_word_t pc = 0; count < addresses.size() && libunwind.step.load()(&cursor) > 0; ++count) {
    libunwind.get_register.load()(&cursor, UNW_REG_IP, &pc);
    addresses[count] = os::pointer_to(pc);
  }
  return count;
}

bool is_signal_return(Address address) {
  // The alignment spares most frames the search.
  const std::optional<Image> image =
      address % os::glibc::signal_return_alignment == 0 ? Image::containing(address) : std::nullopt;
  const std::optional<Row> row = image ? find_row(*image, address - 1) : std::nullopt;
  return row && row->signal_frame;
}

}  // namespace

bool load_libunwind(Probing probing) {
  if (libunwind.address_space != nullptr) return true;
  void* const library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) return false;
  libunwind.backtrace = BT_LIBUNWIND_SYMBOL(library, unw_backtrace);
  libunwind.get_context = BT_LIBUNWIND_SYMBOL(library, unw_tdep_getcontext);
  libunwind.init_local = BT_LIBUNWIND_SYMBOL(library, unw_init_local);
  libunwind.step = BT_LIBUNWIND_SYMBOL(library, unw_step);
  libunwind.get_register = BT_LIBUNWIND_SYMBOL(library, unw_get_reg);
  libunwind.flush_cache = BT_LIBUNWIND_SYMBOL(library, unw_flush_cache);
  auto* const address_space = *BT_LIBUNWIND_SYMBOL(library, unw_local_addr_space);
  if (probing == Probing::ours) take_over_probing(library, address_space);
  libunwind.address_space = address_space;
  return true;
}

Walked walk_with_libunwind(os::cpu::Caller caller, std::span<Address> frames) {
  constexpr std::size_t most_own_frames = 10;
  const std::size_t room = frames.size() + most_own_frames + 1;
  std::span addresses(static_cast<void**>(alloca(room * sizeof(void*))), room);
  const int saved_errno = errno;
  addresses = addresses.first(libunwind.cache_is_stale ? step_through(addresses)
                                                       : static_cast<std::size_t>(libunwind.backtrace.load()(
                                                             addresses.data(), static_cast<int>(room))));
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
