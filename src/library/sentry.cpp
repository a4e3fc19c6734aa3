#include <fmt/core.h>

#include <backtrack/raw.hpp>
#include <chrono>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "library/resolve.hpp"

namespace bt::library {
namespace {

using Json = nlohmann::ordered_json;

std::string in_hex(os::Address address) { return fmt::format("{:#x}", address); }

/// A version 4 UUID without dashes.
std::string new_event_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), (random() & 0xffff0fff) | 0x4000,
                     (random() & 0x3fffffff) | 0x80000000, random());
}

/// The first 16 bytes of a build id, read as a little-endian UUID.
std::string debug_id_of(std::string build_id) {
  build_id.resize(32, '0');
  std::string id;
  for (const std::size_t byte : {3U, 2U, 1U, 0U, 5U, 4U, 7U, 6U}) id += build_id.substr(2 * byte, 2);
  id += build_id.substr(id.size());
  for (const std::size_t dash : {8U, 13U, 18U, 23U}) id.insert(dash, 1, '-');
  return id;
}

/// Sentry can do nothing for a module with no build id, and refuses an image without one.
Json images_of(std::span<const Placed> frames) {
  Json images = Json::array();
  std::set<os::Address> listed;
  for (const Placed& frame : frames) {
    if (frame.module == nullptr || frame.module->build_id.empty() || !listed.insert(frame.module->extent.begin).second)
      continue;
    images.push_back({{"type", "elf"},
                      {"code_file", shown_path(frame.module->path)},
                      {"code_id", frame.module->build_id},
                      {"debug_id", debug_id_of(std::string(frame.module->build_id))},
                      {"image_addr", in_hex(frame.module->extent.begin)},
                      {"image_size", frame.module->extent.size()},
                      {"image_vmaddr", in_hex(frame.module->extent.begin - frame.module->bias)}});
  }
  return images;
}

/// Sentry has the outermost frame first, and by default takes the innermost for no return address.
Json stacktrace_of(std::span<const Placed> frames) {
  Json list = Json::array();
  for (std::size_t index = frames.size(); index-- > 0;) {
    const Placed& frame = frames[index];
    Json& entry = list.emplace_back(Json{{"instruction_addr", in_hex(frame.address)}});
    if (frame.module != nullptr) entry["package"] = shown_path(frame.module->path);
  }
  return {{"frames", list}, {"instruction_addr_adjustment", "all"}};
}

}  // namespace
}  // namespace bt::library

std::string backtrack::to_sentry_event(Frames frames, std::string_view type, std::string_view message) {
  using namespace bt::library;
  const std::vector<Placed> placed = place(frames);
  Json exception{{"type", type}, {"value", message}};
  if (!placed.empty()) exception["stacktrace"] = stacktrace_of(placed);
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const Json event{{"event_id", new_event_id()},
                   {"timestamp", now.count()},
                   {"platform", "native"},
                   {"level", "error"},
                   {"exception", {{"values", Json::array({exception})}}},
                   {"debug_meta", {{"images", images_of(placed)}}}};
  return event.dump(-1, ' ', false, Json::error_handler_t::replace);
}
