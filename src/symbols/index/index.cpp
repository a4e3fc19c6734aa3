#include "symbols/index/index.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "symbols/mapping.hpp"

namespace bt::symbols::index {
namespace {

/// More than DWARF's scopes may nest.
constexpr std::size_t longest_chain = 512;

template <class Number = std::uint32_t>
Number take_number(Cursor& cursor) {
  return static_cast<Number>(static_cast<std::uint32_t>(cursor.uleb()));
}

template <class Enum>
Enum take_choice(Cursor& cursor, Enum last) {
  const std::uint64_t number = cursor.uleb();
  if (number > static_cast<std::uint64_t>(last)) throw Error("its description is invalid");
  return static_cast<Enum>(number);
}

template <class Number>
void take_step(Cursor& cursor, Number& value) {
  value = static_cast<Number>(static_cast<std::uint32_t>(value) + static_cast<std::uint32_t>(cursor.sleb()));
}

Place take_place(Cursor& cursor) {
  return {take_number<FileRef>(cursor), take_number(cursor), take_number(cursor), take_number(cursor)};
}

/// Turns a row into the one after it.
void take_row(Cursor& cursor, Row& row) {
  const unsigned flags = cursor.byte();
  const std::uint64_t length = flags >> row_flag::length_shift ? flags >> row_flag::length_shift : cursor.uleb();
  row.range = {row.range.high, row.range.high + length};
  if (row.range.high <= row.range.low) throw Error("a row has an invalid length");
  if (flags & row_flag::scope) take_step(cursor, row.scope);
  if (flags & row_flag::file) row.place.file = take_number<FileRef>(cursor);
  take_step(cursor, row.place.line);
  row.place.column = take_number(cursor);
  row.place.discriminator = flags & row_flag::discriminator ? take_number(cursor) : 0;
  row.atos_place = flags & row_flag::atos ? take_place(cursor) : row.place;
}

class IndexSymbols final : public ModuleSymbols {
 public:
  IndexSymbols(std::shared_ptr<const Index> index, LineRule rule) : index_(std::move(index)), rule_(rule) {}

  Detail detail() const override { return index_->build().detail; }

  std::vector<InlineChain> find_code(std::span<const Address> addresses, Problems& problems) override {
    if (!index_->warning().empty()) note(problems, index_->warning());
    return index_->find_code(addresses, rule_);
  }

  std::vector<std::optional<Variable>> find_data(std::span<const Address> addresses, Problems& /*problems*/) override {
    return index_->find_data(addresses);
  }

 private:
  std::shared_ptr<const Index> index_;
  LineRule rule_;
};

}  // namespace

std::shared_ptr<const Index> Index::open(const std::string& path) {
  std::shared_ptr<MappedFile> file;
  try {
    file = std::make_shared<MappedFile>(path);
  } catch (const Error& error) {
    throw Damaged(path + " cannot be read: " + error.what(), {});
  }
  file->close_descriptor();
  return std::make_shared<const Index>(file, file->bytes(), path);
}

std::shared_ptr<const Index> Index::of_bytes(std::string bytes, std::string label) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return std::make_shared<const Index>(owner, *owner, std::move(label));
}

Index::Index(std::shared_ptr<const void> owner, Bytes bytes, std::string label)
    : owner_(std::move(owner)), bytes_(bytes), label_(std::move(label)) {
  guarded([&] {
    pages_.emplace(bytes);
    Cursor about(pages_->read(Part::about, 0, pages_->size_of(Part::about)));
    build_ = {.id = std::string(about.counted()),
              .path = std::string(about.counted()),
              .format = take_choice(about, Format::macho),
              .architecture = std::string(about.counted()),
              .extent = {about.uleb(), about.uleb()},
              .detail = take_choice(about, Detail::lines)};
    warning_ = about.counted();
  });
}

void Index::check() const {
  guarded([&] { pages_->check_all(); });
}

Block Index::block(SymbolKind kind, std::size_t number) const {
  Block block{};
  pages_->read(blocks_of(kind), number * sizeof block, sizeof block)
      .copy(reinterpret_cast<char*>(&block), sizeof block);
  return block;
}

