//! Whole plans for a broad corpus, so that any change to a number or a sentence shows in review.
//! `UPDATE_EXPECT=1` rewrites them. The config has snapshots of its own.

use std::collections::BTreeMap;
use std::fmt::Write;

use model::Plan;
use model::plan::Chart;

use crate::scenario;

#[test]
fn whole_plans_are_as_reviewed() {
    let corpus: BTreeMap<String, BTreeMap<String, String>> =
        toml::from_str(include_str!("../snapshots/scenarios.toml")).unwrap();
    for (group, queries) in corpus {
        let mut text = String::new();
        for (name, query) in queries {
            let mut plan = model::plan(&scenario(&query));
            drop_config(&mut plan);
            let report = model::render::markdown(&plan, "");
            let lines: Vec<_> = report.lines().filter(|line| !line.is_empty()).collect();
            writeln!(text, "======== {name}\n{}", lines.join("\n")).unwrap();
            text.extend(plan.charts.iter().map(outline));
        }
        expect_test::expect_file![format!("../snapshots/{group}.snap")].assert_eq(&text);
    }
}

fn drop_config(plan: &mut Plan) {
    plan.snippets.clear();
    plan.services.iter_mut().for_each(drop_config);
}

/// Each series as its count of points and its highest value.
fn outline(chart: &Chart) -> String {
    let series = chart.series.iter().map(|series| {
        let highest = series.points.iter().filter_map(|point| point.y).fold(0.0, f64::max);
        format!("{}: {} points up to {highest}", series.name, series.points.len())
    });
    let marks = chart.marks.iter().map(|mark| format!("{} at {}", mark.label, mark.at));
    format!("chart {}: {}\n", chart.id, series.chain(marks).collect::<Vec<_>>().join("; "))
}
