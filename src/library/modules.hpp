// Which module an address lies in, as of now.
#pragma once

#include <backtrack/trace.hpp>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "capture/image.hpp"

namespace bt::library {

/// One build of an executable or shared library, wherever and however often it is loaded.
struct Module {
  std::string path;
  std::string build_id;       ///< In hex.
  std::string readable_path;  ///< Leads to its file even if `path` no longer does, where that can be had.
};

/// A return address, with what is needed to name it after its module is unloaded.
struct Placed {
  os::Address address = 0;
  const Module* module = nullptr;  ///< Null if the call before the address lies in none.
  os::Address bias = 0;
  os::Range extent;

  std::uint64_t offset() const { return address - bias; }
};

/// The modules that addresses have been found in. They stay at their addresses. One thread at a time.
class Modules {
 public:
  /// No other thread may unload a module meanwhile.
  std::vector<Placed> place(backtrack::Frames frames);

 private:
  struct Known {
    std::string name;  ///< The loader's.
    std::vector<std::uint8_t> fingerprint;
    Module module;
  };

  const Module& module_of(const capture::Image& image);

  std::list<Known> known_;
};

}  // namespace bt::library
