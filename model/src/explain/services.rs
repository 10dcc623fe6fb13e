//! The plan for several services or pools together, with a plan for each inside it.

use super::findings::{self, Draft};
use super::subject::{Subject, database_name};
use super::tables::{self, connections, table};
use super::users::{User, users_of};
use super::{arithmetic, assumptions, drills, lead, of_service, summary};
use crate::analysis::Shortfall;
use crate::base::words::{count, counted};
use crate::plan::{Assumption, Budget, Outcome, Plan, Settings, Table, Topic, Verdict};
use crate::scenario::Scenario;

pub fn plan(subjects: &[Subject], shared: Vec<Draft>) -> Plan {
    let (scenario, analysis) = (subjects[0].scenario, subjects[0].analysis);
    let databases = &scenario.system().databases;
    let plans: Vec<_> = subjects.iter().map(|it| of_service(it, Vec::new(), link_to(it))).collect();
    let mut findings: Vec<_> =
        shared.into_iter().chain(subjects.iter().flat_map(findings::of_service)).collect();
    findings.sort_by_key(|finding| finding.severity);
    let (verdict, summary) = (analysis.verdict(), summary(subjects));
    let are_limits_known = databases.iter().all(|database| database.is_limit_known);
    let (standing, headline) = lead(verdict, are_limits_known, &findings, &summary);

    let users: Vec<_> = (0..databases.len()).flat_map(|at| users_of(at, subjects)).collect();
    let outcome =
        |peak_connections| Outcome { settings: Settings::OFF, peak_connections, forecast: None };
    let drills = drills::of_services(subjects);
    // A proxy that is the only one is the whole plan's, and so is its config.
    let behind_proxy = subjects
        .iter()
        .zip(&plans)
        .find(|(it, _)| it.proxy.is_some() && analysis.proxies.len() == 1);
    let proxy = behind_proxy.and_then(|(_, plan)| plan.proxy.clone());
    let proxy_table = behind_proxy
        .zip(proxy.as_ref())
        .and_then(|((subject, _), advice)| tables::of_proxy(subject, advice));
    let tables = [
        Some(shares(subjects)),
        of_databases(subjects),
        drills::as_table(&drills, subjects),
        proxy_table,
    ];
    let first_users = (0..databases.len())
        .filter_map(|at| subjects.iter().find(|it| it.service().pool.database == at));
    Plan {
        name: None,
        verdict,
        standing,
        headline,
        summary,
        unchecked: unchecked(&plans),
        ways_out: Vec::new(),
        advice: Vec::new(),
        budget: Budget {
            usable: databases.iter().fold(0, |all, it| all.saturating_add(it.usable_slots())),
            ceiling: None,
            floor: None,
            bad_day: None,
        },
        recommended: outcome(Some(User::advised_total(&users))),
        current: users
            .iter()
            .any(|user| user.has_today)
            .then(|| outcome(User::todays_total(&users, true))),
        drills,
        capacity: None,
        sensitivity: None,
        findings: findings.into_iter().map(Draft::finish).collect(),
        tables: tables.into_iter().flatten().collect(),
        snippets: behind_proxy
            .iter()
            .flat_map(|(_, plan)| &plan.snippets)
            .filter(|it| it.topic == Topic::Proxy)
            .cloned()
            .collect(),
        charts: Vec::new(),
        arithmetic: (0..databases.len()).flat_map(|at| sums(at, subjects)).collect(),
        assumptions: first_users.filter_map(assumptions::of_database).collect(),
        shutdown: None,
        lambda: None,
        proxy,
        services: plans,
        link: scenario.link(),
    }
}

/// Each thing once, with the services that it concerns unless that is all of them.
fn unchecked(plans: &[Plan]) -> Vec<Assumption> {
    let mut all: Vec<(&Assumption, Vec<&str>)> = Vec::new();
    for (part, plan) in
        plans.iter().flat_map(|plan| plan.unchecked.iter().map(move |it| (it, plan)))
    {
        let name = plan.name.as_deref().unwrap_or_default();
        match all.iter_mut().find(|(other, _)| other.key == part.key) {
            Some((_, names)) => names.push(name),
            None => all.push((part, vec![name])),
        }
    }
    let named = |(part, names): (&Assumption, Vec<&str>)| match names.len() == plans.len() {
        true => part.clone(),
        false => {
            Assumption { text: format!("for {}, {}", names.join(", "), part.text), ..part.clone() }
        }
    };
    all.into_iter().map(named).collect()
}

/// The service alone, with the other services' shares taken off its limits.
fn link_to(subject: &Subject) -> String {
    let (database, mut alone) = (&subject.demand.database, subject.given.clone());
    let share = subject.sizing.slots / database.servers;
    let others = database.connection_limit.saturating_sub(database.reserved_slots + share);
    alone.set("other_connections", &others.to_string());
    ["pool_of", "db_name", "db_cpu_percent"].into_iter().for_each(|key| alone.set(key, ""));
    if let Some(time) = subject.demand.cpu().and(subject.service().requests.database_cpu_time) {
        alone.set("db_cpu_time", &crate::base::words::duration_input(time));
    }
    if let Some((proxy, room)) =
        subject.demand.proxy.as_ref().filter(|it| it.max_clients.is_some()).zip(subject.sizing.room)
    {
        alone.set("proxy_clients", &(room / proxy.processes).max(1).to_string());
    }
    Scenario::parse(&alone).map_or_else(|_| subject.scenario.link(), |alone| alone.link())
}

