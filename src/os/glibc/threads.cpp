#include "os/glibc/threads.hpp"

#include <csignal>

#include "os/cpu.hpp"
#include "os/glibc/assumptions.hpp"
#include "os/glibc/exports.hpp"

namespace bt::os::glibc {
namespace {

constinit std::size_t control_block_size = 0;
constinit std::size_t storage_size = 0;
/// Where in a control block the pointer to its first keys lies.
constinit std::size_t keys_offset = 0;
/// The heads of the lists of stacks in use, and where in a control block the link to the next lies.
constinit Address used_stacks = 0;
constinit Address given_stacks = 0;
constinit std::size_t link_offset = 0;

const std::uint32_t* description(const char* name) { return find_definition(name).as<const std::uint32_t*>(); }

Address thread_pointer_offset() { return 0 - control_block_of(0).begin; }

std::optional<RangeSet> threads_in(Address list) {
  constexpr std::size_t most_threads = 1 << 22;
  const Address to_thread_pointer = thread_pointer_offset() - link_offset;
  Vector<Range> threads;
  Address link = list != 0 ? cpu::peek(list) : 0;
  for (; link != 0 && link != list && threads.size() < most_threads; link = cpu::peek(link)) {
    if (!threads.push_back({link + to_thread_pointer, link + to_thread_pointer + 1})) return std::nullopt;
  }
  if (!verify(Assumption::thread_list, link != 0 && link == list)) return std::nullopt;
  return RangeSet(std::move(threads));
}

}  // namespace

bool reserves_signal() { return verify(Assumption::signal_reservation, SIGRTMIN > reserved_signal); }

void learn_thread_layout() {
  if (const std::uint32_t* size = description("_thread_db_sizeof_pthread")) control_block_size = *size;
  if (const auto measure = find_definition("_dl_get_tls_static_info").as<void (*)(std::size_t*, std::size_t*)>()) {
    std::size_t alignment = 0;
    measure(&storage_size, &alignment);
  }

  // A field's description is its width, its count and its offset.
  const auto* loader_state = find_definition("__nptl_rtld_global").as<const Address*>();
  const std::uint32_t* head = description("_thread_db_rtld_global__dl_stack_used");
  const std::uint32_t* link = description("_thread_db_pthread_list");
  const std::uint32_t* keys = description("_thread_db_pthread_specific");
  if (control_block_size == 0 || loader_state == nullptr || head == nullptr || link == nullptr || keys == nullptr)
    return;
  keys_offset = keys[2];
  used_stacks = *loader_state + head[2];
  link_offset = link[2];
  if (const std::uint32_t* given = description("_thread_db_rtld_global__dl_stack_user"))
    given_stacks = *loader_state + given[2];
}

Range control_block_of(Address thread_pointer) { return cpu::control_block_at(thread_pointer, control_block_size); }

Range storage_of_thread(Address thread_pointer) {
  return cpu::thread_storage(control_block_of(thread_pointer), storage_size);
}

Address storage_end() { return storage_of_thread(cpu::thread_pointer()).end; }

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
  // glibc's stack ends above the storage by what aligns that, and a reused one may be larger than was asked for.
  return is_mapped_by_glibc() ? storage_end() + cpu::smallest_page_size - size_ : given_bottom_;
}

bool has_control_block(Address thread_pointer) {
  const Range block = control_block_of(thread_pointer);
  return verify(Assumption::thread_list, keys_offset != 0) && block.contains(cpu::peek(block.begin + keys_offset));
}

std::optional<RangeSet> unjoined_threads() { return threads_in(used_stacks); }
std::optional<RangeSet> unjoined_threads_on_given_stacks() { return threads_in(given_stacks); }

}  // namespace bt::os::glibc
