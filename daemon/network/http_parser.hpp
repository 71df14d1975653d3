#pragma once

#include <boost/beast/http/parser.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sbx {

namespace http = boost::beast::http;

constexpr std::size_t max_header_bytes = 65536;

struct PassingBody {
  /// Where the body's bytes go, if anywhere.
  using value_type = std::string*;  // NOLINT(readability-identifier-naming): Beast's name
  struct reader {                   // NOLINT(readability-identifier-naming): Beast's name
    template <typename Header>
    reader(Header&, value_type& body) : sink(body) {}
    value_type& sink;
    static void init(const boost::optional<std::uint64_t>&, boost::system::error_code&) {}
    std::size_t put(const boost::asio::const_buffer& bytes, boost::system::error_code&) const {
      if (sink != nullptr) sink->append(static_cast<const char*>(bytes.data()), bytes.size());
      return bytes.size();
    }
    static void finish(boost::system::error_code&) {}
  };
};

/// Reads one message's header and finds where its body ends, however they are cut into packets. No I/O.
template <bool IsRequest>
class HttpParser : public http::parser<IsRequest, PassingBody> {
 public:
  using Failure = boost::system::error_code;

  HttpParser() {
    this->get().body() = nullptr;
    this->header_limit(max_header_bytes);
    this->body_limit(UINT64_MAX - 1);
    // Beast takes a quoted LF in a chunk's extension. A lax far end would end the line there, find another
    // end of the body, and take the rest for a request that was never judged.
    static auto check_extensions = [](std::uint64_t, std::string_view text, Failure& failure) {
      if (text.find('\n') != std::string_view::npos) failure = http::error::bad_chunk_extension;
    };
    this->on_chunk_header(check_extensions);
  }

  /// Takes what it can of the header out of the bytes. Gives `need_more` until it has all of it.
  Failure take_header(std::string& unread) {
    Failure failure = http::error::need_more;
    const std::size_t used = unread.empty() ? 0 : this->put(boost::asio::buffer(unread), failure);
    unread.erase(0, used);
    // Beast's own limit leaves out what it has taken already.
    header_bytes_ += used;
    if (header_bytes_ > max_header_bytes) return http::error::header_limit;
    if (failure != http::error::need_more && (failure || this->is_header_done())) return failure;
    return unread.size() > max_header_bytes ? http::error::header_limit : http::error::need_more;
  }

  /// How many of the bytes are known to continue a chunked body; nothing if it is malformed.
  std::optional<std::size_t> measure_chunks(std::string_view unread) {
    // Beast 1.81 fails an assertion if it is given only a part of the empty body, "0\r\n\r\n".
    if (unread.empty() || (!has_chunks_ && unread.starts_with('0') && unread.size() < 5)) return 0;
    has_chunks_ = true;
    this->eager(true);
    Failure failure;
    std::size_t used = 0;
    try {
      used = this->put(boost::asio::buffer(unread), failure);
    } catch (const std::length_error&) {
      // A field of the trailer is too large for Beast.
      return std::nullopt;
    }
    if ((failure && failure != http::error::need_more) || unread.size() - used > 2 * max_header_bytes)
      return std::nullopt;
    return used;
  }

 private:
  std::size_t header_bytes_ = 0;
  bool has_chunks_ = false;
};

}  // namespace sbx
