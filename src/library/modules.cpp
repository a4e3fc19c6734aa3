#include "library/modules.hpp"

#include <sys/auxv.h>

#include <algorithm>

#include "capture/module_list.hpp"

namespace bt::library {
namespace {

/// Tells builds apart. Without a build id, the places and sizes of the segments have to do.
capture::Bytes fingerprint_of(const capture::Image& image) {
  const capture::Bytes build_id = image.build_id();
  if (!build_id.empty()) return build_id;
  return {reinterpret_cast<const std::uint8_t*>(image.headers.data()), image.headers.size_bytes()};
}

Module describe_image(const capture::Image& image) {
  Module module{.path = std::string(capture::path_of(image).view()),
                .build_id = std::string(capture::hex_build_id(image).view())};
  module.readable_path = module.path;
  // A server goes on running when its executable is replaced.
  constexpr std::string_view deleted = " (deleted)";
  if (module.path.ends_with(deleted)) {
    module.path.resize(module.path.size() - deleted.size());
    module.readable_path = image.is_main_program() && getauxval(AT_BASE) != 0 ? "/proc/self/exe" : module.path;
  }
  return module;
}

}  // namespace

const Module& Modules::module_of(const capture::Image& image) {
  const std::string_view name = image.link->l_name;
  const capture::Bytes fingerprint = fingerprint_of(image);
  const auto found = std::ranges::find_if(known_, [&](const Known& known) {
    return known.name == name && std::ranges::equal(known.fingerprint, fingerprint);
  });
  if (found != known_.end()) return found->module;
  known_.push_back({std::string(name), {fingerprint.begin(), fingerprint.end()}, describe_image(image)});
  return known_.back().module;
}

std::vector<Placed> Modules::place(backtrack::Frames frames) {
  std::vector<Placed> placed;
  placed.reserve(frames.size());
  Placed last;
  for (const os::Address address : frames) {
    if (!last.extent.contains(address - 1)) {
      const std::optional<capture::Image> image = capture::Image::containing(address - 1);
      last = image ? Placed{.module = &module_of(*image), .bias = image->bias, .extent = image->extent()} : Placed{};
    }
    last.address = address;
    placed.push_back(last);
  }
  return placed;
}

}  // namespace bt::library
