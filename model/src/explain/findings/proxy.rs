//! Services against their proxy, and whether the proxy earns its place.

use super::{Code, Draft, error_if};
use crate::analysis::{ProxyAnalysis, Shortfall, Today, Verdict};
use crate::base::words::{count, number, percent};
use crate::explain::forecast::shown_wait;
use crate::explain::subject::Subject;
use crate::library::Engine;
use crate::plan::Severity;
use crate::system::{ProxyKind, ProxyMode};

pub fn find(subject: &Subject) -> Vec<Draft> {
    Vec::from_iter(match subject.proxy {
        Some(_) => pinning_unknown(subject),
        None => would_not_help(subject),
    })
}

pub fn of_proxies(subjects: &[Subject]) -> Vec<Draft> {
    let of_proxy = |proxy: &ProxyAnalysis| {
        let members: Vec<_> = proxy.demand.services.iter().map(|at| subjects[*at]).collect();
        [pinned(proxy, &members), too_small(proxy, &members), not_needed(proxy, &members)]
    };
    subjects[0].analysis.proxies.iter().flat_map(of_proxy).flatten().collect()
}

fn pinning_unknown(subject: &Subject) -> Option<Draft> {
    subject.demand.proxy.as_ref().filter(|proxy| proxy.kind == ProxyKind::Rds)?;
    let is_assumed = subject.service().pool.pinned_share == 0.0
        && !subject.is_given("pinned_share")
        && !subject.is_given("statements");
    let cause = match subject.demand.database.engine {
        Engine::MySql => "on MySQL any prepared statement pins one",
        Engine::Postgres => "any SET, temporary table or advisory lock pins one",
    };
    let lead = format!("This assumes that no client is pinned, but {cause}.");
    is_assumed.then(|| {
        Draft::new(
            Code::PinningUnknown,
            Severity::Note,
            lead,
            "Check DatabaseConnectionsCurrentlySessionPinned.",
        )
    })
}

fn pinned(analysed: &ProxyAnalysis, members: &[Subject]) -> Option<Draft> {
    let (proxy, database) = (&analysed.demand.proxy, &analysed.demand.database);
    let first = members.iter().find(|it| it.service().pool.pinned_share > 0.0)?;
    let by_library =
        (first.library().pinning)(database.engine).filter(|_| !first.is_given("pinned_share"));
    let whose = if members.len() > 1 { format!(" of {}", first.name()) } else { String::new() };
    let who = match (first.service().pool.pinned_share, by_library) {
        _ if proxy.mode == ProxyMode::Session => {
            "In session mode every client is pinned".to_owned()
        }
        (_, Some(pinning)) => format!("{}, which pins every client{whose}", pinning.cause),
        _ if first.is_given("statements") => format!("Prepared statements pin every client{whose}"),
        (1.0, _) => format!("Every client{whose} is pinned"),
        (share, _) => format!("{} of the clients{whose} are pinned", percent(share)),
    };
    let cure = by_library.and_then(|it| it.cure).filter(|_| proxy.kind == ProxyKind::Rds);
    let cure = cure
        .map(|setting| format!(" The config sets {setting}; once that runs, give pinned_share=0."));
    let rest = format!(
        "A pinned client keeps its server connection even when idle, so the advice budgets one for each.{}",
        cure.unwrap_or_default()
    );
    let pool = proxy.todays_pool_size.unwrap_or(database.usable_slots() / proxy.pools());
    let servers = f64::from(pool) * f64::from(proxy.processes);
    let kept = |of: fn(&Today) -> Option<f64>| {
        let pinning = members.iter().filter(|it| it.service().pool.pinned_share > 0.0);
        pinning.filter_map(|it| it.today.as_ref()).map(of).sum::<Option<f64>>()
    };
    let is_known = proxy.todays_pool_size.is_some() || database.is_limit_known;
    let lacks_room = |it: &Subject| {
        it.shortfalls
            .iter()
            .any(|it| matches!(it, Shortfall::Room | Shortfall::ProxyRoom | Shortfall::BadDayRoom))
    };
    let calm = if members.iter().any(lacks_room) { Severity::Warning } else { Severity::Note };
    let (severity, need) = match (kept(|it| it.pinned_scaled_out), kept(|it| it.pinned_at_peak)) {
        (Some(need), _) if need > servers => {
            (error_if(is_known), format!("today's clients need {}", number(need.ceil())))
        }
        (_, Some(need)) if need > servers => (
            error_if(is_known),
            format!("in a rollout today's clients need {}", number(need.ceil())),
        ),
        (_, Some(0.0)) => return Some(Draft::new(Code::Pinned, calm, format!("{who}."), rest)),
        (_, Some(need)) => (calm, format!("today's clients can keep {}", number(need.ceil()))),
        (_, None) => (Severity::Error, "a pool with no size limit can keep all".to_owned()),
    };
    Some(Draft::new(
        Code::Pinned,
        severity,
        format!("{who}, so {need} of the proxy's {} connections.", number(servers)),
        rest,
    ))
}

