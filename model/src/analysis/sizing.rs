//! Fits every service's and proxy's needs into the databases' slots and the proxies' client limits.

use super::allocation::{Claim, Fill, Usage, allocate};
use super::demand::Demand;
use super::evaluator::Evaluator;
use super::functions::Environments;
use super::needs::{Lever, Needs, most_for_cpu, most_for_platform};
use super::proxy::ProxyDemand;
use crate::base::maths::least_passing;
use crate::sim::MAX_POOL_SIZE;
use crate::system::{Database, System};

/// A system's demands, and what each is known to need.
#[derive(Clone)]
pub struct Requirements {
    pub databases: Vec<Database>,
    pub demands: Vec<Demand>,
    pub needs: Vec<Needs>,
    pub proxies: Vec<ProxyDemand>,
    pub proxy_needs: Vec<Needs>,
}

/// What every service and proxy gets.
pub struct Sizing {
    pub services: Vec<ServiceSizing>,
    pub proxies: Vec<ProxySizing>,
}

#[derive(Clone, Copy, Debug)]
pub struct ServiceSizing {
    pub lever: Lever,
    pub claim: Claim,
    /// Of the lever: a pool size, or a concurrency.
    pub size: u32,
    /// The most that its fleet opens, at the database or at its proxy.
    pub connections: u64,
    /// The database's slots that are its own or its proxy's: what they take, and a part of the rest.
    pub slots: u32,
    /// The connections that its fleet may open; `None` behind a proxy that takes any number.
    pub room: Option<u32>,
    /// Whether the limits that it counts against hold, all of them and after losing a server.
    pub fits: bool,
    pub fits_with_a_server_lost: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ProxySizing {
    /// Server connections of one pool: all, those that pinned clients keep, and those granted for sharing.
    pub pool_size: u32,
    pub pinned: u32,
    pub shared: u32,
    pub clients: u64,
}

impl Requirements {
    /// `for_bad_day` is false where it is only asked whether the traffic can be carried at all.
    pub fn of(system: &System, for_bad_day: bool, evaluator: &Evaluator) -> Self {
        let demands = Demand::of_system(system);
        let proxies = system.proxies.iter().enumerate();
        let proxies: Vec<_> =
            proxies.map(|(at, proxy)| ProxyDemand::new(at, proxy, &demands)).collect();
        Self {
            databases: system.databases.clone(),
            needs: demands
                .iter()
                .map(|one| Needs::of_service(one, for_bad_day, evaluator))
                .collect(),
            proxy_needs: proxies.iter().map(|one| one.needs(for_bad_day, evaluator)).collect(),
            demands,
            proxies,
        }
    }

    pub fn size(&self) -> Sizing {
        let options = |(demand, needs): (&Demand, &Needs)| Lever::options(demand, *needs);
        let mut options: Vec<_> = self.demands.iter().zip(&self.needs).map(options).collect();
        loop {
            let levers: Vec<_> = options.iter().map(|options| options[0]).collect();
            let contest = Contest { requirements: self, levers: &levers };
            let claims = contest.claims();
            let sizes = allocate(&claims, &|sizes, fill| contest.usage(sizes, fill));
            let sizing = contest.sizing(&claims, &sizes);
            let mut has_changed = false;
            for (options, sized) in options.iter_mut().zip(&sizing.services) {
                if options.len() > 1 && !sized.has_what_its_lever_is_for() {
                    options.remove(0);
                    has_changed = true;
                }
            }
            if !has_changed {
                return sizing;
            }
        }
    }

    /// The most connections that a service opens with today's settings; `None` if nothing bounds them.
    /// Outside a rollout, that is with the fleet scaled out.
    pub fn todays_connections(&self, service: usize, in_rollout: bool) -> Option<u64> {
        let demand = &self.demands[service];
        let today = demand.service.pool.today.filter(|today| today.is_pool_size_known)?;
        let (fleet, per_pool) = (&demand.fleet, demand.fleet.per_pool(&today.effective)?);
        let peak = match Environments::today(demand) {
            Some(environments) => environments.peak_connections(per_pool),
            None => fleet.connections(fleet.peak, per_pool),
        };
        Some(if in_rollout {
            peak
        } else {
            peak.min(fleet.connections(fleet.scaled_out, per_pool))
        })
    }

