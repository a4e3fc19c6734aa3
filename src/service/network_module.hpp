// All that speaks to a network is in lib/libbacktrack_network.so. With libcurl it takes several milliseconds to load,
// so bin/backtrack opens it only when asked to, and knows it by this header alone. The two come from one build.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "store/store.hpp"

namespace bt::service {

struct ServeOptions {
  std::string listen;
  std::string store;  ///< A directory, or a Redis's URL.
  std::optional<std::string> files;
  std::optional<std::string> token_file;
  std::optional<std::size_t> cache_bytes;
};

struct NetworkModule {
  static constexpr const char* file_name = "libbacktrack_network.so";
  static constexpr const char* symbol = "backtrack_network_module";

  /// Connects to nothing until the store is used.
  std::shared_ptr<store::Store> (*open_store)(const std::string& url);
  /// Returns after SIGTERM or SIGINT. Throws std::invalid_argument for options that make no sense.
  void (*serve)(const ServeOptions& options);
};

}  // namespace bt::service
