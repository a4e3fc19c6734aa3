#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace bt::report {

/// Finds the number that a combination of `Width` integers, enumerators or optional ones was first given.
template <std::size_t Width>
class Numbering {
 public:
  struct Entry {
    std::size_t number;
    bool fresh;
  };

  /// The number of `parts`, which is `next` if they have none yet.
  Entry find_or_add(std::size_t next, const auto&... parts) {
    static_assert(sizeof...(parts) == Width);
    const auto [entry, fresh] = numbers_.try_emplace(Key{word(parts)...}, next);
    return {entry->second, fresh};
  }

 private:
  using Key = std::array<std::uint64_t, Width>;

  struct Hash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>{}({reinterpret_cast<const char*>(key.data()), sizeof key});
    }
  };

  static std::uint64_t word(auto part) { return static_cast<std::uint64_t>(part); }
  template <class Part>
  static std::uint64_t word(std::optional<Part> part) {
    return part ? word(*part) + 1 : 0;
  }

  std::unordered_map<Key, std::size_t, Hash> numbers_;
};

}  // namespace bt::report
