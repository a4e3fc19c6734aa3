#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "service/repository.hpp"

namespace bt::service {

/// What GET /metrics shows. Labels must be constants, so that no request can add a series. Safe across threads.
class Metrics {
 public:
  void count_request(std::string_view route, int status, std::chrono::duration<double> time);
  void count_frames(const std::map<std::string_view, std::uint64_t>& by_status);

  /// In Prometheus's text format.
  std::string text(Repository& repository);

 private:
  static constexpr auto bounds = std::to_array({0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1.0, 10.0});

  struct OfRoute {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, bounds.size()> at_most{};
    std::uint64_t count = 0;
    double seconds = 0;
  };

  std::mutex mutex_;
  std::map<std::string_view, OfRoute> routes_;
  std::map<std::string_view, std::uint64_t> frames_;
};

}  // namespace bt::service
