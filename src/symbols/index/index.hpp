#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/index/pages.hpp"
#include "symbols/name.hpp"

namespace bt::symbols::index {

/// An index that is cut, corrupt or of another version. Making it again from the debug file mends it.
class Damaged : public Error {
 public:
  Damaged(const std::string& message, std::string made_from) : Error(message), made_from_(std::move(made_from)) {}

  /// The debug file's path, if that much could be read.
  const std::string& made_from() const { return made_from_; }

 private:
  std::string made_from_;
};

/// The names and lines of one build, looked up in place. Opening one reads a page. It never changes, is safe across
/// threads, and keeps nothing from one lookup to the next. Everything here throws Damaged rather than answer wrongly.
class Index {
 public:
  static std::shared_ptr<const Index> open(const std::string& path);
  /// `label` names it in errors.
  static std::shared_ptr<const Index> of_bytes(std::string bytes, std::string label);

  /// `owner` keeps `bytes` alive.
  Index(std::shared_ptr<const void> owner, Bytes bytes, std::string label);

  const Build& build() const { return build_; }
  /// All of it, as a file holds it.
  Bytes bytes() const { return bytes_; }
  /// What the debug files lacked, or empty.
  const std::string& warning() const { return warning_; }

  std::vector<InlineChain> find_code(std::span<const Address> addresses, LineRule rule) const;
  std::vector<std::optional<Variable>> find_data(std::span<const Address> addresses) const;

  /// Reads all of it.
  void check() const;

  static constexpr std::size_t most_buckets = 1 << 22;
  /// The numbers (address / `bucket_size`) of the buckets that hold any code or variable, in order. Throws Error if
  /// there are over `most_buckets`.
  std::vector<std::uint64_t> buckets(std::uint64_t bucket_size) const;
  /// A whole index of its own, which answers as this one does inside `range` and knows nothing outside it.
  std::string slice(Range range) const;

 private:
  class Copier;

  template <class Read>
  auto guarded(Read read) const;

  std::size_t block_count(SymbolKind kind) const { return pages_->size_of(blocks_of(kind)) / sizeof(Block); }
  Block block(SymbolKind kind, std::size_t number) const;
  /// Visits each row that has an address of `range`, in order.
  void for_each_row(SymbolKind kind, Range range, const std::function<void(const Row&)>& visit) const;
  std::optional<Row> row_at(SymbolKind kind, Address address) const;
  /// Innermost first. The last has no caller.
  std::vector<std::pair<ScopeRef, Scope>> scopes_from(ScopeRef innermost) const;
  Name name(NameRef ref) const;
  std::string_view file(FileRef ref) const;

  std::shared_ptr<const void> owner_;
  Bytes bytes_;
  std::string label_;
  std::optional<Pages> pages_;
  Build build_;
  std::string warning_;
};

/// An index as a Source gives it to the resolver.
std::unique_ptr<ModuleSymbols> symbols_of(std::shared_ptr<const Index> index, LineRule rule);

template <class Read>
auto Index::guarded(Read read) const {
  try {
    return read();
  } catch (const Error& error) {
    throw Damaged(label_ + " is damaged: " + error.what(), build_.path);
  }
}

}  // namespace bt::symbols::index
