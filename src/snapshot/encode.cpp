#include "snapshot/file.hpp"
#include "snapshot/writer.hpp"

namespace bt::snapshot {

std::string encode(const Snapshot& snapshot) {
  std::string bytes;
  Writer writer(bytes);
  describe_sections(snapshot, [&](std::uint32_t number, const auto& member) { writer.add(Section{number}, member); });
  writer.finish();
  return bytes;
}

}  // namespace bt::snapshot
