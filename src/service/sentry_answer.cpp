#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "net/url.hpp"
#include "service/sentry.hpp"

namespace bt::service::sentry {
namespace {

using Json = nlohmann::json;

std::string hex_text(std::uint64_t number) { return fmt::format("{:#x}", number); }

Json object_of(const Echo& echo) {
  Json object = Json::object();
  for (const auto& field : echo) std::visit([&](const auto& value) { object[field.first] = value; }, field.second);
  return object;
}

/// What must be known of a build to turn a frame into an address of its index.
struct Layout {
  std::uint64_t first_address = 0;  ///< The one that is loaded at `image_addr`.
  std::uint64_t instruction_size = 1;

  static Layout of(const symbols::Build& build) {
    const bool is_arm64 = build.architecture.starts_with("arm64") || build.architecture == "aarch64";
    return {build.extent.low - build.origin(), is_arm64 ? 4U : 1U};
  }

  /// So that the first round trip is nearly always the only one. An ELF file that lies low is where it was linked.
  static Layout guess(const Image& image) {
    if (image.format == symbols::Format::macho) return {0, 4};
    return {image.address <= UINT32_MAX ? image.address : 0, 1};
  }

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// A frame, as an offset into its image.
struct ImageOffset {
  std::uint64_t offset = 0;
  bool is_return_address = false;

  /// The instruction that was running, or for a return address the call. It wraps around if there is none.
  std::uint64_t instruction(const Layout& layout) const {
    return offset - offset % layout.instruction_size - (is_return_address ? layout.instruction_size : 0);
  }
};

struct UsedImage {
  std::vector<ImageOffset> offsets;
  Layout layout;
  store::Reply reply;
  symbols::Address address_of(const ImageOffset& frame) const {
    const std::uint64_t instruction = frame.instruction(layout);
    return instruction > frame.offset ? symbols::no_address : layout.first_address + instruction;
  }
};

struct FrameIndex {
  std::size_t image = 0;
  std::size_t frame = 0;
};

/// Symbolicator's rule for a trace that does not say: the first frame is where the thread stood, unless the registers
/// of a crash show that a signal handler's frames were cut off above it.
bool first_is_return_address(const Request& request, const Trace& trace) {
  if (std::ranges::any_of(trace.frames, [](const Frame& frame) { return frame.adjust.has_value(); })) return true;
  const auto is_signal = [&](std::uint64_t signal) { return request.signal == signal; };
  if (!is_signal(SIGILL) && !is_signal(SIGBUS) && !is_signal(SIGSEGV)) return false;
  for (const char* name : {"rip", "pc", "eip"}) {
    const auto counter = trace.registers.find(name);
    if (counter != trace.registers.end()) return counter->second != trace.frames[0].address;
  }
  return false;
}

class Symbolication {
 public:
  explicit Symbolication(const Request& request) : request_(request) {
    for (std::size_t number = 0; number < request.images.size(); ++number) {
      by_address_.emplace(request.images[number].address, number);
    }
    for (const Trace& trace : request.traces) {
      for (const Frame& frame : trace.frames) {
        const bool by_default = &frame != trace.frames.data() || first_is_return_address(request, trace);
        frames_.push_back(place(frame, frame.adjust.value_or(by_default)));
      }
    }
  }

  void look_up(const store::LookUp& look_up) {
    std::vector<std::size_t> images;
    for (auto& [number, used] : used_) {
      used.layout = Layout::guess(request_.images[number]);
      if (!request_.images[number].build_id.empty()) images.push_back(number);
    }
    ask(images, look_up);
    std::erase_if(images, [&](std::size_t number) {
      UsedImage& used = used_[number];
      if (!used.reply.build) return true;
      const Layout guessed = std::exchange(used.layout, Layout::of(*used.reply.build));
      return guessed == used.layout;
    });
    ask(images, look_up);

    if (std::ranges::any_of(used_, [](const auto& used) { return used.second.reply.build.has_value(); })) return;
    for (const auto& [number, used] : used_) {
      if (used.reply.unreachable) throw net::Unavailable(used.reply.warning);
    }
  }

