#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

constexpr Range any_ratio{1, 1000};
constexpr Range any_speed{1000, tib};

Fields standby_fields(StandbyOptions& standby) {
  return {
      {"name", &standby.name, "As `postgres.synchronous_standby_names` spells it."},
      {"round_trip", &standby.round_trip, "Between it and the primary.", {0, 60}},
      {"round_trip_sigma",
       &standby.round_trip_sigma,
       "Log-normal sigma, where no percentiles are given.",
       {0, 3}},
      {"bandwidth", &standby.bandwidth, "Of its link. Zero: no limit.", any_throughput},
      {"same_zone", &standby.same_zone, "It is lost with the primary's zone."},
      {"shares_cores", &standby.shares_cores,
       "It runs on the primary's cores, as in a test set-up."},
      {"query_duration", &standby.query_duration,
       "Of its longest queries, which `hot_standby_feedback` protects.", up_to_a_month},
      {"host", table<host_fields>(standby.host), "Its server. Without it, as the primary's."},
      {"storage", table<storage_fields>(standby.storage),
       "Its devices. Without them, as the primary's."},
  };
}

Fields archive_fields(ArchiveOptions& archive) {
  return {
      {"upload_concurrency", &archive.upload_concurrency, "Streams to the store.", {1, 256}},
      {"download_concurrency", &archive.download_concurrency, "Streams from it.", {1, 256}},
      {"request_latency", &archive.request_latency, "Of one request.", up_to_an_hour},
      {"stream_throughput", &archive.stream_throughput, "Of one stream.", any_speed},
      {"bandwidth", &archive.bandwidth, "Of all streams together. Zero: no limit.", any_throughput},
      {"compression_ratio", &archive.compression_ratio, "Of WAL and of backups.", any_ratio},
      {"compression_speed", &archive.compression_speed, "On a core of speed 1.", any_speed},
      {"backup_start", &archive.backup_start, "A base backup begins at this time.", up_to_a_month},
      {"backup_age", &archive.backup_age,
       "From the last base backup to the point that a restore must reach.", up_to_a_month},
  };
}

Fields failure_fields(FailureOptions& failure) {
  return {
      {"kind",
       choice(failure.kind, "standby_slows standby_dies primary zone region restart reboot"),
       "`primary`, `zone` and `region` lose the host, its zone, or all but the archive. `restart` "
       "is a clean one of PostgreSQL, and `reboot` also empties the page cache."},
      {"time", &failure.time, "From the start of the run.", up_to_a_month},
      {"standby", &failure.standby, "The one that slows or dies."},
      {"delay", &failure.delay, "Added to a slow standby's round trip.", up_to_an_hour},
  };
}

Fields failover_fields(FailoverOptions& failover) {
  return {
      {"manager", choice(failover.manager, "patroni repmgr"), "What notices a lost primary."},
      {"ttl", &failover.ttl, "Patroni: the life of the leader's lease.", up_to_an_hour},
      {"loop_wait", &failover.loop_wait, "Patroni: the time between renewals.", up_to_an_hour},
      {"monitor_interval", &failover.monitor_interval, "repmgr: the time between checks.",
       up_to_an_hour},
      {"reconnect_attempts",
       &failover.reconnect_attempts,
       "repmgr: tries before it fails over.",
       {0, 100}},
      {"reconnect_interval", &failover.reconnect_interval, "repmgr: the time between them.",
       up_to_an_hour},
      {"promote", &failover.promote, "A standby's name. Empty: the most advanced."},
      {"promotion", &failover.promotion, "From the end of replay until clients are back.",
       up_to_an_hour},
      {"replacement", &failover.replacement,
       "With no standby: from the failure until a new host is up.", up_to_a_month},
      {"p99_target", &failover.p99_target, "`none`: 1.5 times p99 before the failure.",
       up_to_an_hour},
  };
}

Fields capture_fields(ChangeCaptureOptions& capture) {
  return {
      {"tool", choice(capture.tool, "clickpipes peerdb walshadow"),
       "The first two read a logical slot; `walshadow` reads physical WAL."},
      {"sync_interval",
       &capture.sync_interval,
       "The longest a batch stays open. `none`: the tool's.",
       {0.01, 86'400}},
      {"batch_rows",
       &capture.batch_rows,
       "Rows that close a batch. `none`: the tool's.",
       {1, 1e10}},
      {"ingest_rows_per_second",
       &capture.ingest_rows_per_second,
       "What the tool and ClickHouse can take. `none`: the tool's published rate.",
       {1, 1e9}},
      {"batch_overhead", &capture.batch_overhead, "Further time until a batch can be queried.",
       up_to_an_hour},
      {"compression_ratio", &capture.compression_ratio, "Of rows in ClickHouse.", any_ratio},
  };
}

Fields analytics_fields(AnalyticsOptions& analytics) {
  return {
      {"table", &analytics.table, "The table that is scanned. Empty: the largest."},
      {"scans_per_minute", &analytics.scans_per_minute, "They arrive at random.", {0, 1e6}},
      {"clients", &analytics.clients, "The most that run at once.", {1, 1000}},
      {"pushed_down", &analytics.pushed_down, "The share that pg_clickhouse sends to ClickHouse.",
       share},
      {"history_moved",
       &analytics.history_moved,
       "The share of the table's rows that only ClickHouse keeps.",
       {0, 0.999}},
  };
}

}  // namespace

Fields replication_fields(ReplicationOptions& replication) {
  return {
      {"standbys", list<standby_fields>(replication.standbys), "Streaming replicas.", {0, 16}},
      {"archive", table<archive_fields>(replication.archive), "WAL-G and an object store."},
      {"failures",
       list<failure_fields>(replication.failures),
       "What goes wrong, and when.",
       {0, 100}},
      {"failover", table<failover_fields>(replication.failover),
       "How service returns once the primary is lost."},
      {"change_capture", table<capture_fields>(replication.change_capture),
       "A feed of changed rows into ClickHouse."},
      {"analytics", table<analytics_fields>(replication.analytics),
       "Scans of a whole table, beside the transactions."},
  };
}

}  // namespace pgwhatif::schema
