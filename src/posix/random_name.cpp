#include "posix/random_name.hpp"

#include <sys/random.h>

#include <array>

#include "posix/descriptor.hpp"

namespace bt::posix {

std::string unguessable_name() {
  std::array<unsigned char, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("cannot get random bytes");
  constexpr std::string_view digits = "0123456789abcdef";
  std::string name;
  for (const unsigned byte : bytes) name += {digits[byte / 16], digits[byte % 16]};
  return name;
}

}  // namespace bt::posix
