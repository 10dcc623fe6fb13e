//! How far old and new replicas overlap in a deploy.
//!
//! The controller replaces replicas in waves, one start-up time apart. It does not count those that
//! are terminating, yet they keep their connections until they exit. A new replica is taken to hold
//! its connections from the moment it is created.

use super::shutdown::Shutdown;
use crate::base::Seconds;
use crate::system::{Portion, ServerPlatform, Servers};

#[derive(Clone, Copy, Debug)]
pub struct Rollout {
    pub replicas: u32,
    pub surge: u32,
    pub unavailable: u32,
    /// `None` is the worst case: every new replica is up before any old one exits.
    pub startup: Option<Seconds>,
    /// From a replica's being told to stop until its connections are gone.
    pub lingering: Seconds,
    /// Cloud Run starts a whole new revision, and has no setting to hold that back.
    pub is_tunable: bool,
}

impl Rollout {
    /// `None` where replicas do not overlap by waves.
    pub fn of(servers: &Servers) -> Option<Self> {
        let defaults = match servers.platform {
            ServerPlatform::Kubernetes => (Portion::Percent(25), Portion::Percent(25)),
            ServerPlatform::Ecs | ServerPlatform::CloudRun => {
                (Portion::Percent(100), Portion::Count(0))
            }
            ServerPlatform::Static => return None,
        };
        let is_tunable = servers.platform != ServerPlatform::CloudRun;
        let replicas = servers.max_replicas;
        let is_ecs = servers.platform == ServerPlatform::Ecs;
        let resolve = |given: Option<Portion>, default, rounds_up: bool| {
            match given.filter(|_| is_tunable).unwrap_or(default) {
                // ECS takes only whole percentages, so a count gets the least that allows it.
                Portion::Count(count) if is_ecs => {
                    replicas * Portion::least_percent(count.min(replicas), replicas) / 100
                }
                Portion::Count(count) => count.min(replicas),
                Portion::Percent(percent) if rounds_up => (replicas * percent).div_ceil(100),
                Portion::Percent(percent) => replicas * percent / 100,
            }
        };
        let (surge, unavailable) = match (
            resolve(servers.max_surge, defaults.0, !is_ecs),
            resolve(servers.max_unavailable, defaults.1, false),
        ) {
            // ECS stalls, and the remedy that keeps every task serving is to let one more start.
            (0, 0) if is_ecs => (resolve(Some(Portion::Count(1)), defaults.0, false), 0),
            (0, 0) => (0, 1),
            resolved => resolved,
        };
        Some(Self {
            replicas,
            surge,
            unavailable,
            startup: servers.startup_time.filter(|time| is_tunable && *time > 0.0),
            lingering: Shutdown::today(servers).lingering(),
            is_tunable,
        })
    }

    /// The most replicas that hold connections at once.
    pub fn peak(&self) -> u32 {
        let overlap = self.overlapping_waves();
        let alive = |wave: u32| {
            self.replicas + self.started(wave)
                - wave.checked_sub(overlap).map_or(0, |w| self.stopped(w))
        };
        // The count rises until the first wave exits, stays level, and falls after the last starts.
        let last = self.waves() - 1;
        [(overlap - 1).min(last), overlap.min(last), last].map(alive).into_iter().max().unwrap_or(0)
    }

    /// The waves whose old replicas can still be there when a new wave starts, that one included.
    pub fn overlapping_waves(&self) -> u32 {
        self.startup
            .map_or(u32::MAX, |startup| ((self.lingering / startup) as u32).saturating_add(1))
    }

    /// Each moment at which the count of replicas changes, with the new count.
    pub fn timeline(&self) -> Vec<(Seconds, u32)> {
        let waves = self.waves();
        let startup = self.startup.unwrap_or(self.lingering.max(1.0) / f64::from(waves + 1));
        let lingering =
            if self.startup.is_some() { self.lingering } else { self.lingering.max(1.0) };
        let starts = (0..waves).map(|wave| (f64::from(wave) * startup, true, wave));
        let exits = (0..=waves).map(|wave| (f64::from(wave) * startup + lingering, false, wave));
        let mut changes: Vec<_> = starts.chain(exits).collect();
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut started, mut exited) = (0, 0);
        let count = |(time, is_start, wave)| {
            if is_start {
                started = self.started(wave)
            } else {
                exited = self.stopped(wave)
            }
            (time, self.replicas + started - exited)
        };
        changes.into_iter().map(count).collect()
    }

    /// How far apart waves must be for the overlap to stay, where each replica lingers so long.
    /// `None` where nothing limits the overlap.
    pub fn wave_spacing(&self, platform: ServerPlatform, lingering: Seconds) -> Option<Seconds> {
        let startup = self.startup.filter(|_| self.peak() < 2 * self.replicas)?;
        let spacing = (lingering / f64::from(self.overlapping_waves())).floor() + 1.0;
        Some(if platform == ServerPlatform::Kubernetes { startup.max(spacing) } else { startup })
    }

    fn waves(&self) -> u32 {
        self.replicas.div_ceil(self.surge + self.unavailable)
    }

    fn started(&self, wave: u32) -> u32 {
        (wave + 1).saturating_mul(self.surge + self.unavailable).min(self.replicas)
    }

    fn stopped(&self, wave: u32) -> u32 {
        (wave.saturating_mul(self.surge + self.unavailable) + self.unavailable).min(self.replicas)
    }
}

