#include "os/glibc/streams.hpp"

#include <cstdio>

#include "os/glibc/exports.hpp"

namespace bt::os::glibc {

Vector<Stream> open_streams() {
  Vector<Stream> streams;
  const auto* first = find_definition("_IO_list_all").as<FILE* const*>();
  const auto lock = find_definition("_IO_list_lock").as<void (*)()>();
  const auto unlock = find_definition("_IO_list_unlock").as<void (*)()>();
  if (first != nullptr && lock != nullptr && unlock != nullptr) {
    constexpr int has_given_buffer = 1;  // _IO_USER_BUF
    lock();
    for (const FILE* stream = *first; stream != nullptr; stream = stream->_chain) {
      streams.push_back(
          {address_of(stream), address_of(stream->_IO_buf_base), (stream->_flags & has_given_buffer) != 0});
    }
    unlock();
  }
  return streams;
}

void flush_streams_as_exit_does() { fcloseall(); }

}  // namespace bt::os::glibc
