//! Inputs that were not given: those that the answer assumes, and those that it therefore cannot check.

use super::subject::{Subject, database_name};
use crate::analysis::Rollout;
use crate::base::words::{count, counted, duration, number, significant};
use crate::library::LibraryId;
use crate::plan::Assumption;
use crate::pool::SettingKey;
use crate::scenario::Field;
use crate::system::presets::limit_query;
use crate::system::{Functions, ProxyKind, Runtime, ServerPlatform, Servers};

/// Collects a text for each key that matters and was not given.
struct Missing<'a> {
    subject: &'a Subject<'a>,
    found: Vec<Assumption>,
}

impl Missing<'_> {
    fn add(&mut self, key: &str, matters: bool, text: impl Into<String>) {
        if matters && !self.subject.is_given(key) {
            self.found.push(Assumption { key: key.to_owned(), text: text.into() });
        }
    }

    fn applies(&self, key: &str) -> bool {
        let service = self.subject.service().name.as_deref();
        Field::find(key).is_some_and(|field| field.applies(self.subject.scenario.inputs(), service))
    }
}

/// Each text follows "Not checked:".
pub fn unchecked(subject: &Subject) -> Vec<Assumption> {
    let (demand, requests) = (&subject.demand, &subject.service().requests);
    let (database, name) = (&demand.database, database_name(&demand.database));
    let mut missing = Missing { subject, found: Vec::new() };
    missing.add(
        "max_connections",
        !database.is_limit_known,
        format!("{name}'s real limit, which {} gives", limit_query(database.engine)),
    );
    let runs_today = demand.proxy.as_ref().filter(|proxy| proxy.todays_pool_size.is_some());
    missing.add(
        "proxy_clients",
        runs_today.is_some_and(|proxy| proxy.is_client_limit_unknown()),
        "today's max_client_conn, which is only 100 by default",
    );
    let Some(load) = &demand.load else {
        missing.add("rps", true, "waits, drills and CPU, which need the traffic");
        return missing.found;
    };
    missing.add(
        "latency_p50",
        !requests.are_holds_known,
        "the real hold time, on which every size depends",
    );
    let acquires = load.all.sustained_peak_rate() * load.all.acquires_per_request();
    let allowance = database.all_cores().map(|cores| {
        let each = duration(significant(cores / acquires, 2));
        format!(", whose {} cores run out if each hold takes {each} of CPU", number(cores))
    });
    missing.add(
        "db_cpu_time",
        load.cpu.is_none(),
        format!("{name}'s CPU{}", allowance.unwrap_or_default()),
    );
    missing.add(
        "request_time",
        subject.service().runtime.threads().is_some(),
        format!(
            "how long a request really runs, which decides the {}",
            subject.servers().map_or("concurrency", |_| "threads")
        ),
    );
    missing.found
}

pub fn of_database(subject: &Subject) -> Option<Assumption> {
    let database = &subject.demand.database;
    let (limit, query) = (count(database.connection_limit), limit_query(database.engine));
    let text = match database.preset {
        _ if !database.is_limit_known => {
            format!("The connection limit is assumed to be {limit}. {query} gives the true one.")
        }
        Some(preset) if preset.is_estimate && !subject.is_given("max_connections") => {
            format!(
                "The limit of {limit} for {} is an estimate. {query} gives the true one.",
                preset.label
            )
        }
        _ => return None,
    };
    Some(Assumption { key: "max_connections".to_owned(), text })
}

pub fn of_service(subject: &Subject) -> Vec<Assumption> {
    let is_alone = subject.analysis.services.len() == 1;
    let mut missing =
        Missing { subject, found: Vec::from_iter(of_database(subject).filter(|_| is_alone)) };
    match &subject.service().runtime {
        Runtime::Servers(servers) => of_servers(&mut missing, servers),
        Runtime::Functions(functions) => of_functions(&mut missing, functions),
    }
    of_traffic(&mut missing);
    if subject.library().id == LibraryId::Generic {
        of_generic_pool(&mut missing);
    }
    let is_version_unknown = missing.applies("hikari_version")
        && !subject.is_given("spring_boot")
        && !subject.is_given("dial_pause");
    missing.add(
        "hikari_version",
        is_version_unknown,
        "HikariCP is assumed to be older than 6.3, with no keepalive by default and lifetimes that end nearly together.",
    );
    let has_pgbouncer =
        subject.demand.proxy.as_ref().is_some_and(|it| it.kind == ProxyKind::PgBouncer);
    missing.add(
        "proxy_mode",
        has_pgbouncer,
        "PgBouncer is assumed to run in transaction mode, which is not its default.",
    );
    missing.found
}