/// A rollout's settings, changed so that each wave outlasts the last one's shutdown.
#[derive(Clone, Copy, Debug)]
pub struct SlowerRollout {
    pub surge: Portion,
    pub unavailable: Portion,
    pub startup: Seconds,
}

impl SlowerRollout {
    /// The largest surge that keeps the peak within a count of replicas, which today's rollout
    /// passes. With no room for a surge, one replica at a time is taken down first.
    pub fn to(servers: &Servers, most_replicas: u32) -> Option<Self> {
        let today = Rollout::of(servers)
            .filter(|today| today.is_tunable && today.peak() > most_replicas)?;
        let room = (most_replicas.checked_sub(today.replicas)? / 2).min(today.replicas);
        let (surge, least, none) = if servers.platform == ServerPlatform::Ecs {
            // A lower percentage would stall a deploy while the service is not scaled out.
            let least = Portion::least_percent(1, servers.replicas);
            let tasks = |percent: &u32| today.replicas * percent / 100;
            let fitting = (least..=100).rev().filter(|percent| tasks(percent) <= room);
            (
                fitting.max_by_key(tasks).map(Portion::Percent),
                Portion::Percent(least),
                Portion::Percent(0),
            )
        } else {
            ((room > 0).then_some(Portion::Count(room)), Portion::Count(1), Portion::Count(0))
        };
        let (surge, unavailable) = match surge {
            Some(surge) => (surge, none),
            None if servers.replicas > 1 => (none, least),
            // Taking the only replica down is an outage.
            None => return None,
        };
        let startup = today.startup.unwrap_or(0.0).max(today.lingering.floor() + 1.0);
        let changed = Servers {
            max_surge: Some(surge),
            max_unavailable: Some(unavailable),
            startup_time: Some(startup),
            ..servers.clone()
        };
        // The advice allows for the loss of one replica, and no more.
        let slowed = Rollout::of(&changed).filter(|slowed| slowed.unavailable <= 1)?;
        (slowed.peak() <= most_replicas).then_some(Self { surge, unavailable, startup })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rollout(replicas: u32, surge: u32, unavailable: u32, startup: Option<f64>) -> Rollout {
        Rollout { replicas, surge, unavailable, startup, lingering: 30.0, is_tunable: true }
    }

    #[test]
    fn terminating_replicas_come_on_top_of_the_surge() {
        assert_eq!(rollout(10, 3, 2, None).peak(), 20);
        assert_eq!(rollout(10, 3, 2, Some(60.0)).peak(), 18);
        assert_eq!(rollout(10, 1, 0, Some(60.0)).peak(), 12);
        assert_eq!(rollout(10, 1, 0, Some(12.0)).peak(), 14);
        assert_eq!(rollout(10, 0, 1, Some(60.0)).peak(), 11);
    }

    #[test]
    fn the_peak_is_the_highest_point_of_the_timeline() {
        for replicas in 1..=13 {
            for (surge, unavailable) in [(1, 0), (0, 1), (2, 1), (3, 3), (replicas, 0)] {
                for startup in [None, Some(1.0), Some(15.0), Some(30.0), Some(31.0)] {
                    let rollout =
                        rollout(replicas, surge.min(replicas), unavailable.min(replicas), startup);
                    let timeline = rollout.timeline();
                    assert_eq!(
                        timeline.iter().map(|(_, count)| *count).max(),
                        Some(rollout.peak()),
                        "{rollout:?}"
                    );
                    assert_eq!(timeline.last().map(|(_, count)| *count), Some(replicas));
                }
            }
        }
    }
}
