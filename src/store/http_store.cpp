#include "store/http_store.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "store/entry_json.hpp"
#include "store/lookup_format.hpp"
#include "symbols/debug_info.hpp"
#include "symbols/index/indexer.hpp"
#include "symbols/mapping.hpp"

namespace bt::store {
namespace {

using Method = net::HttpCall::Method;

/// The answer comes only once the file is indexed.
constexpr std::chrono::minutes upload_patience{15};
constexpr std::chrono::seconds lookup_patience{10};

net::Url service_url(std::string_view text) {
  net::Url url = net::Url::parse(text, text.starts_with("https") ? 443 : 80);
  if (url.secret.empty()) url.secret = net::secret_from_environment("BACKTRACK_TOKEN");
  return url;
}

/// As much of some queries as one request takes.
struct Portion {
  std::vector<symbols::Query> queries;
  std::vector<std::size_t> origins;  ///< The number of the whole query, for each.
  std::size_t room = most_frames;

  std::vector<symbols::Address> take_from(std::span<const symbols::Address>& addresses) {
    const auto taken = addresses.first(std::min(room, addresses.size()));
    addresses = addresses.subspan(taken.size());
    room -= taken.size();
    return {taken.begin(), taken.end()};
  }
};

std::vector<Portion> portions_of(std::span<const symbols::Query> queries) {
  std::vector<Portion> portions(1);
  for (std::size_t number = 0; number < queries.size(); ++number) {
    std::span<const symbols::Address> code = queries[number].code;
    std::span<const symbols::Address> data = queries[number].data;
    do {
      if (portions.back().room == 0 || portions.back().queries.size() == most_modules) portions.emplace_back();
      Portion& portion = portions.back();
      portion.queries.push_back({queries[number].module, portion.take_from(code), portion.take_from(data)});
      portion.origins.push_back(number);
    } while (!code.empty() || !data.empty());
  }
  return portions;
}

void append_part(Reply& whole, Reply part) {
  if (!whole.build) whole.build = std::move(part.build);
  if (whole.warning.empty()) whole.warning = std::move(part.warning);
  whole.unreachable |= part.unreachable;
  whole.lost.merge(part.lost);
  std::ranges::move(part.code, std::back_inserter(whole.code));
  std::ranges::move(part.data, std::back_inserter(whole.data));
}

}  // namespace

HttpStore::HttpStore(std::string_view url) : client_(service_url(url)) {}

std::string HttpStore::body_of(net::HttpAnswer answer) const {
  if (answer.status / 100 == 2) return std::move(answer.body);
  const std::string cause = error_from_json(answer.body);
  throw symbols::Error(fmt::format("{} answered {}{}{}{}", client_.name(), answer.status, cause.empty() ? "" : ": ",
                                   cause, answer.status == 401 ? ". Set BACKTRACK_TOKEN or BACKTRACK_TOKEN_FILE" : ""));
}

template <class Decode>
auto HttpStore::decoded(net::HttpAnswer answer, Decode decode) const {
  const std::string body = body_of(std::move(answer));
  try {
    return decode(body);
  } catch (const symbols::Error& error) {
    throw symbols::Error(fmt::format("the answer of {} cannot be read: {}", client_.name(), error.what()));
  }
}

std::vector<Reply> HttpStore::ask(std::span<const symbols::Query> queries) {
  return decoded(client_.send({Method::post, "/lookup", encode_queries(queries), lookup_patience}),
                 [&](std::string_view body) { return decode_replies(body, queries); });
}

std::vector<Reply> HttpStore::look_up(std::span<const symbols::Query> queries) {
  std::vector<Reply> replies(queries.size());
  try {
    for (const Portion& portion : portions_of(queries)) {
      std::vector<Reply> parts = ask(portion.queries);
      for (std::size_t number = 0; number < parts.size(); ++number) {
        append_part(replies[portion.origins[number]], std::move(parts[number]));
      }
    }
  } catch (const std::runtime_error& error) {
    std::ranges::transform(queries, replies.begin(),
                           [&](const symbols::Query& query) { return Reply::failure_of(query, error.what()); });
  }
  return replies;
}

Added HttpStore::upload(std::string_view bytes, const symbols::Build& build) {
  const std::string path = "/symbols?name=" + net::percent_encoded(std::filesystem::path(build.path).filename());
  net::HttpAnswer answer = client_.send({Method::post, path, bytes, upload_patience});
  for (Added& added : decoded(std::move(answer), added_from_json)) {
    if (added.entry.build.id == build.id) return std::move(added);
  }
  throw symbols::Error(fmt::format("{} did not keep build {} of {}", client_.name(), build.id, build.path));
}

Added HttpStore::add(const symbols::Module& module, const symbols::Places& places) {
  require_build_id(module);
  symbols::Problems problems;
  const auto info = symbols::DebugInfo::open(module, places, problems);
  if (!info) throw symbols::Error(problems.empty() ? module.path + " cannot be read" : symbols::one_line(problems));

  const symbols::Build& build = info->build();
  Added of_file = upload(symbols::MappedFile(build.path).bytes(), build);
  if (of_file.entry.build.detail == symbols::Detail::lines) return of_file;
  const auto index = symbols::index::Index::of_bytes(symbols::index::make_index(module, places), module.path);
  return index->build().detail > of_file.entry.build.detail ? upload(index->bytes(), build) : of_file;
}

std::vector<Entry> HttpStore::list() {
  std::vector<Entry> entries;
  for (Added& one : decoded(client_.send({Method::get, "/symbols"}), added_from_json)) {
    entries.push_back(std::move(one.entry));
  }
  return entries;
}

bool HttpStore::remove(const std::string& build_id) {
  if (!symbols::is_build_id(build_id)) return false;
  net::HttpAnswer answer = client_.send({Method::remove, "/symbols/" + build_id});
  if (answer.status == 404) return false;
  body_of(std::move(answer));
  return true;
}

}  // namespace bt::store
