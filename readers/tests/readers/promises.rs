//! What every answer keeps to, whatever was read. The fuzz targets check these too.

use model::scenario::MAX_TRAFFIC_POINTS;
use model::{Inputs, Scenario};
use readers::{Diagnosis, Fill, Traffic};

pub fn of_diagnosis(diagnosis: &Diagnosis) {
    of_fills(&diagnosis.fill);
    assert!(diagnosis.findings.is_sorted_by_key(|finding| finding.severity));
    let json = serde_json::to_string(diagnosis).unwrap();
    assert!(!json.contains("NaN") && !json.contains(" inf "), "{json}");
}

pub fn of_traffic(traffic: &Traffic) {
    of_fills(&traffic.fill);
    assert!(traffic.rates.len() <= MAX_TRAFFIC_POINTS);
    assert_eq!(traffic.rates.iter().copied().fold(0.0, f64::max), traffic.peak_rps);
    assert!(traffic.mean_rps > 0.0 && traffic.mean_rps <= traffic.peak_rps);
}

fn of_fills(fills: &[Fill]) {
    let mut applied = Inputs::default();
    Fill::apply(fills, &mut applied, None);
    for inputs in [fills.iter().map(|fill| (&fill.key, &fill.value)).collect(), applied] {
        assert_eq!(Scenario::parse(&inputs).err(), None, "{fills:?}");
    }
}