  Answer answer() {
    Json whole = Json::object();
    whole["status"] = "completed";
    if (request_.signal) whole["signal"] = *request_.signal;
    Json& traces = whole["stacktraces"] = Json::array();
    std::span<const std::optional<FrameIndex>> rest = frames_;
    for (const Trace& trace : request_.traces) {
      traces.push_back(trace_json(trace, rest));
      rest = rest.subspan(trace.frames.size());
    }
    Json& modules = whole["modules"] = Json::array();
    for (std::size_t number = 0; number < request_.images.size(); ++number) modules.push_back(image_json(number));
    return {whole.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n', std::move(counts_)};
  }

 private:
  std::optional<FrameIndex> place(const Frame& frame, bool is_return_address) {
    std::size_t image = frame.relative_to.value_or(0);
    std::uint64_t offset = frame.address;
    if (!frame.relative_to) {
      const auto above = by_address_.upper_bound(frame.address);
      if (above == by_address_.begin()) return std::nullopt;
      image = std::prev(above)->second;
      offset -= request_.images[image].address;
      if (request_.images[image].size != 0 && offset >= request_.images[image].size) return std::nullopt;
    }
    if (image >= request_.images.size()) return std::nullopt;
    std::vector<ImageOffset>& offsets = used_[image].offsets;
    offsets.push_back({offset, is_return_address});
    return FrameIndex{image, offsets.size() - 1};
  }

  void ask(const std::vector<std::size_t>& images, const store::LookUp& look_up) {
    if (images.empty()) return;
    std::vector<symbols::Query> queries;
    for (const std::size_t number : images) {
      symbols::Query& query = queries.emplace_back();
      query.module = {.build_id = request_.images[number].build_id, .format = request_.images[number].format};
      for (const ImageOffset& frame : used_[number].offsets) query.code.push_back(used_[number].address_of(frame));
    }
    std::vector<store::Reply> replies = look_up(queries);
    for (std::size_t number = 0; number < images.size(); ++number)
      used_[images[number]].reply = std::move(replies[number]);
  }

  std::string_view status_of(const std::optional<FrameIndex>& where) const {
    if (!where) return "unknown_image";
    const UsedImage& used = used_.at(where->image);
    if (!used.reply.build) return used.reply.warning.empty() || used.reply.unreachable ? "missing" : "malformed";
    if (used.reply.lost.contains(used.address_of(used.offsets[where->frame]))) return "missing";
    return used.reply.code[where->frame].empty() ? "missing_symbol" : "symbolicated";
  }

  Json trace_json(const Trace& trace, std::span<const std::optional<FrameIndex>> places) {
    Json::array_t frames;
    for (std::size_t number = 0; number < trace.frames.size(); ++number) {
      add_frames(frames, trace.frames[number], number, places[number]);
    }
    if (request_.caller_first) std::ranges::reverse(frames);
    Json json = object_of(trace.echo);
    json["frames"] = std::move(frames);
    for (const auto& [name, value] : trace.registers) json["registers"][name] = hex_text(value);
    return json;
  }

  /// One for each function at the frame's address, innermost first.
  void add_frames(Json::array_t& frames, const Frame& frame, std::size_t number,
                  const std::optional<FrameIndex>& where) {
    const std::string_view status = status_of(where);
    ++counts_[status];
    const auto add = [&](std::uint64_t address) -> Json& {
      Json& json = frames.emplace_back(object_of(frame.echo));
      json["status"] = status;
      json["original_index"] = number;
      json["instruction_addr"] = hex_text(address);
      if (frame.relative_to) json["addr_mode"] = fmt::format("rel:{}", *frame.relative_to);
      if (where && request_.images[where->image].code_file) json["package"] = *request_.images[where->image].code_file;
      return json;
    };
    if (status != "symbolicated") return static_cast<void>(add(frame.address));

    const UsedImage& used = used_.at(where->image);
    const std::uint64_t base = frame.relative_to ? 0 : request_.images[where->image].address;
    for (const symbols::Location& location : used.reply.code[where->frame]) {
      Json& json = add(base + used.offsets[where->frame].instruction(used.layout));
      if (!location.function.empty()) json["function"] = location.function;
      if (!location.linkage_name.empty()) json["symbol"] = location.linkage_name;
      if (!location.inlined) json["sym_addr"] = hex_text(base + location.start - used.layout.first_address);
      json["lineno"] = location.line;
      if (location.file.empty()) continue;
      json["abs_path"] = location.file;
      json["filename"] = location.file.substr(location.file.rfind('/') + 1);
    }
  }

  Json image_json(std::size_t number) const {
    const Image& image = request_.images[number];
    const store::Reply* reply = used_.contains(number) ? &used_.at(number).reply : nullptr;
    const symbols::Build* build = reply && reply->build ? &*reply->build : nullptr;
    Json json = object_of(image.echo);
    json["image_addr"] = hex_text(image.address);
    if (image.size != 0) json["image_size"] = image.size;
    json["debug_status"] = !reply                   ? "unused"
                           : build                  ? "found"
                           : reply->unreachable     ? "fetching_failed"
                           : reply->warning.empty() ? "missing"
                                                    : "malformed";
    json["arch"] = build && !build->architecture.empty() ? build->architecture : "unknown";
    Json& features = json["features"];
    features["has_debug_info"] = build && build->detail >= symbols::Detail::some_lines;
    features["has_symbols"] = build != nullptr;
    features["has_unwind_info"] = features["has_sources"] = false;
    return json;
  }

  const Request& request_;
  std::map<std::uint64_t, std::size_t> by_address_;
  std::map<std::size_t, UsedImage> used_;
  std::vector<std::optional<FrameIndex>> frames_;  ///< Of all the traces, in order.
  std::map<std::string_view, std::uint64_t> counts_;
};

}  // namespace

Answer symbolicate(const Request& request, const store::LookUp& look_up) {
  Symbolication symbolication(request);
  symbolication.look_up(look_up);
  return symbolication.answer();
}

}  // namespace bt::service::sentry
