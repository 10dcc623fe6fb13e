//! Times the importers on usual and hostile inputs: `cargo bench -p readers --features read`.

use std::time::Instant;

use model::Inputs;
use readers::{File, ImportError, MAX_BYTES, traffic};

type Reader = fn(&[u8]) -> Result<(), ImportError>;
/// A name, a reader, what the input starts and ends with, and its pieces by number.
type Case = (&'static str, Reader, [&'static str; 2], fn(usize) -> String);

const PASTE: Reader =
    |bytes| readers::read(&[File { name: "", bytes }], &Inputs::default()).map(drop);
const TRAFFIC: Reader = |bytes| traffic(bytes, &Inputs::default()).map(drop);
const BARE: [&str; 2] = ["", ""];

fn time(n: usize) -> String {
    format!("2026-03-{:02} {:02}:{:02}:{:02}", 1 + n / 86_400, n / 3600 % 24, n / 60 % 60, n % 60)
}

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("Grafana CSV", TRAFFIC, ["Time,a\n", ""], |n| format!("{},1.{:02}K req/s\n", time(n), n % 97)),
    ("CSV, a row for each of 20 series", TRAFFIC, ["time,pod,value\n", ""], |n| format!("{},pod{},{}\n", time(n / 20), n % 20, 500 + n * n % 97)),
    ("Prometheus JSON", TRAFFIC, ["{\"values\":[", "[1772450000,\"1\"]]}"], |n| format!("[{},\"{}.5\"],", 1_772_460_000 + n, 500 + n * n % 97)),
    ("CloudWatch JSON", TRAFFIC, ["{\"Datapoints\":[", "{}]}"], |n| format!("{{\"Timestamp\":\"{}Z\",\"Sum\":{},\"Unit\":\"Count\"}},", time(n), 500 + n * n % 97)),
    ("Go statistics of 50 pods", PASTE, BARE, |n| format!(
        "[pod/api-{}/app] {} {{MaxOpenConnections:40 OpenConnections:37 InUse:31 Idle:6 WaitCount:{n} WaitDuration:{n}ms MaxIdleClosed:5 MaxLifetimeClosed:9}}\n", n % 50, time(n))),
    ("HikariCP timeouts in JSON", PASTE, BARE, |n| format!(
        "{{\"log\":\"{} [exec-{n}] HikariPool-1 - Connection is not available, request timed out after 30001ms (total=10, active=10, idle=0, waiting={})\\n\"}}\n", time(n), n % 90)),
    ("Scrape with histograms", PASTE, BARE, |n| format!("http_request_duration_seconds_bucket{{route=\"/r{}\",le=\"0.{}\"}} {n}\n", n / 9 % 500, 1 + n % 9)),
    ("Access log with one error", PASTE, ["", "Too many connections"], |n| format!("{} GET /cart/{n} status=200 size=512 name=cart took=3ms\n", time(n))),
    ("Kubernetes objects", PASTE, ["kind: Deployment\nspec: {replicas: 2}\n", ""], |n| format!(
        "---\nkind: ConfigMap\nmetadata:\n  name: settings-{n}\ndata:\n  COLOUR_{n}: {}\n", "blue ".repeat(60))),
    ("Settings on one line", PASTE, BARE, |n| format!("db{}.SetMaxOpenConns({n}) ", n % 7)),
    ("Unclosed metrics on one line", PASTE, BARE, |_| "in_use{".to_owned()),
    ("Short keys", PASTE, ["new Pool(", ""], |n| format!("max={n} idle=2\n")),
];

fn main() {
    println!(
        "{:<36}{:>10}{:>10}{:>10}{:>10}",
        "ms, best of 3", "2 kB", "1 MB", "10 MB", "too large"
    );
    for (name, read, [start, end], piece) in CASES {
        print!("{name:<36}");
        for size in [2000, 1_000_000, 10_000_000, MAX_BYTES + 1] {
            let mut input = (*start).to_owned();
            for number in 0.. {
                if input.len() >= size {
                    break;
                }
                input.push_str(&piece(number));
            }
            input.push_str(end);
            let runs = [(); 3].map(|()| {
                let started = Instant::now();
                (read(input.as_bytes()).is_err(), started.elapsed())
            });
            let (is_refused, best) = runs.into_iter().min().unwrap_or_default();
            print!("{:>9.1}{}", best.as_secs_f64() * 1000.0, if is_refused { "*" } else { " " });
        }
        println!();
    }
    println!("* refused");
}
