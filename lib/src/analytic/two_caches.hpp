// Shared buffers above the page cache: how many reads reach the device.
#pragma once

#include <span>

namespace pgwhatif::analytic {

/// Pages that are equally popular. Rates are for a second.
struct PageClass {
  double pages = 1;
  double uses = 0;  ///< Of all of them together.
  double pins = 1;  ///< On each use.
  /// Read by long scans, which leave shared buffers alone and fetch many pages at once.
  bool scanned = false;
};

struct Caches {
  double buffers = 0;  ///< In pages, as are the rest.
  double page_cache = 0;
  double streamed = 0;       ///< In a second: WAL and other pages that are written and never read.
  double most_streamed = 0;  ///< Their files are reused after that.
};

struct DeviceReads {
  double per_second = 0;
  /// The bounds for any popularity that looks the same for as long as it was watched.
  double low = 0;
  double high = 0;
  double lifetime_s = 0;  ///< Of an unused page in the page cache.
};

DeviceReads device_reads(std::span<const PageClass> classes, const Caches& caches,
                         double watched_s);

}  // namespace pgwhatif::analytic
