//! Statistics read the same however they were printed, logged or copied.

use crate::*;

fn details(diagnosis: &Diagnosis) -> String {
    let details: Vec<_> =
        diagnosis.understood.iter().map(|reading| reading.detail.as_str()).collect();
    details.join("; ")
}

#[test]
fn go_statistics_read_the_same_in_every_form() {
    let forms = [
        "{MaxOpenConnections:40 OpenConnections:37 InUse:31 Idle:6 WaitCount:812 WaitDuration:1m4.2s}",
        "{MaxOpenConnections:40 OpenConnections:37\nInUse:31 Idle:6 Wait\nCount:812 WaitDuration:\n1m4.2s}",
        r#"{"MaxOpenConnections":40,"OpenConnections":37,"InUse":31,"Idle":6,"WaitCount":812,"WaitDuration":64200000000}"#,
        r#"{"log":"{\"max_open\":40,\"open\":37,\"in_use\":31,\"idle\":6,\"wait_count\":812,\"wait_duration\":\"1m4.2s\"}\n","stream":"stdout"}"#,
        "level=info db.max_open_conns=40 db.open_conns=37 db.in_use=31 db.idle=6 db.wait_count=812 db.wait_duration_ms=64200",
        "\x1b[32mINF\x1b[0m \x1b[36mmaxOpen=\x1b[0m40 open=37 inUse=31 idle=6 waitCount=812 waitDuration=64.2s",
        "Max open connections: 40, Open connections: 37, In use: 31, Idle: 6, Wait count: 812, Wait duration: 64.2 s",
        "(sql.DBStats) {\r\n MaxOpenConnections: (int) 40,\r\n OpenConnections: (int) 37,\r\n InUse: (int) 31,\r\n Idle: (int) 6,\r\n WaitCount: (int64) 812,\r\n WaitDuration: (time.Duration) 1m4.2s\r\n}",
        "MaxOpenConnections,OpenConnections,InUse,Idle,WaitCount,WaitDuration\n40,37,31,6,812,1m4.2s",
        "time,MaxOpenConnections,OpenConnections,InUse,Idle,WaitCount,Wait duration (s)\n03:00:00,40,37,31,6,812,64.2\nTotal,80,74,62,12,900,70",
        "Max open;Open;In use;Idle;Wait count;Wait duration ms\n40;37;31;6;812;64 200",
        "Max open;Open;In use;Idle;Wait count;Wait duration ms\n40;37;31;6;812;64.200,0",
        "# TYPE go_sql_idle_connections gauge\ngo_sql_idle_connections{db_name=\"a\"} 6\ngo_sql_in_use_connections{db_name=\"a\"} 31\n\
         go_sql_max_open_connections{db_name=\"a\"} 40\ngo_sql_open_connections{db_name=\"a\"} 37\ngrpc_open_connections 9\n\
         go_sql_wait_count_total{db_name=\"a\"} 8.12e+02\ngo_sql_wait_duration_seconds_total{db_name=\"a\"} 64.2",
    ];
    let expected = "pool size 40, open 37, in use 31, idle 6, waits 812, time waited 64.2 s";
    assert_all(forms.map(|form| (form, expected)), details);
}

#[test]
fn a_terminal_may_wrap_a_line_anywhere() {
    let line = go(0, 17, 3, 812_345, "11m14.25ms", 51_200);
    let line = line.trim_end().as_bytes();
    let wrapped: Vec<_> = (40..line.len())
        .map(|width| {
            String::from_utf8(line.chunks(width).collect::<Vec<_>>().join(&b'\n')).unwrap()
        })
        .collect();
    let expected = details(&read(std::str::from_utf8(line).unwrap()));
    assert_all(wrapped.iter().map(|paste| (paste.as_str(), expected.as_str())), details);
}

