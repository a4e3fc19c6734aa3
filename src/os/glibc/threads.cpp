#include "os/glibc/threads.hpp"

#include <csignal>

#include "os/cpu.hpp"
#include "os/glibc/assumptions.hpp"
#include "os/glibc/exports.hpp"

namespace bt::os::glibc {
namespace {

constinit std::size_t control_block_size = 0;
constinit std::size_t storage_size = 0;  ///< With the control block.
/// The heads of the lists of stacks in use, and where in a control block the link to the next lies.
constinit Address used_stacks = 0;
constinit Address given_stacks = 0;
constinit std::size_t link_offset = 0;

const std::uint32_t* description(const char* name) { return find_definition(name).as<const std::uint32_t*>(); }

std::optional<RangeSet> control_blocks_in(Address list) {
  constexpr std::size_t most_threads = 1 << 22;
  Vector<Range> control_blocks;
  Address link = list != 0 ? cpu::peek(list) : 0;
  for (; link != 0 && link != list && control_blocks.size() < most_threads; link = cpu::peek(link)) {
    if (!control_blocks.push_back({link - link_offset, link - link_offset + 1})) return std::nullopt;
  }
  if (!verify(Assumption::thread_list, link != 0 && link == list)) return std::nullopt;
  return RangeSet(std::move(control_blocks));
}

}  // namespace

bool reserves_signal() { return verify(Assumption::signal_reservation, SIGRTMIN > reserved_signal); }

void learn_thread_layout() {
  if (const std::uint32_t* size = description("_thread_db_sizeof_pthread")) control_block_size = *size;
  storage_size = control_block_size;
  if (const auto measure = find_definition("_dl_get_tls_static_info").as<void (*)(std::size_t*, std::size_t*)>()) {
    std::size_t alignment = 0;
    measure(&storage_size, &alignment);
  }

  // A field's description is its width, its count and its offset.
  const auto* loader_state = find_definition("__nptl_rtld_global").as<const Address*>();
  const std::uint32_t* head = description("_thread_db_rtld_global__dl_stack_used");
  const std::uint32_t* link = description("_thread_db_pthread_list");
  if (control_block_size == 0 || loader_state == nullptr || head == nullptr || link == nullptr) return;
  used_stacks = *loader_state + head[2];
  link_offset = link[2];
  if (const std::uint32_t* given = description("_thread_db_rtld_global__dl_stack_user"))
    given_stacks = *loader_state + given[2];
}

Range storage_of_thread(Address thread_pointer) {
  return cpu::thread_storage(thread_pointer, storage_size, control_block_size);
}

Address control_block_end() { return storage_of_thread(cpu::thread_pointer()).end; }

StackRequest::StackRequest(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  if (attributes == nullptr) attributes = &defaults;
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(attributes, &bottom, &size);
  // glibc stores the top, which is null unless the program gave a stack.
  given_bottom_ = address_of(bottom) + size == 0 ? 0 : address_of(bottom);
  pthread_attr_getstacksize(attributes, &size_);
}

Address StackRequest::bottom() const {
  // glibc's stack ends less than a page above the control block, and a reused one may be larger than was asked for.
  return is_mapped_by_glibc() ? control_block_end() + cpu::page_size - size_ : given_bottom_;
}

bool is_control_block(Address address) { return cpu::peek(address) == address; }

std::optional<RangeSet> unjoined_threads() { return control_blocks_in(used_stacks); }
std::optional<RangeSet> unjoined_threads_on_given_stacks() { return control_blocks_in(given_stacks); }

}  // namespace bt::os::glibc