fn of_generic_pool(missing: &mut Missing) {
    let text = "The pool is assumed to serve callers in order, to connect only when none is idle, to lend \
        the connection returned last without testing it, and to have every setting that is advised.";
    missing.found.push(Assumption { key: "library".to_owned(), text: text.to_owned() });
    let Some(today) = missing.subject.service().todays_settings() else { return };
    for key in [SettingKey::MaxOpen, SettingKey::AcquireTimeout] {
        let (name, value) = (key.label().to_lowercase(), today.shown(key));
        missing.add(key.id(), true, format!("Today's {name} is assumed to be {value}."));
    }
}

fn of_traffic(missing: &mut Missing) {
    let service = missing.subject.service();
    let Some(traffic) = &service.traffic else { return };
    let holds = service.requests.holds;
    missing.add(
        "latency_p50",
        true,
        format!("The median hold is assumed to be {}.", duration(holds.median)),
    );
    missing.add(
        "latency_p99",
        true,
        format!("The p99 hold is assumed to be {}.", duration(holds.usual_above(0.01))),
    );
    let connect_time = duration(service.network.connect_time);
    missing.add(
        "connect_time",
        true,
        format!("Opening a connection is assumed to take {connect_time}."),
    );
    if let Some(burst) = traffic.burst() {
        missing.add(
            "burst_factor",
            true,
            format!("A burst is assumed to be {} × the rate.", number(burst.factor)),
        );
        missing.add(
            "burst_length",
            true,
            format!("A burst is assumed to last {}.", duration(burst.length)),
        );
        let every = duration(burst.every.unwrap_or(0.0));
        missing.add(
            "burst_every",
            burst.every.is_some(),
            format!("A burst is assumed to start every {every}."),
        );
    }
    missing.add(
        "caller_timeout",
        service.callers.are_patient(),
        "In the drills, callers are assumed to wait for ever and not to retry.",
    );
}

fn of_servers(missing: &mut Missing, servers: &Servers) {
    missing.add("replicas", true, "One replica is assumed.");
    let has_workers = servers.workers.is_some();
    missing.add("processes", has_workers, "A replica is assumed to run one worker.");
    missing.add(
        "pool_close",
        has_workers,
        "Today's connections are assumed to be persistent; each-request says that they are not.",
    );
    let is_cloud_run = servers.platform == ServerPlatform::CloudRun && !has_workers;
    missing.add(
        "threads",
        is_cloud_run,
        "An instance is assumed to run 80 requests at once, which is Cloud Run's default.",
    );
    missing.add(
        "cloud_sql_socket",
        servers.connection_limit_per_replica.is_some(),
        "The database is assumed to be reached over Cloud Run's built-in Cloud SQL socket, which allows 100 connections an instance.",
    );
    let Some(rollout) = Rollout::of(servers) else { return };
    let remedy = if rollout.is_tunable { " Its timings may show less." } else { "" };
    let peak = counted(rollout.peak(), "replica");
    missing.add(
        "startup_time",
        rollout.startup.is_none(),
        format!("A rollout is assumed to double the fleet to {peak}.{remedy}"),
    );
    let lingering = duration(rollout.lingering);
    missing.add(
        "drain_time",
        rollout.startup.is_some(),
        format!("A stopping replica is assumed to keep its connections for {lingering}."),
    );
}

fn of_functions(missing: &mut Missing, functions: &Functions) {
    missing.add(
        "concurrency",
        true,
        format!("The function is assumed to share an account's limit of {}, of which 100 cannot be reserved.", count(functions.concurrency)),
    );
    missing.add(
        "request_time",
        missing.subject.demand.load.is_some(),
        "A request is assumed to last only as long as its holds. Real ones last longer, and need more environments.",
    );
    missing.add(
        "warm_time",
        true,
        format!("An unused environment is assumed to stay for {}.", duration(functions.warm_time)),
    );
    missing.add(
        "pool_close",
        !functions.todays_strategy.releases(),
        "Today's function is assumed never to close its connections: SIGTERM reaches it only with an extension and a handler.",
    );
}