pub fn summary(subjects: &[Subject]) -> String {
    let (analysis, all) = (subjects[0].analysis, counted(subjects.len() as u64, "pool"));
    let worst =
        subjects.iter().find(|it| it.verdict() == analysis.verdict()).unwrap_or(&subjects[0]);
    let shortfall = worst.shortfalls.iter().find(|it| it.verdict() == worst.verdict());
    let database = &worst.demand.database;
    let users = users_of(worst.service().pool.database, subjects);
    let (name, slots) = (database_name(database), database.usable_slots());
    let total = |of: fn(&User) -> u64| users.iter().map(of).fold(0, u64::saturating_add);
    match shortfall {
        None => {
            let databases = &worst.scenario.system().databases;
            let taken = |(at, database): (usize, &crate::system::Database)| {
                let taken = count(User::advised_total(&users_of(at, subjects)));
                let place = if databases.len() > 1 {
                    format!(" at {}", database_name(database))
                } else {
                    String::new()
                };
                let mark =
                    if database.is_limit_known { "" } else { ", if the limit is as assumed" };
                format!("{taken} of {} usable slots{place}{mark}", count(database.usable_slots()))
            };
            let taken: Vec<_> = databases.iter().enumerate().map(taken).collect();
            format!(
                "The {all} fit, bad days included: at worst they take {}.",
                taken.join(", and ")
            )
        }
        Some(Shortfall::DatabaseCpu) => summary::of_service(worst),
        Some(Shortfall::Room) if users.len() > 1 && total(|it| it.least) > slots.into() => format!(
            "Nothing fits: the pools need {} slots just to carry their traffic, and {name} has {} usable.",
            count(total(|it| it.least)),
            count(slots),
        ),
        Some(Shortfall::BadDayRoom) if users.len() > 1 && total(|it| it.bad_day) > slots.into() => {
            format!(
                "The {all} fit, but their bad days need {} slots, and {name} has {} usable.",
                count(total(|it| it.bad_day)),
                count(slots),
            )
        }
        Some(_)
            if analysis.verdict() == Verdict::Tight
                || worst.proxy.is_none()
                || worst.sizing.fits =>
        {
            format!("{}: {}", worst.name(), summary::of_service(worst))
        }
        Some(_) => format!("Nothing fits: even the smallest pools overrun the proxy or {name}."),
    }
}

fn sums(database: usize, subjects: &[Subject]) -> [crate::plan::Step; 2] {
    let users = users_of(database, subjects);
    let parts: Vec<_> =
        users.iter().map(|user| format!("{} {}", user.name, count(user.advised))).collect();
    let working = format!("{} = {}", parts.join(" + "), count(User::advised_total(&users)));
    [
        arithmetic::usable(&subjects[0].scenario.system().databases[database]),
        arithmetic::step("Peak, advised", working),
    ]
}

fn shares(subjects: &[Subject]) -> Table {
    let not_given = || "not given".to_owned();
    let row = |subject: &Subject| {
        let (today, place) =
            (subject.today.as_ref(), subject.proxy.map_or("", |_| " to the proxy"));
        let forecast = subject.advised().day.as_ref().map(super::forecast::of_day);
        vec![
            subject.name().to_owned(),
            subject.verdict().name().to_owned(),
            count(subject.sizing.pool_size()),
            today.map_or_else(not_given, |it| {
                it.evaluation.settings().shown(crate::pool::SettingKey::MaxOpen)
            }),
            count(subject.sizing.connections) + place,
            today.map_or_else(not_given, |it| connections(it.peak) + place),
            forecast.as_ref().map_or_else(|| "no traffic given".to_owned(), tables::p99),
        ]
    };
    let columns =
        ["Service", "Verdict", "Pool size", "Today", "Peak connections", "Peak today", "p99 wait"];
    let note = "Peaks assume that every service rolls out at once.".to_owned();
    table("services", "Who gets what", &columns, subjects.iter().map(row).collect(), Some(note))
}

fn of_databases(subjects: &[Subject]) -> Option<Table> {
    let databases = Some(&subjects[0].scenario.system().databases).filter(|all| all.len() > 1)?;
    let row = |(at, database): (usize, &crate::system::Database)| {
        let users = users_of(at, subjects);
        let has_today = users.iter().any(|user| user.has_today);
        vec![
            database.name.clone().unwrap_or_else(|| "shared".to_owned()),
            users.iter().map(|user| user.name.as_str()).collect::<Vec<_>>().join(", "),
            count(database.usable_slots()),
            count(User::advised_total(&users)),
            if has_today {
                connections(User::todays_total(&users, true))
            } else {
                "not given".to_owned()
            },
        ]
    };
    let columns = ["Database", "Used by", "Usable slots", "Peak connections", "Peak today"];
    let note =
        "Each is taken to be a server of its own, with its own proxy if it has one.".to_owned();
    Some(table(
        "databases",
        "Databases",
        &columns,
        databases.iter().enumerate().map(row).collect(),
        Some(note),
    ))
}
