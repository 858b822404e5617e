#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/page.hpp"

namespace pgwhatif::sim {

/// Why a request was made. Reads come first.
enum class IoCause : std::uint8_t {
  data_read,
  maintenance_read,
  wal_read,
  wal_write,
  wal_init,
  journal,
  checkpoint,
  bgwriter,
  backend_write,
  writeback,
};
inline constexpr std::array<std::string_view, 10> kIoCauseNames = {
    "data_read", "maintenance_read", "wal_read", "wal_write",     "wal_init",
    "journal",   "checkpoint",       "bgwriter", "backend_write", "writeback"};

constexpr bool is_write(IoCause cause) { return cause >= IoCause::wal_write; }

struct IoRequest;

class IoListener {
 public:
  virtual ~IoListener() = default;
  virtual void completed(const IoRequest& request) = 0;
};

struct IoRequest {
  PageId first = 0;
  int pages = 0;
  IoCause cause = IoCause::data_read;
  bool awaited = false;  ///< A write that a sync waits for (REQ_SYNC).
  IoListener* listener = nullptr;
};

}  // namespace pgwhatif::sim
