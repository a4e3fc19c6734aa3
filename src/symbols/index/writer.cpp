#include "symbols/index/writer.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <utility>

namespace bt::symbols::index {
namespace {

template <class Number>
void put_uleb(std::string& out, Number number) {
  auto value = static_cast<std::uint64_t>(number);
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

/// The step from one 32-bit value to another, as a signed LEB128.
template <class Number>
void put_step(std::string& out, Number from, Number to) {
  auto step = static_cast<std::int32_t>(static_cast<std::uint32_t>(to) - static_cast<std::uint32_t>(from));
  for (; step < -0x40 || step >= 0x40; step >>= 7) out += static_cast<char>(step | 0x80);
  out += static_cast<char>(step & 0x7f);
}

void put_counted(std::string& out, std::string_view text) {
  put_uleb(out, text.size());
  out += text;
}

template <class Value>
void put_plain(std::string& out, const Value& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_place(std::string& out, const Place& place) {
  put_uleb(out, place.file);
  put_uleb(out, place.line);
  put_uleb(out, place.column);
  put_uleb(out, place.discriminator);
}

}  // namespace

std::uint32_t checksum(Bytes body, std::size_t page) {
  const Bytes bytes = body.substr(page * checked_page, checked_page);
  return crc32_gzip_refl(static_cast<std::uint32_t>(page), reinterpret_cast<const std::uint8_t*>(bytes.data()),
                         bytes.size());
}

void seal(std::string& body) {
  const std::size_t size = body.size();
  for (std::size_t page = 0; page < page_count(size); ++page) put_plain(body, checksum({body.data(), size}, page));
}

std::uint32_t Writer::end_of(Part which) {
  if (part(which).size() > UINT32_MAX) throw Error("a part of its index would be larger than 4 GiB");
  return static_cast<std::uint32_t>(part(which).size());
}

/// No record is the start of another, so one that matches at an offset is the record there.
std::uint32_t Writer::intern(Part which, OffsetsByHash& known) {
  const std::size_t hash = std::hash<std::string>()(record_);
  for (auto [entry, end] = known.equal_range(hash); entry != end; ++entry) {
    if (part(which).compare(entry->second, record_.size(), record_) == 0) return entry->second;
  }
  const std::uint32_t offset = known.emplace(hash, end_of(which))->second;
  part(which) += record_;
  return offset;
}

FileRef Writer::add_file(std::string_view path) {
  record_.clear();
  put_counted(record_, path);
  return FileRef{intern(Part::files, files_)};
}

NameRef Writer::add_name(const Name& name) {
  record_.clear();
  put_uleb(record_, name.linkage.size());
  put_uleb(record_, name.shown.size());
  put_uleb(record_, name.scope_length);
  record_.append(name.linkage).append(name.shown);
  return NameRef{intern(Part::names, names_)};
}

ScopeRef Writer::add_scope(const Scope& scope) {
  const std::uint32_t offset = end_of(Part::scopes);
  std::string& out = part(Part::scopes);
  put_uleb(out, scope.name);
  put_uleb(out, scope.caller ? offset - static_cast<std::uint32_t>(*scope.caller) : 0);
  if (scope.caller) {
    put_place(out, scope.call_site);
  } else {
    put_uleb(out, scope.start);
    put_uleb(out, scope.size);
  }
  return ScopeRef{offset};
}

void Writer::add_row(SymbolKind kind, const Row& row) {
  if (pending_ && kind == kind_ && pending_->range.high == row.range.low && pending_->scope == row.scope &&
      pending_->place == row.place && pending_->atos_place == row.atos_place) {
    pending_->range.high = row.range.high;
    return;
  }
  encode_pending_row();
  if (kind != kind_) room_in_block_ = 0;
  kind_ = kind;
  pending_ = row;
}

void Writer::encode_pending_row() {
  if (!pending_) return;
  const Row& row = *pending_;
  std::vector<Block>& blocks = blocks_[static_cast<std::size_t>(kind_)];
  if (room_in_block_ == 0 || previous_.range.high != row.range.low) {
    blocks.push_back({row.range.low, end_of(Part::rows), 0});
    room_in_block_ = rows_per_block;
    previous_ = {};
  }

  const std::uint64_t length = row.range.high - row.range.low;
  const unsigned short_length = length < 16 ? static_cast<unsigned>(length) : 0;
  const unsigned flags = (row.scope != previous_.scope ? row_flag::scope : 0) |
                         (row.place.file != previous_.place.file ? row_flag::file : 0) |
                         (row.place.discriminator != 0 ? row_flag::discriminator : 0) |
                         (row.atos_place != row.place ? row_flag::atos : 0);
  std::string& out = part(Part::rows);
  out += static_cast<char>(short_length << row_flag::length_shift | flags);
  if (short_length == 0) put_uleb(out, length);
  if (flags & row_flag::scope) put_step(out, previous_.scope, row.scope);
  if (flags & row_flag::file) put_uleb(out, row.place.file);
  put_step(out, previous_.place.line, row.place.line);
  put_uleb(out, row.place.column);
  if (flags & row_flag::discriminator) put_uleb(out, row.place.discriminator);
  if (flags & row_flag::atos) put_place(out, row.atos_place);

  blocks.back().size = end_of(Part::rows) - blocks.back().offset;
  --room_in_block_;
  previous_ = row;
}

std::string Writer::finish(const Build& build, std::string_view warning) {
  encode_pending_row();
  for (const SymbolKind kind : {SymbolKind::function, SymbolKind::variable}) {
    std::vector<Block>& blocks = blocks_[static_cast<std::size_t>(kind)];
    std::ranges::sort(blocks, {}, &Block::low);
    for (const Block& block : blocks) put_plain(part(blocks_of(kind)), block);
  }

  std::string& about = part(Part::about);
  put_counted(about, build.id);
  put_counted(about, build.path);
  put_uleb(about, build.format);
  put_counted(about, build.architecture);
  put_uleb(about, build.extent.low);
  put_uleb(about, build.extent.high);
  put_uleb(about, build.detail);
  put_counted(about, warning);

  Header header{magic, version, {}};
  std::size_t size = sizeof header;
  for (std::size_t number = 0; number < part_count; ++number) {
    size += header.sizes[number] = end_of(static_cast<Part>(number));
  }
  std::string bytes;
  bytes.reserve(size + page_count(size) * sizeof(std::uint32_t));
  put_plain(bytes, header);
  for (std::string& contents : parts_) bytes += std::exchange(contents, {});
  seal(bytes);
  return bytes;
}

}  // namespace bt::symbols::index
