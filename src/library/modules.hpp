// Which module an address lies in, as of now.
#pragma once

#include <backtrack/trace.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "capture/module_list.hpp"

namespace bt::library {

/// A return address, with what is needed to name it after its module is unloaded.
struct Placed {
  os::Address address = 0;
  const capture::Module* module = nullptr;  ///< Null if the call before the address lies in none.

  std::uint64_t offset() const { return address - module->bias; }
};

/// No other thread may unload a module meanwhile.
std::vector<Placed> place(backtrack::Frames frames, capture::ModuleList& modules);

// A server goes on running when its executable is replaced, and the kernel then adds a remark to its path.
std::string shown_path(std::string_view path);
/// Leads to the file even then, where that can be had.
std::string readable_path(std::string_view path);

}  // namespace bt::library
