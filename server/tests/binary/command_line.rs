use std::process::Stdio;

use crate::harness::{assert_refused, finish, pooltune, run};

const FITS: &str = "replicas=2&max_open=10&max_idle=10&max_lifetime=30m&max_connections=200";
const TWO_SERVICES: &[u8] = b"max_connections = 100\nplatform = \"static\"\n\
    [services.web]\nreplicas = 6\nmax_open = 10\n[services.jobs]\nreplicas = 3\nmax_open = 10\n";

#[test]
fn the_version_is_the_packages() {
    assert_eq!(run(&["--version"]).stdout, format!("pooltune {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn check_fails_on_an_error_finding_and_plan_does_not() {
    let passed = run(&["check", FITS]);
    assert_eq!(passed.code, 0, "{passed:?}");
    assert!(passed.stdout.contains("PASS  0 errors"), "{passed:?}");
    let failed = run(&["check", FITS, "--replicas", "30"]);
    assert_eq!(failed.code, 1, "{failed:?}");
    assert!(failed.stdout.contains("over-limit:") && failed.stdout.contains("FAIL"), "{failed:?}");
    assert_eq!(run(&["plan", FITS, "--replicas", "30"]).code, 0);
}

#[test]
fn check_fails_when_one_service_grows_past_the_shared_limit() {
    let check = |flags: &[&str]| finish(pooltune(&["check", "-"]).args(flags), TWO_SERVICES);
    assert_eq!(check(&[]).code, 0);
    assert_eq!(check(&["--jobs.replicas", "4"]).code, 1);
    assert_refused(&check(&["--replicas", "4"]), &["--web.replicas"]);
}

#[test]
fn bad_keys_of_the_source_and_of_the_flags_are_reported_together() {
    let flags =
        ["--replicas", "-1", "--max-conections", "9", "--fromat=json", "--latency-p50", "5"];
    let ran = finish(pooltune(&["plan", "rps=many"]).args(flags).arg("--max-open"), b"");
    assert_refused(
        &ran,
        &[
            "6 bad keys",
            "rps=many: expected a number",
            "replicas=-1 (--replicas): expected a whole number from 1 to 100,000",
            "--max-conections 9: unknown flag; did you mean --max-connections",
            "did you mean --format?",
            "latency_p50=5 (--latency-p50): expected a duration with its unit",
            "--max-open: has no value",
        ],
    );
}

#[test]
fn a_blank_or_contradictory_flag_cannot_pass_the_gate() {
    assert_refused(&run(&["check", FITS, "--replicas", ""]), &["--replicas: has no value"]);
    assert_refused(&run(&["check", FITS, "--replicas=3", "--replicas=4"]), &["also given as 3"]);
}

#[test]
fn a_source_that_cannot_be_read_is_named() {
    assert_refused(&run(&["check", "missing.toml"]), &["cannot read \"missing.toml\""]);
    assert_refused(&run(&["check", "https://x.test/"]), &["no scenario"]);
    let unquoted = finish(&mut pooltune(&["check", "-"]), b"rps = 5\nlatency_p50 = 5ms\n");
    assert_refused(&unquoted, &["line 2 (latency_p50 = 5ms)"]);
    assert_refused(&finish(&mut pooltune(&["check", "-"]), &vec![b'#'; 1 << 20]), &["256 KiB"]);
}

#[test]
fn text_and_markdown_hold_the_config_and_link_to_the_calculator_that_was_named() {
    for format in ["text", "markdown"] {
        let shown = |source: &str, flags: &[&str]| {
            finish(pooltune(&["plan", source, "--format", format]).args(flags), b"").stdout
        };
        let local = shown("replicas=3", &[]);
        assert!(local.contains("db.SetMaxOpenConns("), "{local}");
        assert!(local.contains(" http://127.0.0.1:8080/?v=1&replicas=3"), "{local}");
        let hosted = shown("https://x.test/pool/?replicas=3", &[]);
        assert!(hosted.contains(" https://x.test/pool/?v=1&replicas=3"), "{hosted}");
        assert_eq!(shown("replicas=3", &["--public-url", "https://x.test/pool"]), hosted);
    }
}

#[test]
fn a_snippet_is_printed_alone() {
    let plan = run(&["plan", FITS, "--format", "json"]).json();
    let [id, code] = ["id", "code"].map(|key| plan["snippets"][0][key].as_str().unwrap());
    let printed = run(&["plan", FITS, "--snippet", id]).stdout;
    assert_eq!(printed.replace("http://127.0.0.1:8080/", "").trim_end(), code.trim_end());
    assert_refused(&run(&["plan", FITS, "--snippet", "nothing"]), &["expected one of", id]);
}

#[test]
fn colour_is_left_out_of_a_pipe_unless_it_is_forced() {
    assert!(!run(&["plan", FITS]).stdout.contains('\x1b'));
    let forced = finish(pooltune(&["plan", FITS]).env("CLICOLOR_FORCE", "1"), b"");
    assert!(forced.stdout.contains("\x1b[1;32m"), "{forced:?}");
}

#[test]
fn typed_text_cannot_drive_the_terminal() {
    let wipe = "\x1b[2J";
    let flags = [&format!("--{wipe}.x"), wipe, "--library", wipe];
    for arguments in [&[wipe][..], &flags, &["--snippet", wipe], &["-"]] {
        let mut command = pooltune(&["plan"]);
        let ran = finish(command.args(arguments).env("CLICOLOR_FORCE", "1"), wipe.as_bytes());
        assert_eq!(ran.code, 2);
        assert!(!ran.stderr.contains(wipe), "{ran:?}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut check = pooltune(&["check", FITS, "--replicas", "30"]);
    let output = check.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
fn diagnose_explains_a_log_line_without_repeating_its_secrets() {
    let log =
        b"connect postgres://app:hunter2@db.internal/shop: pq: sorry, too many clients already\n";
    for format in ["text", "markdown", "json"] {
        let ran = finish(&mut pooltune(&["diagnose", "--format", format]), log);
        assert_eq!(ran.code, 0, "{ran:?}");
        assert!(ran.stdout.contains("over-limit"), "{ran:?}");
        assert!(!ran.stdout.contains("hunter2") && !ran.stdout.contains("db.internal"), "{ran:?}");
    }
    assert_refused(&finish(&mut pooltune(&["diagnose", "-"]), b"good morning\n"), &["HikariCP"]);
}

#[test]
fn traffic_gives_a_link_that_plan_opens() {
    let csv = b"time,rps\n2026-03-01 10:00,100\n2026-03-01 10:01,400\n2026-03-01 10:02,100\n";
    let read = finish(&mut pooltune(&["traffic", "--format", "json"]), csv).json();
    let figures = ["points", "peak_rps", "mean_rps"].map(|key| read[key].as_f64().unwrap());
    assert_eq!(figures, [3.0, 400.0, 200.0]);
    let text = finish(&mut pooltune(&["traffic"]), csv).stdout;
    let plan = run(&["plan", text.lines().last().unwrap(), "--format", "json"]).json();
    assert!(plan["link"].as_str().unwrap().contains("traffic=100,400,100"), "{text}");
}

#[test]
fn an_ambiguous_traffic_file_names_the_flag_that_settles_it() {
    let values = b"rps\n100\n400\n100\n";
    assert_refused(&finish(&mut pooltune(&["traffic"]), values), &["--step"]);
    assert_refused(&finish(&mut pooltune(&["traffic", "--step", "soon"]), values), &["step"]);
    let read = finish(&mut pooltune(&["traffic", "--step", "30s", "--format", "json"]), values);
    assert_eq!(read.json()["step_s"], 30.0);
}

#[test]
fn the_rate_in_a_link_from_one_pod_follows_the_replicas() {
    let scrape = |time: u32, borrows: u32| {
        format!(
            "hikaricp_connections_max 10 {time}000\nhikaricp_connections_active 2 {time}000\n\
             hikaricp_connections_usage_seconds_count {borrows} {time}000\n\
             hikaricp_connections_usage_seconds_sum {} {time}000\n",
            borrows / 50
        )
    };
    let paste = scrape(1_800_000_000, 0) + &scrape(1_800_000_060, 6000);
    let text = finish(&mut pooltune(&["diagnose"]), paste.as_bytes()).stdout;
    let link = text.lines().last().unwrap();
    for (flag, rate) in [("--replicas=8", "&rps=800&"), ("--rps=70", "&rps=70&")] {
        let plan = run(&["plan", link, flag, "--format", "json"]).json();
        assert!(plan["link"].as_str().unwrap().contains(rate), "{text}");
    }
}

#[test]
fn a_refusal_does_not_repeat_a_password() {
    let file = b"password = 'hunter2'\n[app]\nurl = 'postgres://app:hunter2@db/shop'";
    for arguments in [&["-"][..], &["postgres://app:hunter2@db/shop"], &["--password", "hunter2"]] {
        let ran = finish(pooltune(&["plan"]).args(arguments), file);
        assert!(ran.code == 2 && !ran.stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn the_text_is_brief_unless_all_is_asked_for() {
    let query = "library=hikari&replicas=4&rps=800&max_connections=300&max_open=10";
    let [brief, full] =
        [&[][..], &["--full"]].map(|flag| run(&[&["plan", query], flag].concat()).stdout);
    assert!(brief.lines().count() <= 60, "{brief}");
    assert!(["maximum-pool-size", "blackhole"].iter().all(|part| brief.contains(part)), "{brief}");
    assert!(full.contains("Arithmetic") && !brief.contains("Arithmetic"));
}

#[test]
fn compare_shows_only_what_differs_in_every_format() {
    let compare = |format| {
        let scenarios = ["max_connections=100&proxy=pgbouncer", "max_connections=900"];
        run(&[&["compare", "--replicas", "80", "--format", format], &scenarios[..]].concat())
    };
    let json = compare("json").json();
    let expected = serde_json::json!([
        { "label": "max_connections", "values": ["100", "900"] },
        { "label": "proxy", "values": ["pgbouncer", null] },
    ]);
    assert_eq!(json["inputs"], expected);
    let results = json["results"].as_array().unwrap();
    assert!(results.iter().all(|row| row["values"][0] != row["values"][1]) && results.len() > 2);
    assert!(compare("markdown").stdout.contains("| Usable slots | 97 | 897 |"));
    assert!(compare("text").stdout.contains("Usable slots"));
    let resized = ["compare", "db_cores=2", "db_cores=8", "--rps=1000", "--db-cpu-percent=50"];
    assert_refused(&run(&resized), &["give db_cpu_time", "1ms"]);
    assert_refused(
        &run(&["compare", "rps=5", "rps=many"]),
        &["rps=many: the scenario has 1 bad key"],
    );
}
