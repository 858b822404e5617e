#include "importers/snapshot/snapshot_sql.hpp"

#include "pgwhatif/import.hpp"

namespace pgwhatif::importers {
namespace {

// A view that the server lacks is replaced by an empty query. Aurora has pg_stat_wal and the
// functions of WAL positions, but refuses to run them.
constexpr const char* kSourcesSql = R"sql(
SELECT coalesce(schema || '.pg_stat_statements(true)', nothing) AS statement_texts,
       coalesce(schema || '.pg_stat_statements(false)', nothing) AS statement_counters,
       coalesce(schema || '.pg_stat_statements_info' || CASE WHEN version <> '1.8' THEN '' END,
                '(SELECT WHERE false)') AS statement_info,
       quote_nullable(version) AS statement_version,
       CASE WHEN to_regclass('pg_stat_io') IS NULL THEN '(SELECT NULL::text AS object)'
            ELSE 'pg_stat_io' END AS io_rows,
       coalesce(to_regclass('pg_stat_checkpointer')::text, 'pg_stat_bgwriter') AS checkpointer_row,
       CASE WHEN aurora OR to_regclass('pg_stat_wal') IS NULL THEN '(SELECT WHERE false)'
            ELSE 'pg_stat_wal' END AS wal_row,
       CASE WHEN aurora THEN 'NULL::pg_lsn'
            ELSE 'CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
                       ELSE pg_current_wal_lsn() END' END AS wal_lsn,
       aurora::text AS is_aurora
FROM (SELECT EXISTS (SELECT FROM pg_proc WHERE proname = 'aurora_version') AS aurora,
             '(SELECT 0 userid, 0 dbid, 0 queryid, NULL::text query WHERE false)' AS nothing) server
LEFT JOIN (SELECT extnamespace::regnamespace::text AS schema, extversion AS version
           FROM pg_extension
           WHERE extname = 'pg_stat_statements' AND extversion !~ '^1\.[0-7]$'
             AND has_schema_privilege(extnamespace, 'USAGE')
             AND current_setting('pg_stat_statements.max', true) IS NOT NULL) extension ON true)sql";

constexpr const char* kTotalsSql = R"sql(
SELECT jsonb_build_object(
  'time', extract(epoch FROM now()),
  'started', extract(epoch FROM pg_postmaster_start_time()),
  'standby', pg_is_in_recovery(),
  'connections', coalesce(sum(clients), 0),
  'connections_by_role', jsonb_object_agg(usesysid, clients),
  'database', (SELECT to_jsonb(d) - 'datname' FROM pg_stat_database d
               WHERE datname = current_database()),
  'all_databases', (SELECT jsonb_build_object('blks_hit', sum(blks_hit), 'blks_read', sum(blks_read))
                    FROM pg_stat_database WHERE datid <> 0),
  'wal', (SELECT to_jsonb(w) FROM :wal_row w),
  'wal_position', :wal_lsn - '0/0'::pg_lsn,
  'io', (SELECT jsonb_agg(i) FROM :io_rows i WHERE object IS NOT NULL),
  'checkpointer', (SELECT to_jsonb(c) FROM :checkpointer_row c),
  'bgwriter', (SELECT to_jsonb(b) FROM pg_stat_bgwriter b))
FROM (SELECT usesysid, count(*) AS clients FROM pg_stat_activity
      WHERE backend_type = 'client backend' AND datname = current_database()
        AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
      GROUP BY usesysid) roles)sql";

