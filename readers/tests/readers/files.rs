//! A file's content chooses its reader.

use readers::{File, Imported};

use crate::*;

fn imported(texts: &[&[u8]]) -> Result<Imported, String> {
    let files: Vec<_> = texts.iter().map(|bytes| File { name: "", bytes }).collect();
    readers::read(&files, &Inputs::default()).map_err(|error| error.message)
}

fn peak(text: &str) -> f64 {
    imported(&[text.as_bytes()]).unwrap().traffic.unwrap().peak_rps
}

const CSV: &str = "time,rps\n2026-01-01 10:00,5\n2026-01-01 10:01,9\n";

#[test]
fn exports_are_traffic_and_other_json_is_diagnosed() {
    assert_eq!(peak(CSV), 9.0);
    assert_eq!(
        peak(
            r#"{"data":{"result":[{"metric":{"job":"postgres-pool"},"values":[[1772460000,"4"],[1772460060,"2"]]}]}}"#
        ),
        4.0
    );
    assert_eq!(peak(r#"[{"time":1772460000,"rps":4},{"time":1772460060,"rps":7}]"#), 7.0);
    for paste in [
        r#"{"apiVersion":"v1","kind":"List","items":[{"kind":"Deployment","metadata":{"name":"a"},"spec":{"replicas":3}}]}"#,
        "{\"ts\":1772460000,\"InUse\":9,\"Idle\":2,\"WaitCount\":1}\n{\"ts\":1772460060,\"InUse\":9,\"Idle\":2,\"WaitCount\":5}",
    ] {
        let Imported { diagnosis, traffic } = imported(&[paste.as_bytes()]).unwrap();
        assert!(diagnosis.is_some() && traffic.is_none(), "{paste}");
    }
    assert!(imported(&[b"good morning"]).unwrap_err().contains("nothing here was recognised"));
    assert!(
        imported(&[CSV.as_bytes(), b"PK\x03\x04"])
            .unwrap_err()
            .starts_with("file 2: this is a workbook")
    );
}

#[test]
fn several_files_are_all_read() {
    let next_day = CSV.replace("01-01", "01-02").replace(",9", ",11");
    let all = imported(&[
        b"db.SetMaxOpenConns(5)",
        CSV.as_bytes(),
        b"replicaCount: 4",
        next_day.as_bytes(),
        b"hello",
    ])
    .unwrap();
    let diagnosis = all.diagnosis.unwrap();
    assert_eq!(filled(&diagnosis.fill), "library=go max_open=5 platform=kubernetes replicas=4");
    assert!(is_noted(&diagnosis.notes, "File 5 has no"));
    assert_eq!(all.traffic.unwrap().peak_rps, 11.0);
}

#[test]
fn a_routes_words_say_nothing_of_its_series_and_a_total_must_add_up() {
    let table = |titles: &str, [a, b]: [u32; 2]| {
        format!("Time,{titles}\n2026-01-01 10:00,{a},{b}\n2026-01-01 10:01,1,1\n")
    };
    for title in [
        "GET /api/products/all",
        "/orders/count",
        "GET /count",
        "GET /api/requests",
        "POST /errors",
        "GET /m",
        "All products",
    ] {
        assert_eq!(peak(&table(&format!("{title},GET /cart"), [15, 2302])), 2317.0, "{title}");
    }
    assert_eq!(peak(&table("Total,GET /cart", [2317, 2302])), 2317.0);
}

#[test]
fn rows_that_lost_their_seconds_are_spread_over_their_minute() {
    let export = |has_seconds: bool| -> String {
        let row = |n: u32| {
            format!(
                "2026-01-13 10:{:02}{},{}\n",
                n / 4,
                if has_seconds { format!(":{:02}", n % 4 * 15) } else { String::new() },
                150 + n * n % 17 * 15
            )
        };
        std::iter::once("Time,Count\n".to_owned()).chain((2..23).map(row)).collect()
    };
    let [whole, cut] = [true, false]
        .map(|has_seconds| imported(&[export(has_seconds).as_bytes()]).unwrap().traffic.unwrap());
    assert_eq!((cut.step_s, cut.rates), (15.0, whole.rates));
}

#[test]
fn a_no_break_space_in_windows_1252_is_named() {
    let message = imported(&[b"time;rps\n2026-01-01 10:00;1\xa0200\n2026-01-01 10:01;1\xa0300\n"])
        .unwrap_err();
    assert!(message.starts_with("line 2") && message.contains("Windows-1252"), "{message}");
}
