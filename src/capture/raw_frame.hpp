// The text of a frame that is to be resolved elsewhere. It is the sanitizers' form without the runtime address.
#pragma once

#include <cstdint>
#include <string_view>

#include "os/cpu.hpp"
#include "os/range.hpp"
#include "os/text.hpp"

namespace bt::capture {

struct RawFrame {
  os::Address return_address = 0;
  std::string_view module;  ///< Its path. Empty if the address lies in none.
  std::string_view build_id;
  os::Address bias = 0;
};

/// Appends the line `#3 (/path/to/module+0x11a8) (BuildId: 3f2a…)`, whose offset lies inside the call.
inline void append_raw_frame(os::Text& text, std::uint64_t number, const RawFrame& frame) {
  const os::Address call = os::align_down(frame.return_address - 1, os::cpu::instruction_alignment);
  const os::Digits offset(frame.return_address == 0 ? 0 : call - frame.bias, 16);
  text.append({"#", os::Digits(number)});
  if (frame.module.empty()) {
    text.append({" 0x", offset, "\n"});
    return;
  }
  text.append({" ("});
  for (const char& letter : frame.module) {
    const bool is_control = static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
    text.append({is_control ? "?" : std::string_view(&letter, 1)});
  }
  text.append({"+0x", offset, ")"});
  if (!frame.build_id.empty()) text.append({" (BuildId: ", frame.build_id, ")"});
  text.append({"\n"});
}

}  // namespace bt::capture
