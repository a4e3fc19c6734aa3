#include <backtrack/raw.hpp>
#include <new>

#include "capture/module_list.hpp"
#include "capture/raw_frame.hpp"
#include "library/resolve.hpp"
#include "os/file.hpp"
#include "os/pages.hpp"
#include "os/signals.hpp"

namespace backtrack {

std::string to_raw_string(Frames frames, std::string_view padding) {
  using namespace bt;
  const std::size_t refusals = os::refusals();
  os::Text text;
  std::uint64_t number = 0;
  for (const library::Placed& frame : library::place(frames)) {
    capture::RawFrame raw{.return_address = frame.address};
    const std::string path = frame.module != nullptr ? library::shown_path(frame.module->path) : "";
    if (frame.module != nullptr) raw = {frame.address, path, frame.module->build_id, frame.module->bias};
    text.append({padding});
    capture::append_raw_frame(text, number++, raw);
  }
  if (os::refusals() != refusals) throw std::bad_alloc();
  return std::string(text.view());
}

bool write_raw(int descriptor, Frames frames, std::string_view padding) noexcept {
  using namespace bt;
  const std::size_t refusals = os::refusals();
  os::Text text;
  std::uint64_t number = 0;
  for (const Address frame : frames) {
    const std::optional<capture::Image> image = capture::Image::containing(frame - 1);
    const os::Text path = image ? capture::path_of(*image) : os::Text();
    const os::Text build_id = image ? capture::hex_build_id(*image) : os::Text();
    text.append({padding});
    capture::append_raw_frame(text, number++, {frame, path, build_id, image ? image->bias : 0});
  }
  const os::SignalMask no_broken_pipe;
  return os::write_all(descriptor, text) && os::refusals() == refusals;
}

}  // namespace backtrack
