//! The sums behind the advice, to check by hand.

use super::subject::{Subject, need};
use crate::analysis::{Environments, Load, Rollout, most_for_cpu, most_for_platform};
use crate::base::words::{count, counted, duration, number, percent};
use crate::plan::Step;
use crate::system::Database;

/// `2 replicas × 16 processes × 45 = 1,440`
pub fn product(subject: &Subject, replicas: u32, per_pool: u32) -> String {
    let (fleet, mut each) = (&subject.demand.fleet, count(per_pool));
    if fleet.processes > 1 {
        each = format!("{} × {each}", counted(fleet.processes, "process"));
    }
    if fleet.extra > 0 {
        each = format!("({each} + {} extra)", count(fleet.extra));
    }
    let unit = subject.servers().map_or("environment", |_| "replica");
    format!(
        "{} × {each} = {}",
        counted(replicas, unit),
        count(fleet.connections(replicas, per_pool))
    )
}

pub fn usable(database: &Database) -> Step {
    let mut working = format!(
        "{} limit − {} reserved",
        count(database.connection_limit),
        count(database.reserved_slots)
    );
    if database.slots_used_by_others > 0 {
        working += &format!(" − {} used by others", count(database.slots_used_by_others));
    }
    if database.servers > 1 {
        working = format!("({working}) × {}", counted(database.servers, "read replica"));
    }
    let label = database
        .name
        .as_ref()
        .map_or_else(|| "Usable slots".to_owned(), |name| format!("Usable slots, {name}"));
    step(&label, format!("{working} = {}", count(database.usable_slots())))
}

pub fn step(label: &str, working: String) -> Step {
    Step { label: label.to_owned(), working }
}

pub fn of_service(subject: &Subject) -> Vec<Step> {
    let (database, slots) = (&subject.demand.database, count(subject.sizing.slots));
    let mut steps = vec![match subject.shares_database() {
        false => usable(database),
        true => {
            step("Share", format!("{slots} of the {} usable slots", count(database.usable_slots())))
        }
    }];
    steps.extend(subject.demand.load.iter().flat_map(|load| of_load(subject, load)));
    match subject.advised_environments() {
        Some(environments) => steps.push(peak_of_functions(subject, &environments)),
        None => steps.extend(budget_of_servers(subject)),
    }
    steps.extend(subject.proxy.map(|proxy| {
        let (pools, size) =
            (counted(proxy.demand.proxy.pools(), "pool"), count(proxy.sizing.pool_size));
        step(
            "Proxy to database",
            format!("{pools} × {size} = {} of {slots}", count(subject.database_connections())),
        )
    }));
    steps
}

fn of_load(subject: &Subject, load: &Load) -> Vec<Step> {
    let (service, rate) = (subject.service(), load.all.peak_rate());
    let holds = service.requests.holds;
    let slow = match holds.slow_share {
        0.0 => String::new(),
        share => format!(", and {} holding {}", percent(share), duration(holds.slow_time)),
    };
    let [median, p99, mean] = [holds.median, holds.usual_above(0.01), holds.mean()].map(duration);
    let mut steps = vec![step(
        "Mean hold",
        format!("lognormal with median {median} and p99 {p99}{slow}: {mean}"),
    )];
    let requests = format!("{} requests/s at the peak", number(rate));
    let acquires = match load.all.acquires_per_request() {
        1.0 => requests.clone(),
        each => format!("{requests} × {} acquires", number(each)),
    };
    if let Some((cpu, time)) = load.cpu.as_ref().zip(service.requests.database_cpu_time) {
        let cores = number(rate * load.all.acquires_per_request() * time);
        steps.push(step(
            "Database CPU",
            format!("{acquires} × {} = {cores} of {} cores", duration(time), number(cpu.cores)),
        ));
    }
    if let Some(environments) = subject.advised_environments() {
        let (request, busy) =
            (duration(environments.request_time(&load.all)), number(environments.busy(&load.all)));
        let most = need(environments.started_by(&load.all));
        steps.push(step(
            "Environments",
            format!("{requests} × {request} = {busy} busy on average; chance peaks make it {most}"),
        ));
        return steps;
    }
    let mut pools = counted(subject.demand.fleet.pools() as u64, "pool");
    if let Some(servers) = subject.servers().filter(|servers| servers.imbalance > 1.0) {
        pools += &format!(" × {} for the busiest", number(servers.imbalance));
    }
    let (busy, target) =
        (number(load.pool.load_at(load.pool.peak_rate())), duration(service.goals.wait_target));
    let factor = load.sizing_factor(load.bad_day_factor);
    let limit = if factor < load.bad_day_factor {
        ", past which the database's CPU is the limit"
    } else {
        ""
    };
    let least = need(subject.needs.least_that_works);
    steps.extend([
        step("Load per pool", format!("{acquires} × {mean} ÷ {pools} = {busy} connections busy")),
        step("Least that works", format!("the least pool size that cannot deadlock and has a p99 wait under {target} at that load: {least}")),
        step("Bad day", format!("the same at {} × the load{limit}: {}", number(factor), need(subject.needs.bad_day))),
    ]);
    steps
}

