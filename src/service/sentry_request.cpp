#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "net/http_server.hpp"
#include "os/text.hpp"
#include "service/sentry.hpp"
#include "store/lookup_format.hpp"

namespace bt::service::sentry {
namespace {

using Json = nlohmann::json;

/// An object of the request, which knows its place for the sake of errors. A null field counts as absent.
class Object {
 public:
  Object(const Json& json, const Object* parent, const char* name, std::optional<std::size_t> number = {})
      : json_(json), parent_(parent), name_(name), number_(number) {
    if (!json.is_object()) throw net::Refusal(400, (parent ? place() : "the request") + " must be an object");
  }

  [[noreturn]] void refuse(std::string_view field, std::string_view need) const {
    throw net::Refusal(400, fmt::format("{}{}{} must be {}", place(), parent_ ? "." : "", field.substr(0, 60), need));
  }

  const Json& json() const { return json_; }
  const Json* find(const char* field) const {
    const auto found = json_.find(field);
    return found == json_.end() || found->is_null() ? nullptr : &*found;
  }

  template <class Value>
  std::optional<Value> get(const char* field) const {
    constexpr bool is_text = std::is_same_v<Value, std::string>;
    constexpr bool is_flag = std::is_same_v<Value, bool>;
    const Json* value = find(field);
    if (!value) return std::nullopt;
    if (is_text ? value->is_string() : is_flag ? value->is_boolean() : value->is_number_unsigned()) {
      return value->get<Value>();
    }
    refuse(field, is_text ? "a string" : is_flag ? "true or false" : "a whole number, and not negative");
  }

  std::optional<std::uint64_t> address(const char* field) const {
    const Json* value = find(field);
    if (!value) return std::nullopt;
    if (value->is_number_unsigned()) return value->get<std::uint64_t>();
    std::string_view text;
    if (value->is_string()) text = value->get_ref<const std::string&>();
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    if (const auto number = is_hex ? os::to_number(text.substr(2), 16) : os::to_number(text, 10)) return number;
    refuse(field, "an address of 64 bits, such as \"0x1a2b\"");
  }

  template <class Value>
  void echo(Echo& into, std::initializer_list<const char*> fields) const {
    for (const char* field : fields) {
      if (std::optional<Value> value = get<Value>(field)) into.emplace_back(field, std::move(*value));
    }
  }

  /// Reads each object of a list, of which `room` are still allowed.
  template <class Read>
  auto each(const char* field, std::size_t& room, Read read) const {
    std::vector<decltype(read(*this))> items;
    const Json* list = find(field);
    if (!list) return items;
    if (!list->is_array()) refuse(field, "a list");
    if (list->size() > room) {
      throw net::Refusal(413, fmt::format("a request may have at most {} frames, as many traces, and {} modules",
                                          store::most_frames, store::most_modules));
    }
    room -= list->size();
    items.reserve(list->size());
    for (const Json& item : *list) items.push_back(read(Object(item, this, field, items.size())));
    return items;
  }

 private:
  std::string place() const {
    if (!parent_) return "";
    return parent_->place() + (parent_->parent_ ? "." : "") + name_ + (number_ ? fmt::format("[{}]", *number_) : "");
  }

