#include "library/modules.hpp"

#include "os/proc.hpp"

namespace bt::library {

std::vector<Placed> place(backtrack::Frames frames, capture::ModuleList& modules) {
  std::vector<Placed> placed;
  placed.reserve(frames.size());
  const capture::Module* module = nullptr;
  for (const os::Address address : frames) {
    if (module == nullptr || !module->contains(address - 1)) {
      const std::optional<capture::Image> image = capture::Image::containing(address - 1);
      module = image ? modules.record(*image, capture::StackId::none) : nullptr;
    }
    placed.push_back({address, module});
  }
  return placed;
}

std::string shown_path(std::string_view path) {
  constexpr std::string_view deleted = " (deleted)";
  return std::string(path.substr(0, path.size() - (path.ends_with(deleted) ? deleted.size() : 0)));
}

std::string readable_path(std::string_view path) {
  const std::string shown = shown_path(path);
  return shown != path && os::read_link_in_proc("self/exe").view() == path ? "/proc/self/exe" : shown;
}

}  // namespace bt::library
