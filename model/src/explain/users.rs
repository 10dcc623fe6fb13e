//! Whoever holds connections against one limit: the services and proxies at a database, or the
//! services at a proxy.

use super::subject::Subject;
use crate::analysis::ProxyAnalysis;

pub struct User<'a> {
    pub name: String,
    /// Absent for a proxy.
    pub service: Option<Subject<'a>>,
    /// The most connections: with the least that works, with a bad day's need, and as advised.
    pub least: u64,
    pub bad_day: u64,
    pub advised: u64,
    pub has_today: bool,
    /// Today, scaled out and mid-rollout; `None` if unbounded. One with no settings of today counts as advised.
    scaled_out: Option<u64>,
    peak: Option<u64>,
}

pub fn users_of<'a>(database: usize, subjects: &[Subject<'a>]) -> Vec<User<'a>> {
    let direct =
        subjects.iter().filter(|it| it.service().pool.database == database && it.proxy.is_none());
    let proxies =
        subjects[0].analysis.proxies.iter().filter(|it| it.demand.proxy.database == database);
    direct
        .map(User::of_service)
        .chain(proxies.map(|proxy| User::of_proxy(proxy, subjects)))
        .collect()
}

pub fn clients_of<'a>(proxy: &ProxyAnalysis, subjects: &[Subject<'a>]) -> Vec<User<'a>> {
    proxy.demand.services.iter().map(|at| User::of_service(&subjects[*at])).collect()
}

impl<'a> User<'a> {
    fn of_service(subject: &Subject<'a>) -> Self {
        let (sizing, fleet, today) =
            (&subject.sizing, &subject.demand.fleet, subject.today.as_ref());
        let at = |size| sizing.lever.connections(&subject.demand, size);
        let advised_scaled_out =
            sizing.connections.min(fleet.connections(fleet.scaled_out, sizing.pool_size()));
        Self {
            name: subject.name().to_owned(),
            service: Some(*subject),
            least: at(sizing.claim.least_that_works),
            bad_day: at(sizing.claim.bad_day),
            advised: sizing.connections,
            has_today: today.is_some(),
            scaled_out: today.map_or(Some(advised_scaled_out), |today| today.scaled_out),
            peak: today.map_or(Some(sizing.connections), |today| today.peak),
        }
    }

    fn of_proxy(proxy: &ProxyAnalysis, subjects: &[Subject]) -> Self {
        let (kind, advised) =
            (proxy.demand.proxy.kind.label(), proxy.database_connections(&proxy.advised.0));
        let today =
            proxy.today.as_ref().map_or(advised, |(setup, _)| proxy.database_connections(setup));
        let at = |shared: u32| {
            u64::from(shared.saturating_add(proxy.sizing.pinned))
                * u64::from(proxy.demand.proxy.pools())
        };
        Self {
            name: match proxy.demand.services[..] {
                [only] if subjects.len() > 1 => format!("{}'s {kind}", subjects[only].name()),
                _ => kind.to_owned(),
            },
            service: None,
            least: at(proxy.needs.least_that_works),
            bad_day: at(proxy.needs.bad_day),
            advised,
            has_today: proxy.today.is_some(),
            scaled_out: Some(today),
            peak: Some(today),
        }
    }

    pub fn today(&self, in_rollout: bool) -> Option<u64> {
        if in_rollout { self.peak } else { self.scaled_out }
    }

    pub fn todays_total(users: &[Self], in_rollout: bool) -> Option<u64> {
        users.iter().try_fold(0, |all: u64, user| Some(all.saturating_add(user.today(in_rollout)?)))
    }

    pub fn advised_total(users: &[Self]) -> u64 {
        users.iter().fold(0, |all, user| all.saturating_add(user.advised))
    }
}
