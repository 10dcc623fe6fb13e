//! Exports give the same series as a clean file, or a message that names the ambiguity.

use readers::{ImportError, Traffic, traffic};

use crate::*;

const CLEAN: &str = "Time,checkout\n2026-03-02 14:00:00,1200\n2026-03-02 14:01:00,987.5\n2026-03-02 14:02:00,1500\n2026-03-02 14:03:00,12\n";
const RATES: [f64; 4] = [1200.0, 987.5, 1500.0, 12.0];

fn import(file: &str, options: &str) -> Result<Traffic, ImportError> {
    traffic(file.as_bytes(), &Inputs::from_query(options)).inspect(promises::of_traffic)
}

/// The clean file's minutes and values, through a row's template.
fn rows(template: &str, values: [&str; 4]) -> String {
    let row = |(minute, value): (usize, &&str)| {
        template
            .replace("MM", &format!("{minute:02}"))
            .replace("EPOCH", &(1_772_460_000 + 60 * minute).to_string())
            .replace("VALUE", value)
    };
    values.iter().enumerate().map(row).collect()
}

const PLAIN: [&str; 4] = ["1200", "987.5", "1500", "12"];
const PER_MINUTE: [&str; 4] = ["72000", "59250", "90000", "720"];

fn assert_clean(files: &[String]) {
    let clean = import(CLEAN, "").unwrap();
    let figures =
        |found: &Traffic| (found.points, found.peak_rps, found.mean_rps, filled(&found.fill));
    let wrong = files.iter().map(|file| (file, import(file, "").map(|found| figures(&found))));
    let wrong: Vec<_> = wrong.filter(|(_, found)| *found != Ok(figures(&clean))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_clean_file_fills_the_custom_shape() {
    let found = import(CLEAN, "").unwrap();
    assert_eq!(
        (found.points, found.peak_rps, found.mean_rps),
        (4, 1500.0, RATES.iter().sum::<f64>() / 4.0)
    );
    assert_eq!(filled(&found.fill), "shape=custom traffic=1200,988,1500,12 traffic_step=1m");
    assert!(is_noted(&found.notes, "hide shorter bursts"));
}

#[test]
fn layouts_and_spellings_do_not_change_the_result() {
    let mut reversed: Vec<_> = CLEAN.lines().collect();
    reversed[1..].reverse();
    assert_clean(&[
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "   "),
        reversed.join("\n"),
        format!("\u{feff}sep=,\r\n{CLEAN}"),
        format!("Checkout traffic\nExported,2026-03-03\n\n{CLEAN},\nTotal,3699.5\n"),
        format!("```csv\n{CLEAN}```"),
        format!("{CLEAN}{CLEAN}"),
        rows("02.03.2026 14:MM;VALUE\n", ["1.200", "987,5", "1.500,0", "12"]),
        rows("3/2/2026 2:MM:00 PM,\"VALUE\"\n", ["1,200", "987.5", "1.5E3", "12"]),
        rows("2026-03-02T15:MM:00+01:00,VALUE req/s\n", ["1.2K", "987.5", "1.50K", "12"]),
        rows("2026-03-02 14:MM:00,VALUE req/m\n", ["72K", "59.25K", "90K", "720"]),
        rows("14:MM,VALUEreq/s\n", ["1.2 k", "987.5 ", "1.5K", "12000 m"]),
        rows("VALUE,EPOCH000\n", PLAIN),
        rows("| 14:MM | VALUE |\n", PLAIN),
        "Date,Time,Requests per minute\n".to_owned()
            + &rows("2 Mar 2026,14:MM,VALUE\n", PER_MINUTE),
        "minute,rps,latency_ms\n".to_owned() + &rows("MM,VALUE,31\n", PLAIN),
        "time,checkout,Response time,error_rate\n".to_owned() + &rows("EPOCH,VALUE,300,4\n", PLAIN),
        "time,rate(a[1m]),\"histogram_quantile(0.99, rate(b{c='d'}[1m]))\"\n".to_owned()
            + &rows("EPOCH,VALUE,300\n", PLAIN),
        "time,a,b,Total\n".to_owned() + &rows("EPOCH,1,2,VALUE\n", PLAIN),
        "query,group,time,value\n".to_owned()
            + &rows("q,a,EPOCH,VALUE\nq,b,EPOCH,2\n", ["1198", "985.5", "1498", "10"]),
        "Id,m1\nStatusCode,Complete\nMessages,\nLabel,RequestCount\n".to_owned()
            + &rows("2026/03/02 14:MM:00,VALUE\n", PER_MINUTE),
        "series,14:00,14:01,14:02,14:03\ncheckout,1200,987.5,1500,12".to_owned(),
        "time,http_requests_total\n14:00,5000\n14:01,77000\n14:02,136250\n14:03,90000\n14:04,90720"
            .to_owned(),
    ]);
}

#[test]
fn monitoring_apis_give_the_same_result() {
    let list = |template: &str, values| {
        rows(&format!("{template},"), values).trim_end_matches(',').to_owned()
    };
    let (times, iso) = (list("EPOCH000", PLAIN), list("\"2026-03-02T14:MM:00+00:00\"", PLAIN));
    assert_clean(&[
        format!(
            r#"{{"status":"success","data":{{"resultType":"matrix","result":[{{"metric":{{}},"values":[{},[1772460240,"NaN"]]}}]}}}}"#,
            list("[EPOCH,\"VALUE\"]", PLAIN)
        ),
        format!(
            r#"{{"MetricDataResults":[{{"Label":"RequestCount","Timestamps":[{iso}],"Values":[{}],"StatusCode":"Complete"}}]}}"#,
            list("VALUE", PER_MINUTE)
        ),
        format!(
            r#"{{"Label":"Invocations","Datapoints":[{}]}}"#,
            list(
                r#"{"Timestamp":"2026-03-02T14:MM:00Z","Sum":VALUE,"Maximum":1,"Unit":"Count"}"#,
                PER_MINUTE
            )
        ),
        format!(
            r#"{{"series":[{{"expression":"sum:hits{{*}}.as_rate()","unit":[null,null],"pointlist":[{}]}}]}}"#,
            list("[EPOCH000.0,VALUE]", PLAIN)
        ),
        format!(
            r#"{{"results":{{"A":{{"frames":[{{"schema":{{}},"data":{{"values":[[{times}],[{}]]}}}}]}}}}}}"#,
            list("VALUE", PLAIN)
        ),
        format!(r#"[{{"target":"web","datapoints":[{}]}}]"#, list("[VALUE,EPOCH]", PLAIN)),
        rows("{\"time\":EPOCH,\"rps\":VALUE}\n", PLAIN),
    ]);
}

#[test]
fn excels_utf_16_is_decoded() {
    let text = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(traffic(&bytes, &Inputs::default()), import(CLEAN, ""));
}

#[test]
fn an_ambiguous_file_asks_and_its_answers_settle_it() {
    let rising: String = (1..10).map(|minute| format!("14:0{minute},{}\n", minute * 600)).collect();
    for (file, answer, peak, step) in [
        ("14:00;1.234\n14:01;987", "decimal=comma", 1234.0, 60.0),
        ("14:00;1.234\n14:01;987", "decimal=point", 987.0, 60.0),
        ("01/03/2026,5\n02/03/2026,9\n03/03/2026,7", "dates=day-first", 9.0, 86_400.0),
        ("rps\n5\n9\n7", "step=15s", 9.0, 15.0),
        (&rising, "unit=counter", 10.0, 60.0),
    ] {
        let error = import(file, "").unwrap_err();
        let option = &error.question.unwrap().option;
        assert!(answer.starts_with(option) && error.message.contains(option), "{file}");
        let found = import(file, answer).unwrap();
        assert_eq!((found.peak_rps, found.step_s), (peak, step), "{file}");
    }
}

#[test]
fn several_series_are_summed_with_a_note_or_picked() {
    let file = "time,a,b\n14:00,10,1\n14:01,20,\n14:02,5,40";
    let summed = import(file, "").unwrap();
    assert_eq!(summed.rates, [11.0, 20.0, 45.0]);
    assert!(is_noted(&summed.notes, "2 series were summed"));
    assert_eq!(import(file, "series=1").unwrap().rates, [10.0, 20.0, 5.0]);
}

#[test]
fn a_gap_keeps_its_length_and_is_named() {
    let found = import("14:00,40\n14:01,10\n14:02,n/a\n14:04,40", "").unwrap();
    assert_eq!((&found.rates[..], found.mean_rps), (&[40.0, 10.0, 20.0, 30.0, 40.0][..], 30.0));
    assert!(is_noted(&found.notes, "1 gap") && is_noted(&found.notes, "from line 3"));
}

#[test]
fn a_bad_file_gets_its_cause() {
    for (file, cause) in [
        ("", "empty"),
        ("Time,checkout\n", "no row has a time and a value"),
        ("14:00,5", "one moment"),
        ("14:00,0\n14:01,0", "every rate is 0"),
        ("14:00,5\n14:01,-5", "negative"),
        ("14:00,5 Mbit/s\n14:01,6 Mbit/s", "units"),
        ("14:00,5 ms\n14:01,6 ms", "units"),
        ("14:00,5\n\n14:01,about 6\n14:02,5", "line 3, column 2"),
        ("time,rps\n14:00,about 5\n14:01,6\n14:02,5", "line 2, column 2"),
        ("time,rps\n14:00,12,5\n14:01,13", "line 2: more cells than the header"),
        ("PK\u{3}\u{4}", "workbook"),
        ("{\"data\":{\"result\":[", "ends early"),
        ("{\"data\":{\"resultType\":\"vector\",\"result\":[]}}", "query_range"),
    ] {
        let message = import(file, "").unwrap_err().message;
        assert!(message.contains(cause), "{file}: {message}");
    }
}

#[test]
fn a_series_replaces_a_rate_that_would_rescale_it() {
    let mut form = Inputs::from_query("rps=50&replicas=3");
    Fill::apply(&import(CLEAN, "").unwrap().fill, &mut form, None);
    assert_eq!((form.get("rps"), form.get("replicas")), (None, Some("3")));
}

#[test]
fn a_title_or_query_gives_the_period_that_its_values_count() {
    for (title, peak) in [
        ("sum(increase(http_requests_total[5m]))", 288.0),
        ("sum(increase(http_requests_total[5m])) / 300", 86_400.0),
        ("sum(increase(http_requests_total[$__interval]))", 1440.0),
        ("60 * sum(rate(http_requests_total[5m]))", 1440.0),
        ("sum(rate(http_requests_total[5m])) * 3600", 24.0),
        ("sum(rate(http_requests_total[5m])) * 2", 86_400.0),
        ("sum:web.requests{*}.as_count()", 1440.0),
        ("Request rate(per minute)", 1440.0),
        ("Requests per 5 minutes", 288.0),
        ("requests/10s", 8640.0),
        ("Requests per day", 1.0),
        ("GET /m/cart", 86_400.0),
        ("https://grafana.example/d/abc", 86_400.0),
        ("increase(a[18446744073709551615s1000ms])", 1440.0),
    ] {
        let file = format!("time,{title}\n14:00,3000\n14:01,86400\n14:02,1500");
        assert_eq!(import(&file, "").unwrap().peak_rps, peak, "{title}");
    }
}

#[test]
fn dates_without_a_year_run_on_through_new_year() {
    let times = ["Dec 31 23:58", "Dec 31 23:59", "Jan 1 00:00", "Jan 1 00:01"];
    assert_clean(&[times
        .iter()
        .zip(PLAIN)
        .map(|(time, rate)| format!("{time},{rate}\n"))
        .collect()]);
}

#[test]
fn a_range_of_hours_stands_for_its_start() {
    for dash in ["-", "–", " - "] {
        let row = |hour: u32| format!("{hour:02}:00{dash}{:02}:00,{hour}00\n", hour + 1);
        let found = import(&(8..18).map(row).collect::<String>(), "unit=per-second").unwrap();
        assert_eq!((found.points, found.step_s, found.span_s), (10, 3600.0, 36_000.0), "{dash}");
    }
}

#[test]
fn pods_that_never_share_a_timestamp_are_summed_but_weekdays_are_not() {
    let pods =
        rows("2026-03-02 14:MM:00,a,100\n", PLAIN) + &rows("2026-03-02 14:MM:17,b,50\n", PLAIN);
    let found = import(&format!("time,pod,rps\n{pods}"), "").unwrap();
    assert_eq!((found.peak_rps, found.step_s), (150.0, 60.0));
    let day = |day: usize| {
        let name = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"][(day - 1) % 7];
        format!("2026-03-{day:02},{name},100\n")
    };
    let days: String = (1..=28).map(day).collect();
    assert_eq!(import(&format!("date,day,rps\n{days}"), "").unwrap().peak_rps, 100.0);
}