constexpr const char* kRelationsSql = R"sql(
WITH files AS MATERIALIZED (
  -- Asking for the size of a locked relation would wait, so its last known size stands in.
  SELECT oid, jsonb_build_object(
    'bytes', CASE WHEN oid IN (SELECT relation FROM pg_locks
                               WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL)
                  THEN relpages * current_setting('block_size')::bigint
                  ELSE pg_relation_size(oid) END,
    'reltuples', reltuples, 'filenode', pg_relation_filenode(oid),
    'options', (SELECT jsonb_object_agg(option_name, option_value)
                FROM pg_options_to_table(reloptions))) AS file
  FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'm', 'i', 't') AND relpersistence <> 't'
), columns AS MATERIALIZED (
  SELECT a.attrelid, a.attnum, a.attname, t.typname,
         coalesce(s.avg_width * (1 - s.null_frac), nullif(greatest(a.attlen, 0), 0)) AS width,
         s.correlation, s.n_distinct, s.null_frac, s.most_common_freqs[1] AS top_frequency
  FROM pg_stat_user_tables r
  JOIN pg_attribute a ON a.attrelid = r.relid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname, s.inherited)
                        = (r.schemaname, r.relname, a.attname, false)
), index_columns AS (
  SELECT indexrelid, jsonb_agg(jsonb_build_object(
    'name', attname, 'type', typname, 'width', width, 'correlation', correlation,
    'n_distinct', n_distinct, 'null_frac', null_frac, 'top_frequency', top_frequency)
    ORDER BY place) AS list
  FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY k(attnum, place)
  LEFT JOIN columns c ON (c.attrelid, c.attnum) = (indrelid, k.attnum)
  GROUP BY indexrelid
), indexes AS (
  SELECT i.indrelid, jsonb_agg(to_jsonb(s) || files.file || jsonb_build_object(
    'method', m.amname, 'primary', i.indisprimary, 'unique', i.indisunique, 'valid', i.indisvalid,
    'partial', i.indpred IS NOT NULL,
    'idx_blks_hit', pg_stat_get_blocks_hit(i.indexrelid),
    'idx_blks_read', pg_stat_get_blocks_fetched(i.indexrelid) - pg_stat_get_blocks_hit(i.indexrelid),
    'key_columns', i.indnkeyatts, 'columns', index_columns.list,
    'other_columns', ARRAY(
      SELECT DISTINCT attname FROM pg_depend
      JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
      WHERE (classid, objid, refobjid) = ('pg_class'::regclass, i.indexrelid, i.indrelid)
        AND attnum <> ALL (i.indkey)))
    ORDER BY i.indisprimary DESC, i.indexrelid) AS list
  FROM pg_index i
  JOIN pg_stat_user_indexes s USING (indexrelid)
  JOIN index_columns USING (indexrelid)
  JOIN files ON files.oid = i.indexrelid
  JOIN pg_class x ON x.oid = i.indexrelid
  JOIN pg_am m ON m.oid = x.relam
  GROUP BY i.indrelid
), foreign_keys AS (
  -- A key into a partitioned table is repeated for each of its partitions, which adds nothing.
  SELECT conrelid, jsonb_agg(jsonb_build_object(
    'references', confrelid, 'index', conindid, 'on_delete', confdeltype,
    'columns', ARRAY(SELECT attname FROM pg_attribute
                     WHERE attrelid = conrelid AND attnum = ANY (conkey)
                     ORDER BY array_position(conkey, attnum))) ORDER BY oid) AS list
  FROM pg_constraint k
  WHERE contype = 'f' AND NOT EXISTS (SELECT FROM pg_constraint p
                                      WHERE (p.oid, p.conrelid) = (k.conparentid, k.conrelid))
  GROUP BY conrelid
), toasts AS (
  SELECT heap.oid, heap.file || jsonb_build_object(
    'relid', heap.oid, 'n_tup_ins', pg_stat_get_tuples_inserted(heap.oid),
    'n_tup_del', pg_stat_get_tuples_deleted(heap.oid), 'indexrelid', indexrelid,
    'idx_scan', pg_stat_get_numscans(indexrelid),
    'idx_tup_fetch', pg_stat_get_tuples_fetched(indexrelid),
    'index_bytes', chunks.file -> 'bytes', 'index_filenode', chunks.file -> 'filenode') AS item
  FROM files heap
  JOIN pg_class c ON c.oid = heap.oid AND c.relkind = 't'
  JOIN pg_index ON indrelid = heap.oid AND indisvalid
  JOIN files chunks ON chunks.oid = indexrelid
), tables AS (
  SELECT to_jsonb(s) || to_jsonb(io) || files.file || jsonb_build_object(
    'relpages', c.relpages, 'relallvisible', c.relallvisible, 'unlogged', c.relpersistence = 'u',
    'xid_age', CASE WHEN c.relkind <> 'p' THEN age(c.relfrozenxid) END,
    'relallfrozen', to_jsonb(c) -> 'relallfrozen',
    'parent', (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND inhseqno = 1),
    'known_width', w.known, 'unknown_columns', w.unknown, 'indexes', indexes.list,
    'foreign_keys', foreign_keys.list, 'toast', toasts.item) AS item
  FROM pg_stat_user_tables s
  JOIN pg_statio_user_tables io USING (relid)
  JOIN pg_class c ON c.oid = s.relid
  JOIN files ON files.oid = c.oid
  LEFT JOIN (SELECT attrelid, sum(width) AS known, count(*) - count(width) AS unknown
             FROM columns GROUP BY attrelid) w ON w.attrelid = c.oid
  LEFT JOIN indexes ON indexes.indrelid = c.oid
  LEFT JOIN foreign_keys ON foreign_keys.conrelid = c.oid
  LEFT JOIN toasts ON toasts.oid = c.reltoastrelid
), partitioned AS (
  SELECT jsonb_build_object(
    'relid', c.oid, 'schemaname', nspname, 'relname', relname, 'strategy', partstrat,
    'parent', (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid),
    'columns', ARRAY(SELECT attname FROM unnest(partattrs) WITH ORDINALITY k(number, place)
                     LEFT JOIN pg_attribute ON (attrelid, attnum) = (c.oid, number)
                     ORDER BY place)) AS item
  FROM pg_partitioned_table
  JOIN pg_class c ON c.oid = partrelid
  JOIN pg_namespace n ON n.oid = relnamespace
))sql";