fn too_small(proxy: &ProxyAnalysis, members: &[Subject]) -> Option<Draft> {
    let (setup, day) = proxy.today.as_ref()?;
    let target = proxy.demand.goal.as_ref()?.target;
    let is_short = setup.shared_servers < proxy.needs.least_that_works
        && setup.pool_size < proxy.sizing.pool_size;
    // In bursts, a forecast over the whole cycle hides the queue at the peak.
    let day = day
        .as_ref()
        .filter(|day| is_short && (!day.meets(target) || day.workload.burst.is_some()))?;
    let harm = match day.is_saturated() {
        true => "is saturated".to_owned(),
        false if day.meets(target) => "falls behind in a burst".to_owned(),
        false => format!("adds a p99 wait of {}", shown_wait(day.metrics.waits.p99())),
    };
    let needed =
        proxy.needs.least_that_works.saturating_add(setup.pool_size - setup.shared_servers);
    let lead = format!(
        "The proxy's pool of {} {harm}; it needs at least {}.",
        count(setup.pool_size),
        count(needed)
    );
    let is_known =
        members.iter().all(|it| it.demand.load.is_none() || it.service().requests.are_holds_known);
    Some(Draft::new(
        Code::ProxyTooSmall,
        error_if(is_known),
        lead,
        "A service sees this as slow queries, not as waits for its own pool.",
    ))
}

fn not_needed(proxy: &ProxyAnalysis, members: &[Subject]) -> Option<Draft> {
    let (clients, slots) = (proxy.sizing.clients, members[0].sizing.slots);
    let is_content = |it: &Subject| it.verdict() == Verdict::Ok && it.servers().is_some();
    let lead = format!(
        "The advised pools open at most {} connections, which the {} slots that the proxy draws on would hold directly.",
        count(clients),
        count(slots),
    );
    (clients <= slots.into() && members.iter().all(is_content)).then(|| {
        Draft::new(
            Code::ProxyNotNeeded,
            Severity::Note,
            lead,
            "For the limit alone, the proxy adds only a hop.",
        )
    })
}

fn would_not_help(subject: &Subject) -> Option<Draft> {
    let lacks_room =
        matches!(subject.shortfalls.first(), Some(Shortfall::Room | Shortfall::DatabaseCpu));
    let all = &subject.demand.load.as_ref().filter(|_| lacks_room)?.all;
    let busy = all.load_at(all.sustained_peak_rate()).ceil();
    let why = match subject.demand.enough_for_cpu() {
        Some(_) => "the database's CPU is the limit".to_owned(),
        None if busy < subject.sizing.slots.into() => return None,
        None => format!("the service keeps {} of them busy at once", number(busy)),
    };
    let lead = format!("A proxy would not help: it shares out idle connections, and {why}.");
    Some(Draft::new(Code::ProxyWouldNotHelp, Severity::Note, lead, ""))
}
