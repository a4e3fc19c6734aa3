#include "capture/module_list.hpp"

#include <sys/auxv.h>

#include "os/glibc/loader.hpp"
#include "os/mappings.hpp"
#include "os/proc.hpp"

namespace bt::capture {

os::Text path_of(const Image& image) {
  const std::string_view name = image.link->l_name;
  if (name.starts_with('/')) return {name};
  // With no interpreter on record, the loader itself is the executable, and the program was its argument.
  if (image.is_main_program() && getauxval(AT_BASE) != 0) {
    if (os::Text path = os::read_link_in_proc("thread-self/exe"); !path.empty()) return path;
  }
  // A relative name is from a working directory that may have changed since.
  const os::Mappings mappings = os::Mappings::read();
  if (const os::Mapping* mapping = mappings.containing(image.extent().begin)) return {mapping->name};
  return os::absolute(image.is_main_program() ? os::pointer_to<const char>(getauxval(AT_EXECFN)) : name);
}

os::Text hex_build_id(const Image& image) {
  os::Text text;
  for (const unsigned byte : image.build_id()) text.append({byte < 16 ? "0" : "", os::Digits(byte, 16)});
  return text;
}

const Module* ModuleList::find_loaded(auto&& matches) const {
  const Module* module = first_loaded_;
  while (module != nullptr && !matches(*module)) module = module->next_loaded;
  return module;
}

const Module* ModuleList::record(const Image& image, StackId next_stack) {
  const auto fingerprint = [&] {
    const auto bytes = image.build_id().empty() ? std::as_bytes(image.headers) : std::as_bytes(image.build_id());
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  const auto is_it = [&](const Module& module) {
    return module.bias == image.bias && module.name == image.link->l_name && module.fingerprint == fingerprint();
  };
  if (const Module* known = find_loaded(is_it)) return known;

  const os::Lock lock(mutex_);
  if (const Module* known = find_loaded(is_it)) return known;
  auto* const module = arena_.make<Module>();
  if (module == nullptr) return nullptr;
  module->path = arena_.copy(path_of(image));
  module->build_id = arena_.copy(hex_build_id(image));
  module->fingerprint = arena_.copy(fingerprint());
  module->name = arena_.copy(image.link->l_name);
  module->link = image.link;
  module->bias = image.bias;
  module->extent = image.extent();
  module->gap = image.gap();
  module->first_stack = next_stack;
  module->next_loaded = first_loaded_.load();
  first_loaded_ = module;
  return module;
}

const Module* ModuleList::note_unloaded(const link_map* link, StackId next_stack) {
  if (find_loaded([&](const Module& module) { return module.link == link; }) == nullptr) return nullptr;
  const os::Lock lock(mutex_);
  std::atomic<Module*>* before = &first_loaded_;
  while (*before != nullptr && before->load()->link != link) before = &before->load()->next_loaded;
  Module* const module = *before;
  if (module == nullptr) return nullptr;
  module->end_stack = next_stack;
  unloaded_.add(module, arena_);
  *before = module->next_loaded.load();
  return module;
}

bool ModuleList::is_up_to_date() const {
  return find_loaded([](const Module& module) { return !os::glibc::is_loaded_at(module.link, module.extent.begin); }) ==
         nullptr;
}

const Module* ModuleList::find(Address address, StackId stack) const {
  const auto holds = [&](const Module& module) { return module.first_stack <= stack && module.contains(address); };
  for (const Module* module = first_loaded_; module != nullptr; module = module->next_loaded) {
    if (holds(*module)) return module;
  }
  // Pass over those that were gone by then.
  std::uint32_t index = 0;
  for (std::uint32_t end = unloaded_.size(); index < end;) {
    const std::uint32_t middle = index + (end - index) / 2;
    if (unloaded_[middle]->end_stack <= stack) {
      index = middle + 1;
    } else {
      end = middle;
    }
  }
  for (; index < unloaded_.size(); ++index) {
    if (holds(*unloaded_[index])) return unloaded_[index];
  }
  return nullptr;
}

}  // namespace bt::capture
