//! Inputs that look like mistakes, or that could be cheaper.

use super::{Code, Draft};
use crate::base::words::{count, number};
use crate::explain::subject::Subject;
use crate::plan::Severity;
use crate::scenario::{IgnoredKey, Scenario};
use crate::system::Database;
use crate::system::presets::{DatabasePreset, limit_query};

pub fn find(scenario: &Scenario, subjects: &[Subject]) -> Vec<Draft> {
    let ignored = scenario.ignored_keys().iter().map(|IgnoredKey { key, reason }| {
        Draft::new(
            Code::IgnoredKey,
            Severity::Warning,
            format!("{key} has no effect, because {reason}."),
            "",
        )
    });
    let smaller =
        subjects[0].analysis.smaller_presets.iter().flatten().copied().map(smaller_database);
    ignored
        .chain(scenario.system().databases.iter().filter_map(above_preset))
        .chain(smaller)
        .collect()
}

fn above_preset(database: &Database) -> Option<Draft> {
    let preset =
        database.preset.filter(|preset| database.connection_limit > 2 * preset.max_connections)?;
    let lead = format!(
        "The limit of {} is far above the {} that {} has by default.",
        count(database.connection_limit),
        count(preset.max_connections),
        preset.label,
    );
    let rest =
        format!("Check it with {}, or clear it to use the preset's.", limit_query(database.engine));
    Some(Draft::new(Code::LimitAbovePreset, Severity::Warning, lead, rest))
}

fn smaller_database(preset: &DatabasePreset) -> Draft {
    let lead = format!(
        "By connections and CPU, {} would do, with its limit of {} and {} cores.",
        preset.label,
        count(preset.max_connections),
        number(preset.cores.unwrap_or(0.0)),
    );
    Draft::new(
        Code::SmallerDatabase,
        Severity::Note,
        lead,
        "Its memory and disks are not checked, and a smaller cache makes holds longer.",
    )
}
