#include "scenario/postgres_settings.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "scenario/schema.hpp"

namespace pgwhatif {
namespace {

// A name that ends in "_" stands for all that start with it.

constexpr std::string_view unmodelled =
    "archive_mode autovacuum_multixact_freeze_max_age commit_timestamp_buffers "
    "debug_io_direct default_statistics_target default_transaction_isolation huge_pages_status "
    "synchronize_seqscans synchronized_standby_slots track_counts idle_in_transaction_ "
    "io_max_combine_limit io_max_concurrency lock_timeout "
    "max_parallel_workers_per_gather max_slot_wal_keep_size max_standby_ multixact_ "
    "old_snapshot_threshold recovery_min_apply_delay statement_timeout "
    "subtransaction_buffers summarize_wal track_commit_timestamp "
    "transaction_buffers transaction_timeout vacuum_defer_cleanup_age "
    "vacuum_multixact_ wal_consistency_checking wal_keep_size wal_sync_method";

// Planner settings are here because a scenario states its access paths.
constexpr std::string_view irrelevant =
    "allow_ application_name archive_ array_nulls authentication_timeout autovacuum_worker_slots "
    "backslash_quote backtrace_functions block_size bonjour bonjour_name bytea_output "
    "check_function_bodies checkpoint_warning client_ cluster_name compute_query_id config_file "
    "constraint_exclusion cpu_ createrole_self_grant cursor_tuple_fraction data_directory "
    "data_directory_mode data_sync_retry datestyle db_user_namespace debug_ default_ dynamic_ "
    "effective_cache_size enable_ escape_string_warning event_ exit_on_error "
    "extension_control_path extension_destdir external_pid_file extra_float_digits file_ "
    "force_parallel_mode from_collapse_limit geqo geqo_ gin_ gss_ hba_file "
    "hot_standby huge_page_size icu_validation_level ident_file idle_ ignore_ "
    "in_hot_standby integer_datetimes intervalstyle jit jit_ join_collapse_limit krb_ lc_ "
    "listen_addresses lo_compat_privileges local_preload_libraries log_ logging_collector "
    "max_active_replication_origins max_files_per_process max_function_args "
    "max_identifier_length max_index_keys max_locks_per_transaction "
    "max_logical_replication_workers max_notify_queue_pages max_parallel_ max_pred_ "
    "max_prepared_transactions max_replication_slots max_stack_depth "
    "max_sync_workers_per_subscription max_wal_senders max_worker_processes "
    "md5_password_warnings min_dynamic_shared_memory min_parallel_ notify_buffers "
    "num_os_semaphores oauth_ output_plugin_libraries parallel_ password_encryption "
    "plan_cache_mode port post_auth_delay pre_auth_delay primary_ promote_trigger_file "
    "quote_all_identifiers random_page_cost recovery_ recursive_worktable_factor "
    "remove_temp_files_after_crash reserved_connections restart_after_crash restore_command "
    "restrict_nonsystem_relation_kind row_security scram_iterations search_path segment_size "
    "send_abort_ seq_page_cost serializable_buffers server_ session_ shared_memory_ "
    "shared_preload_libraries ssl ssl_ standard_conforming_strings stats_ "
    "superuser_reserved_connections sync_replication_slots syslog_ tcp_ temp_ timezone "
    "timezone_abbreviations trace_ track_ "
    "transaction_ transform_null_equals unix_socket_ update_process_title wal_block_size "
    "wal_decode_buffer_size wal_receiver_ wal_retrieve_retry_interval "
    "wal_skip_threshold wal_summary_keep_time xmlbinary xmloption zero_damaged_pages";

constexpr auto history = std::to_array<SettingHistory>({
    {"data_checksums", 18, "false", true},
    {"effective_io_concurrency", 18, "1", true},
    {"maintenance_io_concurrency", 18, "10", true},
    {"io_method", 18, "sync", false},
    {"autovacuum_vacuum_max_threshold", 18, "-1", false},
    {"vacuum_max_eager_freeze_failure_rate", 18, "0", false},
    {"io_combine_limit", 17, "8kB", false},
    {"vacuum_buffer_usage_limit", 17, "256kB", true},
    {"vacuum_buffer_usage_limit", 16, "256kB", false},
});

bool is_listed(std::string_view list, std::string_view name) {
  return std::ranges::any_of(split(list, ' '), [&](std::string_view entry) {
    return entry.ends_with('_') ? name.starts_with(entry) : name == entry;
  });
}

}  // namespace

SettingClass classify_setting(std::string_view name) {
  const std::string lower = to_lower(name);
  if (std::ranges::count(schema::parameters(), "postgres." + lower, &schema::Parameter::key) > 0) {
    return SettingClass::modelled;
  }
  if (is_listed(unmodelled, lower)) return SettingClass::unmodelled;
  const bool of_an_extension = lower.find('.') != std::string::npos;
  return of_an_extension || is_listed(irrelevant, lower) ? SettingClass::irrelevant
                                                         : SettingClass::unknown;
}

std::span<const SettingHistory> setting_history() { return history; }

}  // namespace pgwhatif