void Index::for_each_row(SymbolKind kind, Range range, const std::function<void(const Row&)>& visit) const {
  std::size_t first = 0;  // The last block to start at or before the range, if any does.
  for (std::size_t end = block_count(kind); end - first > 1;) {
    const std::size_t middle = first + (end - first) / 2;
    (block(kind, middle).low <= range.low ? first : end) = middle;
  }

  Address reached = 0;
  for (std::size_t number = first; number < block_count(kind); ++number) {
    const Block entry = block(kind, number);
    if (entry.low >= range.high) return;
    if (entry.low < reached) throw Error("its blocks overlap");
    Row row{.range = {entry.low, entry.low}};
    Cursor rows(pages_->read(Part::rows, entry.offset, entry.size));
    for (std::size_t count = 0; !rows.at_end(); ++count) {
      if (count == rows_per_block) throw Error("a block has too many rows");
      take_row(rows, row);
      if (row.range.high > range.low) visit(row);
      if (row.range.high >= range.high) return;
    }
    reached = row.range.high;
  }
}

std::optional<Row> Index::row_at(SymbolKind kind, Address address) const {
  std::optional<Row> found;
  if (address != no_address) for_each_row(kind, {address, address + 1}, [&](const Row& row) { found = row; });
  return found;
}

std::vector<std::pair<ScopeRef, Scope>> Index::scopes_from(ScopeRef innermost) const {
  std::vector<std::pair<ScopeRef, Scope>> chain;
  for (std::optional<ScopeRef> ref = innermost; ref; ref = chain.back().second.caller) {
    const auto offset = static_cast<std::uint32_t>(*ref);
    Cursor record(pages_->read_record(Part::scopes, offset));
    Scope scope{.name = take_number<NameRef>(record)};
    if (const std::uint32_t back = take_number(record); back != 0) {
      if (back > offset || chain.size() == longest_chain) throw Error("an inlined call has no function");
      scope.caller = ScopeRef{offset - back};
      scope.call_site = take_place(record);
    } else {
      scope.start = record.uleb();
      scope.size = record.uleb();
    }
    chain.emplace_back(*ref, scope);
  }
  return chain;
}

Name Index::name(NameRef ref) const {
  const auto offset = static_cast<std::uint64_t>(ref);
  const Bytes head = pages_->read_record(Part::names, offset);
  Cursor record(head);
  const std::uint64_t linkage_size = take_number(record);
  const std::uint64_t shown_size = take_number(record);
  const std::uint32_t scope_length = take_number(record);
  if (scope_length > (linkage_size == 0 ? shown_size : 0)) throw Error("a name is shorter than its scope");
  const Bytes text = pages_->read(Part::names, offset + head.size() - record.remaining(), linkage_size + shown_size);
  return {text.substr(0, linkage_size), text.substr(linkage_size), scope_length};
}

std::string_view Index::file(FileRef ref) const {
  const auto offset = static_cast<std::uint64_t>(ref);
  const Bytes head = pages_->read_record(Part::files, offset);
  Cursor record(head);
  const std::uint64_t size = record.uleb();
  return pages_->read(Part::files, offset + head.size() - record.remaining(), size);
}

std::vector<InlineChain> Index::find_code(std::span<const Address> addresses, LineRule rule) const {
  std::unordered_map<NameRef, Location> spelled;  // Demangling costs more than all the rest.
  const auto chain_at = [&](Address address) {
    InlineChain chain;
    const std::optional<Row> row = row_at(SymbolKind::function, address);
    if (!row) return chain;
    Place place = rule == LineRule::atos ? row->atos_place : row->place;
    const auto scopes = scopes_from(row->scope);
    chain.reserve(scopes.size());
    for (const auto& [ref, scope] : scopes) {
      const auto [known, is_new] = spelled.try_emplace(scope.name);
      if (is_new) known->second = name(scope.name).location();
      Location& location = chain.emplace_back(known->second);
      location.file = file(place.file);
      location.line = place.line;
      location.column = place.column;
      location.discriminator = place.discriminator;
      location.inlined = scope.caller.has_value();
      location.start = scope.start;
      place = scope.call_site;
    }
    return chain;
  };
  std::vector<InlineChain> chains(addresses.size());
  guarded([&] { std::ranges::transform(addresses, chains.begin(), chain_at); });
  return chains;
}

std::vector<std::optional<Variable>> Index::find_data(std::span<const Address> addresses) const {
  const auto variable_at = [&](Address address) -> std::optional<Variable> {
    const std::optional<Row> row = row_at(SymbolKind::variable, address);
    if (!row) return std::nullopt;
    const Scope scope = scopes_from(row->scope).back().second;
    return Variable{name(scope.name).spelled(SymbolKind::variable), scope.start, scope.size};
  };
  std::vector<std::optional<Variable>> variables(addresses.size());
  guarded([&] { std::ranges::transform(addresses, variables.begin(), variable_at); });
  return variables;
}

std::unique_ptr<ModuleSymbols> symbols_of(std::shared_ptr<const Index> index, LineRule rule) {
  return std::make_unique<IndexSymbols>(std::move(index), rule);
}

}  // namespace bt::symbols::index
