// POST /symbolicate: the request and the answer of Sentry's Symbolicator.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "store/batch.hpp"

namespace bt::service::sentry {

/// Fields that are only handed back, by name.
using Echo = std::vector<std::pair<const char*, std::variant<std::string, std::uint64_t, bool>>>;

struct Image {
  symbols::Format format = symbols::Format::elf;
  std::string build_id;       ///< Empty if it has none, or is of a type that is not read.
  bool id_is_prefix = false;  ///< An ELF's `debug_id` holds only 16 bytes of its build id.
  std::uint64_t address = 0;
  std::uint64_t size = 0;  ///< 0 if it is not known.
  std::optional<std::string> code_file;
  Echo echo;
};

struct Frame {
  std::uint64_t address = 0;
  std::optional<std::size_t> relative_to;  ///< The image, if `addr_mode` is `rel:N`.
  std::optional<bool> adjust;
  Echo echo;
};

struct Trace {
  std::vector<Frame> frames;  ///< Innermost first.
  std::map<std::string, std::uint64_t> registers;
  Echo echo;
};

struct Request {
  std::vector<Image> images;
  std::vector<Trace> traces;
  std::optional<std::uint64_t> signal;
  bool caller_first = false;
};

/// Throws a net::Refusal that names the field.
Request parse_request(std::string_view json);

struct Answer {
  std::string json;
  std::map<std::string_view, std::uint64_t> frames_by_status;
};

/// Throws net::Unavailable if the store could not be asked, and no image was found without it.
Answer symbolicate(const Request& request, const store::LookUp& look_up);

}  // namespace bt::service::sentry
