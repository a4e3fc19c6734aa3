#include "report/model/origin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

bool is_standard_source(std::string_view file) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return has("/include/c++/") || (file.starts_with("/usr/include/") && has("/bits/")) || file.starts_with("/rustc/");
}

bool is_standard_function(const Frame& frame) {
  const std::string name = bare_name(frame.function);
  if (name == "_start" || starts_with_any(name, {"std::", "__gnu_cxx::", "__cxxabiv1::", "__rust_", "__rdl_"})) {
    return true;
  }
  // A C++ program may have namespaces of these names too, but only Rust's symbols end in a hash or start with _R.
  constexpr std::size_t hash_size = 16;
  const std::string_view symbol = frame.linkage_name;
  const bool rust = symbol.starts_with("_R") || (symbol.size() > hash_size && symbol.ends_with('E') &&
                                                 symbol.substr(0, symbol.size() - hash_size - 1).ends_with("17h"));
  return rust && starts_with_any(name, {"alloc::", "core::"});
}

/// A stripped program's `_start` has no name, but it is the one caller of the C library at the bottom of a stack.
bool ends_in_entry_point(const std::vector<Call>& calls) {
  if (calls.size() < 3 || !calls.back().frame->function.empty()) return false;
  return file_name(calls[calls.size() - 2].module).starts_with("libc.so");
}

}  // namespace

bool in_system_directory(std::string_view path) {
  const std::string normal = std::filesystem::path(path).lexically_normal();
  std::string_view rest = normal;
  if (rest.starts_with("/usr/")) rest.remove_prefix(4);
  return starts_with_any(rest, {"/bin/", "/sbin/", "/lib"}) && rest.find('/', 1) != std::string_view::npos;
}

bool is_in_every_process(std::string_view module_path) {
  return starts_with_any(file_name(module_path), {"libbacktrack_preload.so", "linux-vdso.so"});
}

bool is_loader(std::string_view module_path) { return file_name(module_path).starts_with("ld-linux"); }

Origin origin_of_module(std::string_view path) {
  if (is_in_every_process(path) ||
      starts_with_any(file_name(path), {"libc.so", "libm.so", "libdl.so", "libpthread.so", "ld-linux", "libstdc++.so",
                                        "libgcc_s.so", "libc++.so", "libc++abi.so", "libbacktrack.so"})) {
    return Origin::standard;
  }
  return in_system_directory(path) ? Origin::system : Origin::user;
}

Origin origin_of_frame(const Frame& frame, Origin of_module) {
  return is_standard_source(frame.file) || is_standard_function(frame) ? Origin::standard : of_module;
}

std::string module_and_offset(std::string_view module_path, std::uint64_t offset) {
  return fmt::format("{}+{:#x}", file_name(module_path), offset);
}

std::string brief_name(const ReturnAddress& address, const Frame& frame) {
  return address.module && frame.swift_name.empty() ? short_name(frame.function) : frame.function;
}

std::string lasting_name(const Call& call) {
  if (!call.address->module) return {};
  return bare_name(call.frame->swift_name.empty() ? call.frame->function : call.frame->swift_name);
}

std::string_view name_as_run(std::string_view executable, std::span<const std::string> command) {
  const std::string_view name = command.empty() ? "" : file_name(command.front());
  // A login shell's starts with a dash, and a daemon's may be a title. /proc/self/exe names nothing.
  const bool is_file_name = !name.empty() && !name.starts_with('-') && name.find_first_of(" :") == std::string::npos &&
                            !starts_with_any(command.front(), {"/proc/", "/dev/fd/"});
  return is_file_name ? name : file_name(executable);
}

bool is_cut_short(const Stack& stack, std::span<const Call> calls) {
  if (!stack.truncated) return false;
  const auto starts_program = [](const Call& call) {
    const std::string& function = call.frame->function;
    return function == "main" || function == "start_thread" || function.starts_with("__libc_start_");
  };
  // The loader's entry point has neither a name nor a way to be unwound.
  const bool from_loader = calls.size() > 1 && is_loader(calls.back().module) && calls.back().frame->function.empty() &&
                           calls[calls.size() - 2].frame->function == "_dl_init";
  return !from_loader && std::ranges::none_of(calls, starts_program);
}

std::vector<Call> Calls::of(StackId id, std::size_t most_addresses) {
  const Stack& stack = (*stacks_)[id];
  const std::size_t count = std::min(most_addresses, stack.addresses.size());
  std::vector<Call> calls;
  for (const AddressId address_id : std::span(stack.addresses).first(count)) {
    const ReturnAddress& address = (*stacks_)[address_id];
    const std::string_view module = address.module ? (*stacks_)[*address.module].path : std::string_view();
    const std::string_view module_name = address.module ? stacks_->name_of(*address.module) : std::string_view();
    std::vector<Origin>& origins = origins_[static_cast<std::size_t>(address_id)];
    if (origins.empty()) {
      const Origin of_module = origin_of_module(module);
      for (const Frame& frame : address.frames) {
        origins.push_back(address.module ? origin_of_frame(frame, of_module) : Origin::user);
      }
    }
    for (std::size_t i = 0; i < origins.size(); ++i)
      calls.push_back({&address, &address.frames[i], module, origins[i], module_name});
  }
  if (count == stack.addresses.size() && !stack.truncated && ends_in_entry_point(calls)) {
    calls.back().origin = Origin::standard;
  }
  return calls;
}

}  // namespace bt::report
