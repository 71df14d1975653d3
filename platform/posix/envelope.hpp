#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "platform/posix/fd.hpp"

namespace sbx {

/// A longer packet is cut to this size.
constexpr std::size_t longest_packet = 8192;

/// What `sendmsg` and `recvmsg` take: bytes, and room for one descriptor.
class Envelope {
 public:
  Envelope(const char* bytes, std::size_t size) : data_{const_cast<char*>(bytes), size} {
    header_.msg_iov = &data_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = sizeof control_;
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;
  ~Envelope() = default;

  /// With a negative descriptor, only the bytes are sent.
  const msghdr* for_sending(int fd) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    if (fd >= 0) return &header_;
    header_.msg_control = nullptr;
    header_.msg_controllen = 0;
    return &header_;
  }

  msghdr* for_receiving() { return &header_; }

  /// The one that was received, if any.
  Fd take_descriptor() {
    int fd = -1;
    if (cmsghdr* rights = CMSG_FIRSTHDR(&header_); rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    return Fd(fd);
  }

 private:
  iovec data_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{};
};

}  // namespace sbx
