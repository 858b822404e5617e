#include "pgwhatif/import.hpp"

namespace pgwhatif {

std::string snapshot_sql() {
  return R"sql(-- Prints the statistics of a PostgreSQL 15 to 18 server as one JSON document, for pgwhatif import.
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

-- A view that this server lacks is replaced by an empty query.
SELECT coalesce(max(extnamespace::regnamespace::text || '.pg_stat_statements'),
                '(SELECT 0 userid, 0 dbid, true toplevel, 0 queryid, NULL::text query, 0 calls,
                  0 AS rows, 0 shared_blks_hit, 0 shared_blks_read WHERE false)') AS statements,
       coalesce(max(extnamespace::regnamespace::text || '.pg_stat_statements_info'),
                '(SELECT WHERE false)') AS statements_info,
       CASE WHEN to_regclass('pg_stat_io') IS NULL THEN '(SELECT NULL::text AS object)'
            ELSE 'pg_stat_io' END AS io,
       coalesce(to_regclass('pg_stat_checkpointer')::text, 'pg_stat_bgwriter') AS checkpointer
FROM pg_extension
WHERE extname = 'pg_stat_statements' AND extversion !~ '^1\.[0-8]$'
  AND has_schema_privilege(extnamespace, 'USAGE')
  AND current_setting('pg_stat_statements.max', true) IS NOT NULL \gset

WITH columns AS (
  SELECT a.attrelid, a.attnum, a.attname, t.typname,
         coalesce(s.avg_width * (1 - s.null_frac), nullif(greatest(a.attlen, 0), 0)) AS width,
         s.correlation
  FROM pg_stat_user_tables r
  JOIN pg_attribute a ON a.attrelid = r.relid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname, s.inherited)
                        = (r.schemaname, r.relname, a.attname, false)
), index_columns AS (
  SELECT indexrelid, jsonb_agg(jsonb_build_object('name', attname, 'type', typname, 'width', width,
                                                  'correlation', correlation) ORDER BY place) AS list
  FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY k(attnum, place)
  LEFT JOIN columns c ON (c.attrelid, c.attnum) = (indrelid, k.attnum)
  GROUP BY indexrelid
), names AS MATERIALIZED (
  SELECT (SELECT jsonb_object_agg(lower(relname), 0) FROM pg_stat_user_tables) AS table_names,
         (SELECT jsonb_object_agg(lower(attname), 0) FROM columns
          JOIN pg_index ON indrelid = attrelid AND attnum = ANY (indkey)) AS indexed_names
), indexes AS (
  SELECT i.indrelid, jsonb_agg(to_jsonb(s) || jsonb_build_object(
    'method', m.amname, 'primary', i.indisprimary, 'unique', i.indisunique,
    'bytes', pg_relation_size(i.indexrelid),
    'idx_blks_hit', pg_stat_get_blocks_hit(i.indexrelid),
    'idx_blks_read', pg_stat_get_blocks_fetched(i.indexrelid) - pg_stat_get_blocks_hit(i.indexrelid),
    'columns', index_columns.list)
    ORDER BY i.indisprimary DESC, i.indexrelid) AS list
  FROM pg_index i
  JOIN pg_stat_user_indexes s USING (indexrelid)
  JOIN index_columns USING (indexrelid)
  JOIN pg_class x ON x.oid = i.indexrelid
  JOIN pg_am m ON m.oid = x.relam
  GROUP BY i.indrelid
), tables AS (
  SELECT to_jsonb(s) || to_jsonb(io) || jsonb_build_object(
    'bytes', pg_relation_size(c.oid), 'relpages', c.relpages, 'reltuples', c.reltuples,
    'unlogged', c.relpersistence = 'u',
    'options', (SELECT jsonb_object_agg(option_name, option_value)
                FROM pg_options_to_table(c.reloptions)),
    'known_width', w.known, 'unknown_columns', w.unknown, 'indexes', indexes.list) AS item
  FROM pg_stat_user_tables s
  JOIN pg_statio_user_tables io USING (relid)
  JOIN pg_class c ON c.oid = s.relid AND c.relkind <> 'p' AND c.relpersistence <> 't'
  LEFT JOIN (SELECT attrelid, sum(width) AS known, count(*) - count(width) AS unknown
             FROM columns GROUP BY attrelid) w ON w.attrelid = c.oid
  LEFT JOIN indexes ON indexes.indrelid = c.oid
), texts AS MATERIALIZED (
  SELECT s.*, regexp_replace(lower(query), '/\*([^*]|\*+[^*/])*\*+/|--[^\n]*|"', '', 'g') AS q
  FROM :statements s
  WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND toplevel
    AND queryid IS NOT NULL AND query NOT LIKE '%pg\_stat\_%'
), statements AS (
  -- Of a statement's text, only its kind and the names that the catalog has leave the server.
  SELECT jsonb_build_object(
    'id', userid || ':' || queryid, 'calls', calls, 'rows', rows,
    'shared_blks_hit', shared_blks_hit, 'shared_blks_read', shared_blks_read,
    'kind', CASE WHEN q ~ '^\s*(begin|start)\M' THEN 'begin'
                 WHEN q ~ '^\s*(commit|end|rollback|abort)\s*;?\s*$' THEN 'commit'
                 WHEN q !~ '^\s*(select|with|insert|update|delete|merge|copy)\M' THEN 'other'
                 WHEN q ~ '\mdo\s+update\M|\mmerge\s+into\M' THEN 'upsert'
                 WHEN q ~ '\minsert\s+into\M|^\s*copy\M.*\mfrom\s+stdin' THEN 'insert'
                 WHEN q ~ '\mupdate\M.*\mset\M' THEN 'update'
                 WHEN q ~ '\mdelete\s+from\M' THEN 'delete'
                 ELSE 'select' END,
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
)
SELECT jsonb_build_object(
  'pgwhatif_snapshot', 1,
  'time', extract(epoch FROM now()),
  'started', extract(epoch FROM pg_postmaster_start_time()),
  'version', current_setting('server_version_num')::int,
  'standby', pg_is_in_recovery(),
  'synchronous_standbys', current_setting('synchronous_standby_names') <> '',
  'settings', (SELECT jsonb_object_agg(name, jsonb_build_object(
                 'setting', reset_val, 'unit', unit, 'source', source))
               FROM pg_settings WHERE vartype <> 'string' AND source <> 'session'),
  'connections', (SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'
                  AND datname = current_database() AND pid <> pg_backend_pid()),
  'database', (SELECT to_jsonb(d) - 'datname' FROM pg_stat_database d
               WHERE datname = current_database()),
  'all_databases', (SELECT jsonb_build_object('blks_hit', sum(blks_hit), 'blks_read', sum(blks_read))
                    FROM pg_stat_database WHERE datid <> 0),
  'wal', (SELECT to_jsonb(w) FROM pg_stat_wal w),
  'io', (SELECT jsonb_agg(i) FROM :io i WHERE object IS NOT NULL),
  'checkpointer', (SELECT to_jsonb(c) FROM :checkpointer c),
  'tables', (SELECT jsonb_agg(item) FROM tables),
  'statements_info', (SELECT to_jsonb(i) FROM :statements_info i),
  'statements', (SELECT jsonb_agg(item) FROM statements));
ROLLBACK;
)sql";
}

}  // namespace pgwhatif