/// `source` is the function that gives the rows, with or without their texts.
std::string counted_statements_sql(const std::string& source) {
  return R"sql(, counted AS MATERIALIZED (
  SELECT query, coalesce((fields ->> 'toplevel')::boolean, true) AS toplevel,
         jsonb_build_object('id', userid || ':' || queryid) || (
           SELECT jsonb_object_agg(replace(name, 'shared_blk_', 'blk_'), fields -> name)
           FROM unnest('{calls, rows, plans, total_plan_time, total_exec_time, stddev_exec_time,
             max_exec_time, shared_blks_hit, shared_blks_read, shared_blks_dirtied,
             shared_blks_written, temp_blks_read, temp_blks_written, blk_read_time, blk_write_time,
             shared_blk_read_time, shared_blk_write_time, wal_records, wal_fpi, wal_bytes,
             stats_since}'::text[]) name
           WHERE fields ? name) AS item
  FROM )sql" +
         source + R"sql( s, to_jsonb(s) fields
  WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND queryid IS NOT NULL
))sql";
}

// psql has no parser, so the server finds the shapes with regular expressions.
constexpr const char* kShapesSql = R"sql(, names AS MATERIALIZED (
  SELECT (SELECT jsonb_object_agg(lower(relname), 0)
          FROM (SELECT relname FROM pg_stat_user_tables
                UNION ALL SELECT relname FROM pg_class WHERE relkind = 'p') t) AS table_names,
         (SELECT jsonb_object_agg(lower(attname), 0) FROM columns
          JOIN pg_index ON indrelid = attrelid AND attnum = ANY (indkey)) AS indexed_names
), texts AS MATERIALIZED (
  SELECT toplevel, item,
         regexp_replace(lower(query), '/\*([^*]|\*+[^*/])*\*+/|--[^\n]*|"', '', 'g') AS q
  FROM counted
  WHERE query NOT LIKE '%pg\_stat\_%' AND strpos(query, :'own_mark') = 0
), statements AS (
  -- Of a statement's text, only its kind and the names that the catalog has leave the server.
  SELECT toplevel, item || jsonb_build_object(
    'kind', CASE WHEN q ~ '^\s*(begin|start)\M' THEN 'begin'
                 WHEN q ~ '^\s*(commit|end|rollback|abort)\s*;?\s*$' THEN 'commit'
                 WHEN q !~ '^\s*(select|with|insert|update|delete|merge|copy)\M' THEN 'other'
                 WHEN q ~ '\mdo\s+update\M|\mmerge\s+into\M' THEN 'upsert'
                 WHEN q ~ '\minsert\s+into\M|^\s*copy\M.*\mfrom\s+stdin' THEN 'insert'
                 WHEN q ~ '\mupdate\M.*\mset\M' THEN 'update'
                 WHEN q ~ '\mdelete\s+from\M' THEN 'delete'
                 ELSE 'select' END,
    'rollback', q ~ '^\s*(rollback|abort)\s*;?\s*$',
    'skip_locked', q ~ '\mskip\s+locked\M',
    'range', q ~ '\mwhere\M.*(\mbetween\M|[^<>-][<>]=?[^<>])|\morder\s+by\M.*\mlimit\M',
    'tables', ARRAY(
      SELECT parts[1]
      FROM regexp_matches(q, '\m(?:from|join|update|into|copy)\s+(?:only\s+)?(?:\w+\.)?(\w+)', 'g') parts
      WHERE table_names ? parts[1]),
    'filtered', ARRAY(
      SELECT DISTINCT word
      FROM regexp_split_to_table(substring(q, '\m(?:where|conflict|order\s+by)\M.*'), '\W+') word
      WHERE indexed_names ? word),
    'assigned', ARRAY(
      SELECT DISTINCT parts[1]
      FROM regexp_matches(regexp_replace(substring(q, '\mset\M.*'), '\mwhere\M.*', ''),
                          '(\w+)\s*=', 'g') parts
      WHERE indexed_names ? parts[1])) AS item
  FROM texts, names
))sql";

