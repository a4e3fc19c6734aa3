// The input is a whole image, with its .eh_frame_hdr at the start. The first four bytes choose the instruction.
#include <array>

#include "capture/byte_reader.hpp"
#include "capture/cursor.hpp"
#include "capture/rule.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace bt;
  capture::ByteReader reader({data, size});
  const std::uint64_t distance = reader.widened<std::int32_t>();
  const capture::Bytes bytes = reader.rest();
  const std::array<Elf64_Phdr, 2> headers{{{.p_type = PT_LOAD, .p_flags = PF_R, .p_memsz = bytes.size()},
                                           {.p_type = PT_GNU_EH_FRAME, .p_memsz = bytes.size()}}};
  const capture::Image image{.bias = os::address_of(bytes.data()), .headers = headers};

  if (const std::optional<capture::Row> row = capture::find_row(image, image.bias + distance)) {
    capture::Rule::reduce(*row);
    const os::cpu::Registers here = os::cpu::Registers::here();
    capture::Cursor(here, capture::StackMemory(here.sp())).step_by(image, *row);
  }
  return 0;
}
