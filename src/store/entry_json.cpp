#include "store/entry_json.hpp"

#include <array>
#include <nlohmann/json.hpp>

namespace bt::store {
namespace {

using Json = nlohmann::json;

constexpr auto detail_words = std::to_array<std::string_view>({"exports", "symbols", "partial", "lines"});

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const Entry& entry) {
  const symbols::Build& build = entry.build;
  return {{"id", build.id},
          {"name", text_or_null(build.path)},
          {"type", build.format == symbols::Format::elf ? "elf" : "macho"},
          {"arch", text_or_null(build.architecture)},
          {"detail", entry.damaged ? "damaged" : detail_words.at(static_cast<std::size_t>(build.detail))},
          {"bytes", entry.bytes},
          {"warning", text_or_null(entry.warning)}};
}

Added added_of(const Json& json) {
  const auto text = [&](const char* name) { return json.at(name).is_null() ? "" : json.at(name).get<std::string>(); };
  const auto* const detail = std::ranges::find(detail_words, text("detail"));
  const bool damaged = detail == detail_words.end();
  const symbols::Build build{.id = text("id"),
                             .path = text("name"),
                             .format = text("type") == "macho" ? symbols::Format::macho : symbols::Format::elf,
                             .architecture = text("arch"),
                             .detail = static_cast<symbols::Detail>(damaged ? 0 : detail - detail_words.begin())};
  return {{build, json.at("bytes").get<std::uint64_t>(), text("warning"), damaged}, json.value("new", false)};
}

std::string json_line(const char* name, Json value) {
  Json object;
  object[name] = std::move(value);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string entries_to_json(std::span<const Entry> entries) {
  Json builds = Json::array();
  for (const Entry& entry : entries) builds.push_back(json_of(entry));
  return json_line("builds", std::move(builds));
}

std::string added_to_json(std::span<const Added> added) {
  Json builds = Json::array();
  for (const Added& one : added) builds.emplace_back(json_of(one.entry))["new"] = one.is_new;
  return json_line("builds", std::move(builds));
}

std::vector<Added> added_from_json(std::string_view text) try {
  const Json answer = Json::parse(text);
  std::vector<Added> added;
  for (const Json& build : answer.at("builds")) added.push_back(added_of(build));
  return added;
} catch (const Json::exception&) {
  throw symbols::Error("it is not a list of builds");
}

std::string error_to_json(const std::string& cause) { return json_line("detail", cause); }

std::string error_from_json(std::string_view text) {
  const Json answer = Json::parse(text, nullptr, false);
  const auto cause = answer.find("detail");
  return cause != answer.end() && cause->is_string() ? cause->get<std::string>() : "";
}

}  // namespace bt::store
