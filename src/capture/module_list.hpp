#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "capture/image.hpp"
#include "capture/stack.hpp"
#include "os/arena.hpp"
#include "os/mutex.hpp"
#include "os/stable_list.hpp"
#include "os/text.hpp"

namespace bt::capture {

/// One loading of an image. The record outlives it, so that old stacks keep their names.
struct Module {
  std::string_view path;
  std::string_view build_id;  ///< In hex.
  /// With the bias and the loader's name, it tells this loading from another: the build id, or else the segments.
  std::string_view fingerprint;
  std::string_view name;
  const link_map* link;
  Address bias;
  Range extent;
  Range gap;
  /// Only stacks from `first_stack` on, and before `end_stack` once it is unloaded, have frames in it.
  StackId first_stack;
  StackId end_stack;
  std::atomic<Module*> next_loaded;

  bool contains(Address address) const { return extent.contains(address) && !gap.contains(address); }
};

/// The modules that stacks have been seen in. Lookups take no lock.
class ModuleList {
 public:
  constexpr ModuleList() = default;

  /// The record of `image`, made now if it is new. Null if there is no room. It is right even if `note_unloaded` is
  /// never called.
  const Module* record(const Image& image, StackId next_stack);
  /// Null if `link` has no record.
  const Module* note_unloaded(const link_map* link, StackId next_stack);

  void for_each_loaded(auto&& visit) const {
    for (const Module* module = first_loaded_; module != nullptr; module = module->next_loaded) visit(*module);
  }

  /// The module in which `address` lay when `stack` was first seen, or null.
  const Module* find(Address address, StackId stack) const;

  /// Whether `note_unloaded` has been called for every module that is gone. With other threads stopped.
  bool is_up_to_date() const;

 private:
  const Module* find_loaded(auto&& matches) const;

  os::Mutex mutex_;
  os::Arena arena_;
  std::atomic<Module*> first_loaded_ = nullptr;
  os::StableList<const Module*> unloaded_;  // In order of `end_stack`.
};

/// An absolute path, where one can be found.
os::Text path_of(const Image& image);
os::Text hex_build_id(const Image& image);

}  // namespace bt::capture
