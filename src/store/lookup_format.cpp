#include "store/lookup_format.hpp"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <utility>

namespace bt::store {
namespace {

using protozero::pbf_reader;
using protozero::pbf_writer;
using Tag = protozero::pbf_tag_type;

// clang-format off
namespace body_field { enum : Tag { version = 1, item }; }
namespace query_field { enum : Tag { build_id = 1, by_atos, code, data }; }
namespace reply_field { enum : Tag { detail = 1, chain, variable, lost, warning, unreachable }; }
namespace chain_field { enum : Tag { location = 1 }; }
namespace location_field {
enum : Tag { function = 1, linkage_name, file, line, column, inlined, discriminator, scope_length, start,
             swift_name, lacks_demangler };
}
namespace variable_field { enum : Tag { name = 1, start, size }; }
// clang-format on

/// The current field of a message. protozero only asserts a field's type, so it is checked here.
class Field {
 public:
  explicit Field(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() {
    if (std::exchange(unread_, true)) reader_.skip();
    if (!reader_.next()) return false;
    tag_ = reader_.tag();
    return true;
  }
  Tag tag() const { return tag_; }

  std::string_view text() {
    const protozero::data_view view = as(protozero::pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  std::uint64_t number() { return as(protozero::pbf_wire_type::varint).get_uint64(); }
  std::uint32_t small_number() { return static_cast<std::uint32_t>(number()); }
  std::vector<symbols::Address> addresses() {
    std::vector<symbols::Address> all;
    for (const auto address : as(protozero::pbf_wire_type::length_delimited).get_packed_uint64())
      all.push_back(address);
    return all;
  }

 private:
  pbf_reader& as(protozero::pbf_wire_type type) {
    if (reader_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
    unread_ = false;
    return reader_;
  }

  pbf_reader reader_;
  Tag tag_ = 0;
  bool unread_ = false;
};

/// Unlike a nested pbf_writer, this keeps a message that is empty.
template <class Value, class Write>
void add_message(pbf_writer& parent, Tag tag, const Value& value, Write write) {
  std::string bytes;
  pbf_writer message(bytes);
  write(message, value);
  parent.add_message(tag, bytes);
}

template <class Item, class Write>
std::string encode_body(std::span<const Item> items, Write write) {
  std::string bytes;
  pbf_writer body(bytes);
  body.add_uint64(body_field::version, lookup_version);
  for (const Item& item : items) add_message(body, body_field::item, item, write);
  return bytes;
}

template <class Item>
std::vector<Item> decode_body(std::string_view bytes, Item (*read)(std::string_view)) try {
  Field field(bytes);
  if (!field.next() || field.tag() != body_field::version || field.number() != lookup_version) {
    throw symbols::Error(fmt::format("it is not a lookup of version {}", lookup_version));
  }
  std::vector<Item> items;
  while (items.size() <= most_modules && field.next()) {
    if (field.tag() == body_field::item) items.push_back(read(field.text()));
  }
  return items;
} catch (const protozero::exception&) {
  throw symbols::Error("it is not a well-formed lookup");
}

void write_query(pbf_writer& out, const symbols::Query& query) {
  out.add_string(query_field::build_id, query.module.build_id);
  out.add_bool(query_field::by_atos, query.module.line_rule == symbols::LineRule::atos);
  out.add_packed_uint64(query_field::code, query.code.begin(), query.code.end());
  out.add_packed_uint64(query_field::data, query.data.begin(), query.data.end());
}

symbols::Query read_query(std::string_view bytes) {
  symbols::Query query;
  for (Field field(bytes); field.next();) {
    if (field.tag() == query_field::build_id) query.module.build_id = field.text();
    if (field.tag() == query_field::by_atos && field.number() != 0) query.module.line_rule = symbols::LineRule::atos;
    if (field.tag() == query_field::code) query.code = field.addresses();
    if (field.tag() == query_field::data) query.data = field.addresses();
  }
  if (!symbols::is_build_id(query.module.build_id)) throw symbols::Error("a build id is not lower-case hex");
  return query;
}

void write_location(pbf_writer& out, const symbols::Location& location) {
  out.add_bytes(location_field::function, location.function);
  out.add_bytes(location_field::linkage_name, location.linkage_name);
  out.add_bytes(location_field::file, location.file);
  out.add_uint32(location_field::line, location.line);
  out.add_uint32(location_field::column, location.column);
  out.add_bool(location_field::inlined, location.inlined);
  out.add_uint32(location_field::discriminator, location.discriminator);
  out.add_uint32(location_field::scope_length, location.scope_length);
  out.add_uint64(location_field::start, location.start);
  if (!location.swift_name.empty()) out.add_bytes(location_field::swift_name, location.swift_name);
  if (location.lacks_demangler) out.add_bool(location_field::lacks_demangler, true);
}

symbols::Location read_location(std::string_view bytes) {
  symbols::Location location;
  for (Field field(bytes); field.next();) {
    if (field.tag() == location_field::function) location.function = field.text();
    if (field.tag() == location_field::linkage_name) location.linkage_name = field.text();
    if (field.tag() == location_field::file) location.file = field.text();
    if (field.tag() == location_field::line) location.line = field.small_number();
    if (field.tag() == location_field::column) location.column = field.small_number();
    if (field.tag() == location_field::inlined) location.inlined = field.number() != 0;
    if (field.tag() == location_field::discriminator) location.discriminator = field.small_number();
    if (field.tag() == location_field::scope_length) location.scope_length = field.small_number();
    if (field.tag() == location_field::start) location.start = field.number();
    if (field.tag() == location_field::swift_name) location.swift_name = field.text();
    if (field.tag() == location_field::lacks_demangler) location.lacks_demangler = field.number() != 0;
  }
  if (location.scope_length > location.linkage_name.size()) throw symbols::Error("a name is shorter than its scope");
  return location;
}

void write_chain(pbf_writer& out, const symbols::InlineChain& chain) {
  for (const symbols::Location& location : chain) add_message(out, chain_field::location, location, write_location);
}

symbols::InlineChain read_chain(std::string_view bytes) {
  symbols::InlineChain chain;
  for (Field field(bytes); field.next();) {
    if (field.tag() == chain_field::location) chain.push_back(read_location(field.text()));
  }
  return chain;
}

void write_variable(pbf_writer& out, const std::optional<symbols::Variable>& variable) {
  if (!variable) return;
  out.add_bytes(variable_field::name, variable->name);
  out.add_uint64(variable_field::start, variable->start);
  out.add_uint64(variable_field::size, variable->size);
}

std::optional<symbols::Variable> read_variable(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  symbols::Variable variable;
  for (Field field(bytes); field.next();) {
    if (field.tag() == variable_field::name) variable.name = field.text();
    if (field.tag() == variable_field::start) variable.start = field.number();
    if (field.tag() == variable_field::size) variable.size = field.number();
  }
  return variable;
}

void write_reply(pbf_writer& out, const Reply& reply) {
  if (reply.build) out.add_uint32(reply_field::detail, static_cast<std::uint32_t>(reply.build->detail));
  for (const auto& chain : reply.code) add_message(out, reply_field::chain, chain, write_chain);
  for (const auto& variable : reply.data) add_message(out, reply_field::variable, variable, write_variable);
  out.add_packed_uint64(reply_field::lost, reply.lost.begin(), reply.lost.end());
  out.add_bytes(reply_field::warning, reply.warning);
  out.add_bool(reply_field::unreachable, reply.unreachable);
}

Reply read_reply(std::string_view bytes) {
  constexpr auto most_detail = static_cast<std::uint64_t>(symbols::Detail::lines);
  Reply reply;
  for (Field field(bytes); field.next();) {
    if (field.tag() == reply_field::detail) {
      reply.build = symbols::Build{.detail = static_cast<symbols::Detail>(std::min(field.number(), most_detail))};
    }
    if (field.tag() == reply_field::chain) reply.code.push_back(read_chain(field.text()));
    if (field.tag() == reply_field::variable) reply.data.push_back(read_variable(field.text()));
    if (field.tag() == reply_field::lost)
      std::ranges::copy(field.addresses(), std::inserter(reply.lost, reply.lost.end()));
    if (field.tag() == reply_field::warning) reply.warning = field.text();
    if (field.tag() == reply_field::unreachable) reply.unreachable = field.number() != 0;
  }
  return reply;
}

}  // namespace

std::string encode_queries(std::span<const symbols::Query> queries) { return encode_body(queries, write_query); }

std::vector<symbols::Query> decode_queries(std::string_view bytes) { return decode_body(bytes, read_query); }

std::string encode_replies(std::span<const Reply> replies) { return encode_body(replies, write_reply); }

std::vector<Reply> decode_replies(std::string_view bytes, std::span<const symbols::Query> queries) {
  std::vector<Reply> replies = decode_body(bytes, read_reply);
  const auto fits = [](const Reply& reply, const symbols::Query& query) {
    return reply.code.size() == query.code.size() && reply.data.size() == query.data.size();
  };
  if (!std::ranges::equal(replies, queries, fits)) throw symbols::Error("it does not fit the question");
  return replies;
}

}  // namespace bt::store
