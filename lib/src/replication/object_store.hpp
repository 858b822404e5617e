// S3, as WAL-G uses it: streams that each have a latency and a rate, behind one network interface.
#pragma once

#include <cstdint>

#include "core/log_normal.hpp"
#include "pgwhatif/options/replication.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

class ObjectStore {
 public:
  /// `options` must outlive the store.
  ObjectStore(const ArchiveOptions& options, Random random);

  [[nodiscard]] const ArchiveOptions& options() const { return options_; }

  // All sizes are before compression.
  void charge_compression(Backend& backend, std::int64_t bytes) const;
  /// How long one request takes with the network to itself.
  Duration request_time(std::int64_t bytes);
  /// The same for an upload that starts at `now`, behind the others.
  Duration upload_time(Time now, std::int64_t bytes);

 private:
  [[nodiscard]] double compressed(std::int64_t bytes) const {
    return static_cast<double>(bytes) / options_.compression_ratio;
  }

  const ArchiveOptions& options_;
  LogNormal latency_;
  Random random_;
  Time network_free_{};
};

}  // namespace pgwhatif::sim
