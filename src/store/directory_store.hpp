#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/store.hpp"
#include "symbols/index/index.hpp"

namespace bt::store {

/// Indexes as the files `ID.vVERSION.index` of one directory.
class DirectoryStore final : public Store {
 public:
  /// With a `capacity` in bytes it is a cache: adding evicts what was used longest ago, and it keeps what can be read
  /// of a corrupt file, so that nobody tries again and again. A cache's directory must be made by its owner.
  explicit DirectoryStore(std::filesystem::path directory, std::optional<std::uint64_t> capacity = std::nullopt);

  std::unique_ptr<symbols::ModuleSymbols> open(const symbols::Module& module, symbols::Problems& problems) override;
  Added add(const symbols::Module& module, const symbols::Places& places) override;
  std::vector<Entry> list() override;
  bool remove(const std::string& build_id) override;

  /// Null if there is none. Throws index::Damaged.
  std::shared_ptr<const symbols::index::Index> find(const std::string& build_id) const;

  /// Reads all of the index. Nothing if there is none.
  std::optional<Entry> inspect(const std::string& build_id) const;
  /// Like `add`, for an index that is already made.
  Added put(const Entry& entry, std::string_view bytes);

  const std::filesystem::path& directory() const { return directory_; }
  std::filesystem::path path_of(const std::string& build_id) const;

 private:
  void remove_abandoned_drafts() const;
  void evict_all_but(const std::filesystem::path& newest) const;

  std::filesystem::path directory_;
  std::optional<std::uint64_t> capacity_;
  std::once_flag swept_;
};

}  // namespace bt::store
