//! Today's connections against each limit.

use super::{Code, Draft, error_if};
use crate::analysis::{Environments, Shortfall, SlowerRollout, Verdict};
use crate::base::words::{count, counted};
use crate::explain::arithmetic::product;
use crate::explain::subject::{Subject, database_limit};
use crate::explain::users::{User, clients_of, users_of};
use crate::explain::{remedies, services, summary};
use crate::plan::Severity;
use crate::system::Database;

/// A count of connections that must not be passed.
struct Limit {
    allowed: u32,
    /// To follow "and".
    clause: String,
    is_known: bool,
}

pub fn find(subjects: &[Subject]) -> Vec<Draft> {
    let (system, analysis) = (subjects[0].scenario.system(), subjects[0].analysis);
    let at_databases = system.databases.iter().enumerate().filter_map(|(at, database)| {
        let limit = Limit {
            allowed: database.usable_slots(),
            clause: database_limit(database),
            is_known: database.is_limit_known,
        };
        let users = users_of(at, subjects);
        overrun(&users, &limit).or_else(|| with_a_server_lost(&users, database))
    });
    let at_proxies = analysis.proxies.iter().filter_map(|proxy| {
        let allowed = proxy.demand.proxy.client_limit()?;
        let clause =
            format!("{} takes {}", proxy.demand.proxy.kind.label(), counted(allowed, "client"));
        overrun(&clients_of(proxy, subjects), &Limit { allowed, clause, is_known: true })
    });
    at_databases.chain(at_proxies).chain(no_size_fits(subjects)).collect()
}

/// Cloud Run's limit on each instance.
pub fn of_service(subject: &Subject) -> Vec<Draft> {
    let (fleet, preset) = (&subject.demand.fleet, subject.demand.database.preset);
    let over = || {
        let limit = subject.servers()?.connection_limit_per_replica?;
        let opened = fleet.connections(1, fleet.per_pool(subject.todays()?.settings())?);
        let lead = format!(
            "An instance can open {} connections, and Cloud Run's built-in socket to Cloud SQL allows {limit}.",
            count(opened)
        );
        let rest = format!(
            "Use a pool size of {}, or a private IP and then give cloud_sql_socket=no.",
            count(subject.sizing.size)
        );
        let severity = error_if(preset.is_some() || subject.is_given("cloud_sql_socket"));
        (opened > limit.into()).then(|| Draft::new(Code::OverLimit, severity, lead, rest))
    };
    Vec::from_iter(over())
}

fn overrun(users: &[User], limit: &Limit) -> Option<Draft> {
    if let Some(unbounded) = users.iter().find(|user| user.today(true).is_none()) {
        return unbounded.service.as_ref().map(|subject| without_bound(subject, limit));
    }
    users.iter().find(|user| user.has_today)?;
    let is_over =
        |in_rollout: &bool| User::todays_total(users, *in_rollout) > Some(limit.allowed.into());
    let in_rollout = [false, true].into_iter().find(is_over)?;
    let (total, clause) = (count(User::todays_total(users, in_rollout)?), &limit.clause);
    let (lead, rest) = match users {
        [User { service: Some(subject), .. }] => alone(subject, limit, in_rollout)?,
        [proxy] => (
            format!("{} can open {total} server connections, and {clause}.", proxy.name),
            format!(
                "That counts each of its pools in each process; the advice comes to {}.",
                count(proxy.advised)
            ),
        ),
        _ => {
            let part =
                |user: &User| Some(format!("{} {}", user.name, count(user.today(in_rollout)?)));
            let who =
                if in_rollout { "In a rollout the services" } else { "Together the services" };
            let parts = users.iter().filter_map(part).collect::<Vec<_>>().join(" + ");
            (
                format!("{who} can open {total} connections, and {clause}."),
                format!("That is {parts}."),
            )
        }
    };
    let code = if in_rollout { Code::OverLimitInRollout } else { Code::OverLimit };
    Some(Draft::new(code, error_if(limit.is_known), lead, rest))
}

