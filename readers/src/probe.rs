//! Read-only SQL that measures how long connections are held. `diagnose` reads its output.

use model::library::Engine;

/// Long enough that PostgreSQL's statistics, which lag by about a second, are good to a few percent.
pub const PROBE_SECONDS: u32 = 30;

/// Each sample is one line of `key=value`, so that no client's layout changes it.
/// The service is taken to be the user with the most sessions.
const POSTGRES_SAMPLE: &str = "SELECT concat_ws(' ', 'pooltune-probe postgres',
  'clock=' || extract(epoch FROM clock_timestamp()),
  'transactions=' || (xact_commit + xact_rollback),
  'held_ms=' || ((to_jsonb(d)->>'active_time')::numeric + (to_jsonb(d)->>'idle_in_transaction_time')::numeric),
  'limit=' || current_setting('max_connections'),
  'reserved=' || (SELECT sum(setting::int) FROM pg_settings WHERE name LIKE '%reserved_connections'),
  'sessions=' || (SELECT count(*) FROM pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT NULL),
  'own=' || (SELECT count(*) FROM pg_stat_activity WHERE datid = d.datid AND usesysid IS NOT NULL
    AND pid <> pg_backend_pid() GROUP BY usesysid ORDER BY 1 DESC LIMIT 1)) AS sample
FROM pg_stat_database d WHERE datname = current_database();";

const MYSQL_SAMPLE: &str = "SELECT CONCAT_WS(' ', 'pooltune-probe mysql',
  CONCAT('clock=', UNIX_TIMESTAMP(SYSDATE(3))),
  CONCAT('transactions=', SUM(COUNT_STAR)),
  CONCAT('held_ms=', SUM(SUM_TIMER_WAIT) DIV 1000000000),
  CONCAT('limit=', @@max_connections), 'reserved=0',
  CONCAT('own=', (SELECT COUNT(*) FROM information_schema.processlist WHERE id <> CONNECTION_ID()
    AND command IN ('Sleep', 'Query', 'Prepare', 'Execute') GROUP BY user ORDER BY 1 DESC LIMIT 1))) AS sample
FROM performance_schema.events_transactions_summary_global_by_event_name;";

/// Two samples, so many seconds apart.
pub fn probe(engine: Engine, seconds: u32) -> String {
    match engine {
        // Inside one transaction, the probe's own sleep is not counted as time held.
        Engine::Postgres => format!(
            "-- Run this in the service's database, while it is busy. It only reads, and takes {seconds} s.
BEGIN READ ONLY;
SET LOCAL statement_timeout = 0;
{POSTGRES_SAMPLE}
SELECT pg_sleep({seconds});
SELECT pg_stat_clear_snapshot();
{POSTGRES_SAMPLE}
COMMIT;
"
        ),
        Engine::MySql => format!(
            "-- Run this while the service is busy, as a user with PROCESS and SELECT on performance_schema. It only reads, and takes {seconds} s.
{MYSQL_SAMPLE}
DO SLEEP({seconds});
{MYSQL_SAMPLE}
SHOW GLOBAL STATUS LIKE 'Threads_connected';
"
        ),
    }
}
