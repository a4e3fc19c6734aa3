#include "os/glibc/redirection.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "os/mappings.hpp"
#include "os/page_size.hpp"
#include "os/system_call.hpp"

namespace bt::os::glibc {
namespace {

struct Change {
  Address from;
  Address to;
};

class Rebinder {
 public:
  explicit Rebinder(std::span<const Change> changes) : changes_(changes) {}

  bool rebind_all() {
    for (const link_map* image = first_image(); image != nullptr; image = image->l_next) {
      if (image == own_image()) continue;
      const Exports exports(*image);
      for (const std::span<const Elf64_Rela> table : exports.relocations()) {
        for (const Elf64_Rela& relocation : table) {
          if (cpu::binds_call(ELF64_R_TYPE(relocation.r_info))) rebind(image->l_addr + relocation.r_offset);
        }
      }
    }
    return complete_;
  }

 private:
  void rebind(Address slot) {
    const std::atomic_ref target(*pointer_to<Address>(slot));
    const auto change = std::ranges::find(changes_, target.load(), &Change::from);
    if (change == changes_.end()) return;
    const Mapping* const mapping = mappings_.containing(slot);
    const auto protect = [&](int added) {
      return (mapping->protection & PROT_WRITE) != 0 ||
             call(SYS_mprotect, align_down(slot, page_size()), page_size(), mapping->protection | added) == 0;
    };
    if (mapping != nullptr && protect(PROT_WRITE)) {
      target = change->to;
      protect(0);
    } else {
      complete_ = false;
    }
  }

  std::span<const Change> changes_;
  Mappings mappings_ = Mappings::read();
  bool complete_ = true;
};

bool switch_calls(std::span<const Hook> hooks, bool to_hooks) {
  Vector<Change> changes;
  bool complete = true;
  for (const auto& [displaced, replacement] : hooks) {
    const void* const original = displaced->original().address();
    const auto [from, to] = to_hooks ? std::pair(original, replacement) : std::pair(replacement, original);
    complete &= displaced->definition.redirect_to(to) && changes.push_back({address_of(from), address_of(to)});
  }
  return Rebinder(changes).rebind_all() && complete;
}

}  // namespace

bool redirect(std::span<const Hook> hooks) { return switch_calls(hooks, true); }

bool undo_redirection(std::span<const Hook> hooks) { return switch_calls(hooks, false); }

}  // namespace bt::os::glibc
