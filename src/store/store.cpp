#include "store/store.hpp"

#include "store/directory_store.hpp"

namespace bt::store {

std::shared_ptr<Store> open_store(const std::string& location) {
  // The rest of an address may hold a password.
  if (const std::size_t end = location.find("://"); end != std::string::npos) {
    throw symbols::Error("a store must be a directory, and not an address of the kind " + location.substr(0, end));
  }
  return std::make_shared<DirectoryStore>(location);
}

}  // namespace bt::store