  const Json& json_;
  const Object* parent_;
  const char* name_;
  std::optional<std::size_t> number_;
};

/// The 16 bytes of a `debug_id`, in the file's order. What may follow them is an age, which only Windows has.
std::string id_from_debug_id(const std::string& debug_id, symbols::Format format) {
  const std::string id = symbols::parse_build_id(debug_id).value_or("").substr(0, 32);
  if (id.size() != 32 || format == symbols::Format::macho) return id.size() == 32 ? id : "";
  std::string swapped;
  for (const std::size_t byte : {3U, 2U, 1U, 0U, 5U, 4U, 7U, 6U}) swapped += id.substr(2 * byte, 2);
  return swapped + id.substr(16);
}

Image read_image(const Object& module) {
  const std::string type = module.get<std::string>("type").value_or("");
  if (type.empty()) module.refuse("type", "given, such as \"elf\" or \"macho\"");
  Image image{.format = type == "elf" ? symbols::Format::elf : symbols::Format::macho,
              .address = module.address("image_addr").value_or(0),
              .size = module.address("image_size").value_or(0),
              .code_file = module.get<std::string>("code_file")};
  module.echo<std::string>(image.echo, {"type", "code_id", "code_file", "debug_id", "debug_file", "debug_checksum"});
  if (type != "elf" && type != "macho") return image;

  const std::string by_code = symbols::parse_build_id(module.get<std::string>("code_id").value_or("")).value_or("");
  const std::string by_debug = id_from_debug_id(module.get<std::string>("debug_id").value_or(""), image.format);
  image.build_id = by_code.empty() || (type == "macho" && !by_debug.empty()) ? by_debug : by_code;
  image.id_is_prefix = type == "elf" && by_code.empty() && !by_debug.empty();
  return image;
}

Frame read_frame(const Object& object) {
  const std::optional<std::uint64_t> address = object.address("instruction_addr");
  if (!address) object.refuse("instruction_addr", "given");
  Frame frame{.address = *address, .adjust = object.get<bool>("adjust_instruction_addr")};
  if (const std::string mode = object.get<std::string>("addr_mode").value_or("abs"); mode != "abs") {
    if (mode.starts_with("rel:")) frame.relative_to = os::to_number(std::string_view(mode).substr(4), 10);
    if (!frame.relative_to) object.refuse("addr_mode", R"("abs", or "rel:" and the number of a module)");
  }
  object.echo<std::string>(frame.echo,
                           {"platform", "trust", "package", "function", "symbol", "filename", "abs_path", "lang"});
  object.echo<std::uint64_t>(frame.echo, {"lineno"});
  object.echo<bool>(frame.echo, {"adjust_instruction_addr"});
  return frame;
}

Trace read_trace(const Object& object, std::size_t& room_for_frames) {
  if (!object.find("frames")) object.refuse("frames", "given");
  Trace trace{.frames = object.each("frames", room_for_frames, read_frame)};
  if (const Json* found = object.find("registers")) {
    const Object registers(*found, &object, "registers");
    for (const auto& entry : registers.json().items()) {
      if (const auto value = registers.address(entry.key().c_str())) trace.registers[entry.key()] = *value;
    }
  }
  object.echo<std::uint64_t>(trace.echo, {"thread_id"});
  object.echo<std::string>(trace.echo, {"thread_name"});
  object.echo<bool>(trace.echo, {"is_requesting"});
  return trace;
}

Json parse_json(std::string_view text) try { return Json::parse(text); } catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  throw net::Refusal(400, fmt::format("the body is not JSON: {}", cause.substr(cause.find(' ') + 1, 300)));
}

}  // namespace

Request parse_request(std::string_view json) {
  const Json document = parse_json(json);
  const Object root(document, nullptr, "");
  std::size_t room_for_images = store::most_modules;
  std::size_t room_for_traces = store::most_frames;
  std::size_t room_for_frames = store::most_frames;
  // Symbolicator's manual calls them threads.
  Request request{.images = root.each("modules", room_for_images, read_image),
                  .traces = root.each(root.find("stacktraces") ? "stacktraces" : "threads", room_for_traces,
                                      [&](const Object& trace) { return read_trace(trace, room_for_frames); }),
                  .signal = root.get<std::uint64_t>("signal")};

  if (const Json* found = root.find("options")) {
    const Object options(*found, &root, "options");
    const std::string order = options.get<std::string>("frame_order").value_or("callee_first");
    request.caller_first = order == "caller_first";
    if (!request.caller_first && order != "callee_first") options.refuse("frame_order", "callee_first or caller_first");
  }
  if (request.caller_first) {
    for (Trace& trace : request.traces) std::ranges::reverse(trace.frames);
  }
  return request;
}

}  // namespace bt::service::sentry