constexpr const char* kDocumentSql = R"sql(jsonb_build_object(
  'pgwhatif_snapshot', 1,
  'version', current_setting('server_version_num')::int,
  'aurora', :is_aurora,
  'synchronous_standbys', current_setting('synchronous_standby_names') <> '',
  'databases', (SELECT jsonb_agg(to_jsonb(d) - 'datname') FROM pg_stat_database d WHERE datid <> 0),
  'settings', (SELECT jsonb_object_agg(name, jsonb_build_object(
                 'setting', reset_val, 'unit', unit, 'source', source))
               FROM pg_settings WHERE vartype <> 'string' AND source <> 'session'),
  'role_settings', (
    SELECT jsonb_agg(r) FROM (
      SELECT setrole AS role, setdatabase <> 0 AS this_database,
             jsonb_object_agg(name, option_value) AS settings
      FROM pg_db_role_setting CROSS JOIN pg_options_to_table(setconfig)
      JOIN pg_settings ON name = option_name AND vartype <> 'string'
      WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      GROUP BY setrole, setdatabase) r),
  'tables', (SELECT jsonb_agg(item) FROM tables),
  'partitioned', (SELECT jsonb_agg(item) FROM partitioned),
  'statements_version', :statement_version,
  'statements_info', (SELECT to_jsonb(i) FROM :statement_info i),
  'statements', (SELECT jsonb_agg(item) FROM statements WHERE toplevel),
  'nested_statements', (SELECT jsonb_agg(item) FROM statements WHERE NOT toplevel)))sql";

std::string snapshot_query(const std::string& statements) {
  return kRelationsSql + statements + "\nSELECT (" + kTotalsSql + "\n) || " + kDocumentSql;
}

}  // namespace

std::string sources_query() { return kSourcesSql; }

std::string totals_query() { return kTotalsSql; }

std::string shapeless_snapshot_query() {
  return snapshot_query(counted_statements_sql(":statement_counters") +
                        ", statements AS (TABLE counted)");
}

}  // namespace pgwhatif::importers

std::string pgwhatif::snapshot_sql() {
  using namespace importers;
  const std::string opening =
      R"sql(-- Prints the statistics of a PostgreSQL 13 to 18 server as one JSON document, for pgwhatif import.
-- It only reads, and a member of pg_monitor may run it. The document holds numbers, the names of
-- tables, indexes and columns, and the settings that are not free text. It holds no query text.
--   psql -Xq -d DATABASE -f snapshot.sql > before.json
\set QUIET on
\set ON_ERROR_STOP on
\timing off
\pset format unaligned
\pset expanded off
\pset tuples_only on
BEGIN READ ONLY;
SET LOCAL lock_timeout = '5s';
SET LOCAL search_path = pg_catalog;
SET LOCAL jit = off;
)sql";
  return opening + "\\set own_mark '" + kOwnStatementMark + "'\n" + sources_query() + " \\gset\n" +
         snapshot_query(counted_statements_sql(":statement_texts") + kShapesSql) + ";\nROLLBACK;\n";
}