#[test]
fn every_pools_statistics_are_read() {
    assert_all(
        [
            (
                "stats: {40 37 31 6 812 4s 5120 96}",
                "pool size 40, open 37, in use 31, idle 6, waits 812, time waited 4 s, closed over max idle 5,120, closed for age 96",
            ),
            (
                "map[acquireCount:9100 acquireDuration:2.31s acquiredConns:12 idleConns:0 maxConns:12 newConnsCount:52 totalConns:12]",
                "pool size 12, open 12, in use 12, idle 0, borrows 9,100, time waited 2.31 s, connects 52",
            ),
            (
                "AppPool - After cleanup  stats (total=18, active=2, idle=16, waiting=0)",
                "open 18, in use 2, idle 16, waiting 0",
            ),
            (
                "After cleanup pool stats HikariPool-0 (total=18, inUse=2, avail=16, waiting=0)",
                "open 18, in use 2, idle 16, waiting 0",
            ),
            (
                "HikariPool-1 - Pool stats (total=8/20, idle=6/4, active=2, waiting=0)",
                "pool size 20, minimum 4, open 8, in use 2, idle 6, waiting 0",
            ),
            (
                "hikaricp_active_connections{pool=\"a\",} 11.0\nhikaricp_pending_threads{pool=\"a\",} 3.0",
                "in use 11, waiting 3",
            ),
            (
                "hikaricp_connections{pool=\"a\",} 6.0\nhikaricp_connections_min{pool=\"a\",} 4.0",
                "minimum 4, open 6",
            ),
            (
                "Pool size: 8  Connections in pool: 2 Current Overflow: -5 Current Checked out connections: 1",
                "max idle 8, open 3, in use 1, idle 2, overflow -5",
            ),
            (
                "{size: 12, connections: 9, busy: 8, dead: 0, idle: 1, waiting: 0, checkout_timeout: 5.0}",
                "pool size 12, acquire timeout 5 s, open 9, in use 8, idle 1, held by dead threads 0, waiting 0",
            ),
            (
                "{'pool_min': 4, 'pool_max': 9, 'pool_size': 6, 'pool_available': 2, 'requests_waiting': 0}",
                "pool size 9, minimum 4, open 6, in use 4, idle 2, waiting 0",
            ),
            (
                "prisma_pool_connections_busy 7\nprisma_pool_connections_idle 2\nprisma_client_queries_wait 5",
                "open 9, in use 7, idle 2, waiting 5",
            ),
            (
                "{ totalCount: 10, idleCount: 3, waitingCount: 0 }",
                "open 10, in use 7, idle 3, waiting 0",
            ),
            (
                "db_client_connection_count{pool_name=\"Host=h;Maximum Pool Size=9\",state=\"used\"} 7\ndb_client_connection_count{pool_name=\"Host=h;Maximum Pool Size=9\",state=\"idle\"} 2",
                "open 9, in use 7, idle 2",
            ),
            (
                "db_pool_open 9\ndb_pool_in_use 7\ndb_pool_opened_total 30",
                "open 9, in use 7, connects 30",
            ),
            (
                "-[ RECORD 1 ]--\ndatabase   | app\ncl_active  | 20\ncl_waiting | 0\nsv_active  | 4\nsv_idle    | 1\nsv_used    | 2",
                "open 7, in use 4, idle 3, clients 20, waiting 0",
            ),
            (
                "database,total_xact_count,avg_xact_count,avg_xact_time\npgbouncer,1,0,0\napp,\"9,000\",420,4100",
                "transactions a second 420, mean transaction 4.1 ms, returns 9,000",
            ),
            (
                "| Id | User | Command | Time | State |\n| 5 | a | Sleep | 300 | |\n| 6 | a | Query | 2 | init |",
                "1 active (for up to 2 s), 1 idle (for up to 5 min), 0 idle in a transaction",
            ),
        ],
        details,
    );
}

#[test]
fn each_reading_names_its_line_amid_noise() {
    let paste = format!(
        "GET /cart 200 size=512\n\n{}retrying\r\nError 1040: Too many connections\n",
        go(0, 3, 2, 0, "0s", 0)
    );
    assert_eq!(
        read(&paste).understood.iter().map(|reading| reading.line).collect::<Vec<_>>(),
        [3, 5]
    );
}

#[test]
fn a_sample_that_lacks_a_field_does_not_take_its_neighbours() {
    let paste = "\"primary\": {\n\"InUse\": 2,\n\"Idle\": 3,\n\"WaitCount\": 0\n},\n\"replica\": {\n\"MaxOpenConnections\": 9,\n\"InUse\": 4,\n\"Idle\": 1\n}";
    assert_eq!(
        details(&read(paste)),
        "open 5, in use 2, idle 3, waits 0; pool size 9, open 5, in use 4, idle 1"
    );
}

#[test]
fn utf_16_reads_as_utf_8_does() {
    let paste = go(0, 3, 2, 5, "800µs", 0);
    let bytes: Vec<_> =
        format!("\u{feff}{paste}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(diagnose(&bytes, &Inputs::default()).unwrap(), read(&paste));
}

#[test]
fn a_table_does_not_swallow_the_log_below_it() {
    let table =
        "NAME  READY  UP-TO-DATE  AVAILABLE  AGE\napi   3/3    3           3          41d\n";
    let diagnosis =
        read(&(table.to_owned() + &go(0, 9, 2, 0, "0s", 0) + &go(1, 9, 2, 0, "0s", 9000)));
    assert_eq!((faults(&diagnosis), scenario(&diagnosis).replicas), (vec!["idle-churn"], 3));
}

#[test]
fn states_are_counted_in_a_table_that_has_no_bars() {
    let tables = [
        "state count\nactive 3\nidle in transaction 24\nidle 5",
        "state,count,longest\nDaemon,1,9\nNULL,4,NULL\nactive,3,\nidle in transaction,24,\nidle,5,",
        "count state\n3 active\n24 idle in transaction\n5 idle",
    ];
    assert_all(tables.map(|table| (table, "3 active, 5 idle, 24 idle in a transaction")), details);
}