    /// Of so many connections of a service today, those that are pinned.
    pub fn pinned_today(&self, service: usize, connections: u64) -> f64 {
        let demand = &self.demands[service];
        let releases = Environments::today(demand).is_some_and(|today| today.strategy.releases());
        if releases { 0.0 } else { connections as f64 * demand.service.pool.pinned_share }
    }
}

impl ServiceSizing {
    pub fn pool_size(&self) -> u32 {
        match self.lever {
            Lever::PoolSize => self.size,
            Lever::Concurrency { pool_size, .. } => pool_size,
        }
    }

    /// The largest pool size that fits at the fleet's worst moment; `None` if nothing limits it.
    pub fn most_that_fits(&self, demand: &Demand) -> Option<u32> {
        let Some(environments) = self.lever.environments(demand, self.size) else {
            let by_room =
                self.room.map(|room| demand.fleet.most_that_fits(room, demand.fleet.peak));
            return [by_room, most_for_cpu(demand), most_for_platform(demand)]
                .into_iter()
                .flatten()
                .min();
        };
        let room = self.room?;
        let overruns = &mut |size| environments.peak_connections(size) > room.into();
        Some(least_passing(1, room.saturating_add(1), 1, overruns) - 1)
    }

    /// Connections are worth keeping only if a bad day's fit; releasing need only carry the traffic.
    fn has_what_its_lever_is_for(&self) -> bool {
        let Claim { least_that_works, bad_day, most, .. } = self.claim;
        let wanted = if self.lever.keeps_connections() { bad_day } else { least_that_works };
        self.fits && self.size >= wanted.min(most)
    }
}

/// The claims are those of the services, and then two for each proxy: on shared connections, and on its pool.
struct Contest<'a> {
    requirements: &'a Requirements,
    levers: &'a [Lever],
}

