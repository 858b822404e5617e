// The schema. A new parameter is a member of an options struct and one entry in a file here.
// Values are set in the order of their entries, so a Reference comes before what it fills in.
#pragma once

#include "pgwhatif/scenario.hpp"
#include "scenario/field.hpp"

namespace pgwhatif::schema {

Fields scenario_fields(Scenario& scenario);
Fields host_fields(HostOptions& host);
Fields storage_fields(StorageOptions& storage);
Fields device_fields(DeviceOptions& device);
Fields rate_limit_fields(RateLimits& limits);
Fields postgres_fields(PostgresOptions& postgres);
Fields dataset_fields(DatasetOptions& dataset);
Fields workload_fields(WorkloadOptions& workload);
Fields key_fields(KeyOptions& keys);
Field transactions_field(std::vector<TransactionOptions>& transactions);
Fields start_fields(StartOptions& start);
Fields vacuum_fields(VacuumOptions& vacuum);
Fields create_index_fields(CreateIndexOptions& index);
Fields backfill_fields(BackfillOptions& backfill);
Fields rewrite_fields(RewriteOptions& rewrite);
Fields decode_fields(DecodeOptions& decode);
Fields replication_fields(ReplicationOptions& replication);

/// For callers that store nothing.
inline Fields fields_to_read(const Scenario& scenario) {
  return scenario_fields(const_cast<Scenario&>(scenario));
}

inline constexpr double kib = 1024;
inline constexpr double mib = 1024 * kib;
inline constexpr double gib = 1024 * mib;
inline constexpr double tib = 1024 * gib;

inline constexpr Range any_size{0, 1024 * tib};
inline constexpr Range any_iops{0, 1e9};
inline constexpr Range any_throughput{0, tib};
inline constexpr Range any_count{0, 1e13};
inline constexpr Range any_xid_age{0, 2.147e9};
inline constexpr Range any_clients{1, 100'000};

}  // namespace pgwhatif::schema
