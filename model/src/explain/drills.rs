//! The drills, as the plan reports them.

use super::subject::Subject;
use super::tables::table;
use crate::analysis::{self, DrillId};
use crate::base::words::{count, counted, duration, number, significant};
use crate::plan::{Drill, DrillResult, Table};
use crate::sim::DrillOutcome;
use crate::system::Faults;

pub fn title(id: DrillId, faults: &Faults) -> String {
    match id {
        DrillId::Stall => format!("{} stall", duration(faults.stall_length)),
        DrillId::Slowdown => format!("{} slowdown", duration(faults.slowdown_length)),
        DrillId::Outage => format!("{} outage", duration(faults.outage_length)),
        DrillId::Blackhole => "blackhole".to_owned(),
    }
}

fn description(id: DrillId, faults: &Faults) -> String {
    match id {
        DrillId::Stall => "A lock or a checkpoint holds up every query. Connects work.".to_owned(),
        DrillId::Slowdown => {
            format!("Holds take {} times as long.", number(faults.slowdown_factor))
        }
        DrillId::Outage => {
            "A restart or a clean failover resets every connection, and refuses new ones."
                .to_owned()
        }
        DrillId::Blackhole => {
            "A failover with no goodbye: open connections hang for ever, and new ones work."
                .to_owned()
        }
    }
}

pub fn result(outcome: &DrillOutcome) -> DrillResult {
    DrillResult {
        failed_requests: significant(outcome.failed, 3).round() as u64,
        recovery_s: outcome.recovery(),
    }
}

/// For all of them together. One with no settings of today counts as advised.
pub fn of_services(subjects: &[Subject]) -> Vec<Drill> {
    let drilled: Vec<_> = subjects.iter().filter(|subject| !subject.drills.is_empty()).collect();
    let Some(first) = drilled.first() else { return Vec::new() };
    let together = |id: DrillId, side: fn(&analysis::DrillResult) -> &DrillOutcome| {
        let results = || drilled.iter().map(|subject| result(side(&subject.drills[id as usize])));
        DrillResult {
            failed_requests: results().fold(0, |all, one| all.saturating_add(one.failed_requests)),
            recovery_s: results()
                .try_fold(0.0, |longest: f64, one| Some(longest.max(one.recovery_s?))),
        }
    };
    let has_today = drilled.iter().any(|subject| subject.today.is_some());
    let faults = &first.service().faults;
    let drill = |id| Drill {
        id,
        title: title(id, faults),
        description: description(id, faults),
        recommended: together(id, |drill| &drill.advised),
        current: has_today
            .then(|| together(id, |drill| drill.today.as_ref().unwrap_or(&drill.advised))),
    };
    DrillId::ALL.map(drill).into()
}

/// `in the 3 s stall 0 requests fail, where 190 do today`
pub fn compared(drill: &analysis::DrillResult, faults: &Faults) -> String {
    let (advised, today) = (result(&drill.advised), drill.today.as_ref().map(result));
    let failed = counted(advised.failed_requests, "request");
    let fault = title(drill.id, faults);
    match (advised.recovery_s, today) {
        (None, _) => format!("the fleet does not recover from the {fault}"),
        (_, Some(DrillResult { recovery_s: None, .. })) => {
            format!("the fleet recovers from the {fault}, which today it does not")
        }
        (_, today) => format!(
            "the {fault} fails {failed}, against {} today",
            count(today.map_or(0, |it| it.failed_requests))
        ),
    }
}

pub fn as_table(drills: &[Drill], subjects: &[Subject]) -> Option<Table> {
    let row = |drill: &Drill| {
        let results =
            std::iter::once(drill.recommended).chain(drill.current).map(DrillResult::in_words);
        std::iter::once(drill.title.clone()).chain(results).collect()
    };
    let columns =
        &["Fault", "Advised", "Today"][..2 + usize::from(drills.first()?.current.is_some())];
    let callers = match subjects.iter().all(|subject| subject.service().callers.are_patient()) {
        true => {
            " Callers are assumed to wait for ever and not to retry; give their timeout and retries if they do otherwise."
        }
        false => "",
    };
    let note = format!(
        "Requests of the whole fleet at its peak; recovery counts from the fault's end.{callers}"
    );
    Some(table("drills", "Drills", columns, drills.iter().map(row).collect(), Some(note)))
}