impl Contest<'_> {
    fn claims(&self) -> Vec<Claim> {
        let all = self.requirements;
        let of_service = |at: usize| {
            let demand = &all.demands[at];
            let is_limitless = demand.service.pool.pinned_share == 0.0;
            let slots = match demand.proxy.as_ref().filter(|_| is_limitless) {
                Some(proxy) => proxy.client_limit().unwrap_or(u32::MAX),
                None => demand.database.usable_slots(),
            };
            self.levers[at].claim(demand, all.needs[at], slots)
        };
        let mut claims: Vec<_> = (0..all.demands.len()).map(of_service).collect();
        for (proxy, needs) in all.proxies.iter().zip(&all.proxy_needs) {
            let pinned = proxy.services.iter().map(|at| {
                self.pinned_clients(*at, claims[*at].today.unwrap_or(claims[*at].smallest))
            });
            let pinned = proxy.pinned_per_pool(pinned.sum());
            claims.extend([proxy.shared_claim(*needs, pinned), proxy.pool_claim(*needs)]);
        }
        claims
    }

    fn connections(&self, service: usize, size: u32) -> u64 {
        self.levers[service].connections(&self.requirements.demands[service], size)
    }

    fn pinned_clients(&self, service: usize, size: u32) -> f64 {
        let share = self.requirements.demands[service].service.pool.pinned_share;
        let can_pin = share > 0.0 && self.levers[service].keeps_connections();
        if can_pin { share * self.connections(service, size) as f64 } else { 0.0 }
    }

    fn proxy_sizing(&self, number: usize, sizes: &[u32]) -> ProxySizing {
        let proxy = &self.requirements.proxies[number];
        let members = || proxy.services.iter().map(|at| (*at, sizes[*at]));
        let clients =
            members().map(|(at, size)| self.connections(at, size)).fold(0, u64::saturating_add);
        let pinned =
            proxy.pinned_per_pool(members().map(|(at, size)| self.pinned_clients(at, size)).sum());
        let own = &sizes[self.levers.len() + 2 * number..];
        // Server connections beyond one for each client would go unused.
        let reachable = clients.div_ceil(proxy.proxy.processes.into()).min(u32::MAX.into()) as u32;
        let needed = own[0].saturating_add(pinned).min(reachable);
        ProxySizing {
            pool_size: proxy.settable(needed.max(own[1])),
            pinned,
            shared: own[0],
            clients,
        }
    }

    /// The slots of each database, and then the client limit of each proxy.
    fn usage(&self, sizes: &[u32], fill: Fill) -> Vec<Usage> {
        let all = self.requirements;
        let slots = |database: &Database| match fill {
            Fill::All => database.usable_slots(),
            _ => fill.of(database.usable_slots()).min(database.usable_slots_on_a_bad_day()),
        };
        let unused = |database| Usage { taken: 0, allowed: slots(database).into() };
        let mut usage: Vec<_> = all.databases.iter().map(unused).collect();
        for (at, demand) in all.demands.iter().enumerate().filter(|(_, one)| one.proxy.is_none()) {
            let taken = &mut usage[demand.service.pool.database].taken;
            *taken = taken.saturating_add(self.connections(at, sizes[at]));
        }
        for (number, ProxyDemand { proxy, .. }) in all.proxies.iter().enumerate() {
            let sized = self.proxy_sizing(number, sizes);
            let taken = &mut usage[proxy.database].taken;
            *taken = taken.saturating_add(u64::from(sized.pool_size) * u64::from(proxy.pools()));
            let allowed = proxy.client_limit().map_or(u64::MAX, |limit| fill.of(limit).into());
            usage.push(Usage { taken: sized.clients, allowed });
        }
        usage
    }

    fn sizing(&self, claims: &[Claim], sizes: &[u32]) -> Sizing {
        let (all, usage) = (self.requirements, self.usage(sizes, Fill::All));
        let proxies: Vec<_> =
            (0..all.proxies.len()).map(|at| self.proxy_sizing(at, sizes)).collect();
        let of_service = |at: usize| {
            let (demand, size) = (&all.demands[at], sizes[at]);
            let (pool, connections) = (&demand.service.pool, self.connections(at, size));
            let at_database = usage[pool.database];
            let at_proxy = pool.proxy.map(|number| usage[all.databases.len() + number]);
            let taken = pool.proxy.map_or(connections, |number| {
                u64::from(proxies[number].pool_size) * u64::from(all.proxies[number].proxy.pools())
            });
            let slots = at_database.share_for(taken);
            let room = match pool.proxy.zip(at_proxy) {
                None => Some(slots),
                Some((number, at_proxy)) => {
                    let by_limit =
                        (at_proxy.allowed < u64::MAX).then(|| at_proxy.share_for(connections));
                    let by_pinning =
                        self.room_for_pinned(number, &proxies[number], slots, (at, size));
                    by_limit.into_iter().chain(by_pinning).min()
                }
            };
            let by_platform = most_for_platform(demand).unwrap_or(u32::MAX);
            ServiceSizing {
                lever: self.levers[at],
                claim: claims[at],
                size,
                connections,
                slots,
                room,
                fits: size <= by_platform
                    && at_proxy.into_iter().chain([at_database]).all(|it| it.taken <= it.allowed),
                fits_with_a_server_lost: at_database.taken
                    <= demand.database.usable_slots_on_a_bad_day().into(),
            }
        };
        Sizing { services: (0..all.demands.len()).map(of_service).collect(), proxies }
    }

    /// The clients of a service that fit, with a server connection for each that is pinned.
    fn room_for_pinned(
        &self,
        number: usize,
        sized: &ProxySizing,
        slots: u32,
        (service, size): (usize, u32),
    ) -> Option<u32> {
        let (proxy, own) =
            (&self.requirements.proxies[number].proxy, self.pinned_clients(service, size));
        let processes = f64::from(proxy.processes);
        let needed = self.requirements.proxy_needs[number].least_that_works;
        let for_pinned = f64::from((slots / proxy.pools()).saturating_sub(needed)) * processes;
        let part = own / (f64::from(sized.pinned) * processes);
        let is_alone = self.requirements.proxies[number].services.len() == 1;
        let room = for_pinned * if is_alone { 1.0 } else { part };
        let share = self.requirements.demands[service].service.pool.pinned_share;
        (own > 0.0).then(|| ((room / share) as u32).min(MAX_POOL_SIZE * 100))
    }
}

impl Usage {
    /// The part of the limit that falls to one of its users, in proportion to what each takes.
    fn share_for(&self, own: u64) -> u32 {
        (u128::from(self.allowed) * u128::from(own) / u128::from(self.taken.max(1))) as u32
    }
}
