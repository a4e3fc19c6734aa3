// What an interposer is made of.
#pragma once

#include <atomic>

#include "os/glibc/exports.hpp"

#define BT_EXPORT [[gnu::visibility("default")]]

namespace bt::preload {

namespace glibc = os::glibc;

/// A function of the C library that we stand in front of, looked up when it is first needed.
template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* get() {
    if (address_ == nullptr) address_ = glibc::next_definition(name_).as<Function*>();
    return address_;
  }

  template <class... Arguments>
  auto operator()(Arguments... arguments) {
    return get()(arguments...);
  }

 private:
  const char* name_;
  std::atomic<Function*> address_ = nullptr;
};

}  // namespace bt::preload