fn alone(subject: &Subject, limit: &Limit, in_rollout: bool) -> Option<(String, String)> {
    let (fleet, today, clause) = (&subject.demand.fleet, subject.today.as_ref()?, &limit.clause);
    let (per_pool, connections) = (
        fleet.per_pool(today.evaluation.settings())?,
        if in_rollout { today.peak } else { today.scaled_out }?,
    );
    let replicas = if in_rollout { fleet.peak } else { fleet.scaled_out };
    let is_product = connections == fleet.connections(replicas, per_pool);
    let working =
        if is_product { product(subject, replicas, per_pool) } else { count(connections) };
    if !in_rollout {
        return Some((
            format!("Today's settings can open {working} connections, and {clause}."),
            format!("{}.", instead(subject)),
        ));
    }
    let slower = subject
        .servers()
        .and_then(|it| SlowerRollout::to(it, fleet.most_replicas(limit.allowed, per_pool)));
    let slower = slower.map(|it| {
        format!(", or keep {} and roll out with {}", count(per_pool), remedies::slower_rollout(&it))
    });
    let rest = format!(
        "The {} outside a rollout fit, but old replicas keep their pools while new ones start. {}{}.",
        count(today.scaled_out?),
        instead(subject),
        slower.unwrap_or_default(),
    );
    Some((format!("A rollout can open {working} connections, and {clause}."), rest))
}

fn without_bound(subject: &Subject, limit: &Limit) -> Draft {
    let (fleet, clause) = (&subject.demand.fleet, &limit.clause);
    let whose = subject
        .service()
        .name
        .as_ref()
        .map_or_else(|| "Today's pool".to_owned(), |name| format!("The pool of {name}"));
    if subject.service().pool.today.is_some_and(|today| !today.is_pool_size_known) {
        let lead = format!(
            "{whose} is as large as the machine has CPUs, which is not known, and {clause}."
        );
        let rest = format!(
            "In a container those are the node's. With more than {} the fleet overruns, so set the size and give it as max_open.",
            count(fleet.most_that_fits(limit.allowed, fleet.peak))
        );
        return Draft::new(Code::OverLimit, Severity::Warning, lead, rest);
    }
    let lead =
        format!("{whose} has no size limit, so one slow moment can take every slot, and {clause}.");
    Draft::new(Code::OverLimit, Severity::Error, lead, format!("{}.", instead(subject)))
}

fn instead(subject: &Subject) -> String {
    match subject.advised_environments() {
        _ if subject.verdict() == Verdict::Infeasible => {
            "No settings are both safe and enough, so take one of the remedies".to_owned()
        }
        Some(Environments { strategy, concurrency, .. }) if strategy.releases() => {
            format!(
                "Release connections after each request, with a concurrency of {}",
                count(concurrency)
            )
        }
        Some(environments) => {
            format!("Reserve a concurrency of {}", count(environments.concurrency))
        }
        None if subject.workers().is_some() => "Run fewer workers".to_owned(),
        None => format!("Use a pool size of {}", count(subject.sizing.size)),
    }
}

fn with_a_server_lost(users: &[User], database: &Database) -> Option<Draft> {
    let left = database.usable_slots_on_a_bad_day();
    let total = User::todays_total(users, true)
        .filter(|all| *all > left.into() && users.iter().any(|it| it.has_today))?;
    let lead = format!(
        "If one of the {} is lost, today's {} connections do not fit the {} usable slots that are left.",
        counted(database.servers, "read replica"),
        count(total),
        count(left),
    );
    Some(Draft::new(Code::OverLimitInRollout, Severity::Warning, lead, ""))
}

/// Where it is not the CPU, the threads or a concurrency limit, which have findings of their own.
fn no_size_fits(subjects: &[Subject]) -> Option<Draft> {
    let lacks_room = |it: &&Subject| {
        matches!(it.shortfalls.first(), Some(Shortfall::Room | Shortfall::ProxyRoom))
    };
    let short = subjects
        .iter()
        .find(lacks_room)
        .filter(|_| subjects.iter().all(|it| it.demand.overloaded_cpu().is_none()))?;
    let rests_on_known = |it: &Subject| {
        let is_by_load = it.demand.load.is_some()
            && it.sizing.fits
            && it.needs.least_that_works > it.demand.deadlock_free_size();
        it.service().requests.are_holds_known
            || !(is_by_load || it.demand.load.is_some() && it.servers().is_none())
    };
    let is_known = short.demand.database.is_limit_known && subjects.iter().all(rests_on_known);
    let lead =
        if subjects.len() > 1 { services::summary(subjects) } else { summary::of_service(short) };
    Some(Draft::new(Code::NoCapFits, error_if(is_known), lead, ""))
}