fn peak_of_functions(subject: &Subject, environments: &Environments) -> Step {
    let (concurrency, peak) = (count(environments.concurrency), count(subject.sizing.connections));
    let working = match environments.strategy.releases() {
        true => format!(
            "of {concurrency} environments, those that hold a connection at once on a bad day: {peak}"
        ),
        false => format!(
            "{concurrency} environments, and those that a deploy or earlier bursts leave behind: {peak}"
        ),
    };
    step("Peak, advised", working)
}

fn budget_of_servers(subject: &Subject) -> Vec<Step> {
    let fleet = &subject.demand.fleet;
    let peak = |settings| match fleet.per_pool(settings) {
        Some(per_pool) => product(subject, fleet.peak, per_pool),
        None => "no pool size, so no bound".to_owned(),
    };
    let today = subject
        .today
        .as_ref()
        .filter(|_| subject.service().pool.today.is_some_and(|it| it.is_pool_size_known));
    [
        subject
            .servers()
            .and_then(Rollout::of)
            .map(|rollout| step("Replicas in a rollout", overlap(&rollout))),
        most_that_fits(subject).map(|working| step("Most that fits", working)),
        Some(step("Peak, advised", peak(subject.advised_settings()))),
        today.map(|today| step("Peak, today", peak(today.evaluation.settings()))),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn overlap(rollout: &Rollout) -> String {
    let (replicas, peak) = (rollout.replicas, rollout.peak());
    match rollout.startup {
        None => {
            format!("{} old + {} new = {} at worst", count(replicas), count(replicas), count(peak))
        }
        Some(startup) => format!(
            "{} + {} starting or stopping = {}, with waves of {} every {} and {} to exit",
            count(replicas),
            count(peak - replicas),
            count(peak),
            count(rollout.surge + rollout.unavailable),
            duration(startup),
            duration(rollout.lingering),
        ),
    }
}

fn most_that_fits(subject: &Subject) -> Option<String> {
    let (demand, fleet) = (&subject.demand, &subject.demand.fleet);
    let most = count(subject.most_that_fits?);
    if let Some(holds) =
        demand.enough_for_cpu().filter(|_| subject.most_that_fits == most_for_cpu(demand))
    {
        let pools = counted(fleet.pools() as u64, "pool");
        return Some(format!(
            "{} holds keep the cores busy ÷ {pools} = {most}, rounded up",
            number(holds)
        ));
    }
    let per_replica = subject.servers()?.connection_limit_per_replica;
    let mut working = match per_replica
        .filter(|_| subject.most_that_fits == most_for_platform(demand))
    {
        Some(limit) => format!("{limit} over an instance's socket"),
        None => {
            let unit = if subject.proxy.is_some() { "clients of the proxy" } else { "slots" };
            format!("{} {unit} ÷ {}", count(subject.sizing.room?), counted(fleet.peak, "replica"))
        }
    };
    if fleet.extra > 0 {
        working = format!("({working} − {} extra)", count(fleet.extra));
    }
    if fleet.processes > 1 {
        working = format!("{working} ÷ {}", counted(fleet.processes, "process"));
    }
    Some(format!("{working} = {most}, rounded down"))
}
