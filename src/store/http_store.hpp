#pragma once

#include "net/http_client.hpp"
#include "store/batch.hpp"

namespace bt::store {

/// What `backtrack symbols serve` keeps. All but `look_up` throw if the service fails or refuses.
class HttpStore final : public RemoteStore {
 public:
  /// If the URL has no token, the environment's is used.
  explicit HttpStore(std::string_view url);

  /// One request, unless there is more than the service takes in one.
  std::vector<Reply> look_up(std::span<const symbols::Query> queries) override;
  /// Uploads the debug file. If that needs others, such as .dwo files, it then uploads an index made from them all.
  Added add(const symbols::Module& module, const symbols::Places& places) override;
  std::vector<Entry> list() override;
  bool remove(const std::string& build_id) override;

 private:
  std::vector<Reply> ask(std::span<const symbols::Query> queries);
  Added upload(std::string_view bytes, const symbols::Build& build);
  std::string body_of(net::HttpAnswer answer) const;
  template <class Decode>
  auto decoded(net::HttpAnswer answer, Decode decode) const;

  net::HttpClient client_;
};

}  // namespace bt::store
