//! How a database's cores, or a proxy's few connections, stretch the holds of every pool.

use std::rc::Rc;

/// What the fleet's pools share.
#[derive(Clone, PartialEq)]
pub struct Congestion {
    pub pools: f64,
    pub processor: Option<Rc<Processor>>,
    /// The most acquires that a proxy lets through at once.
    pub proxy_servers: Option<f64>,
}

/// Cores shared equally by the acquires that want one. The rest of a hold needs no core.
///
/// This is the finite-source queue, whose result does not depend on the holds' distribution.
#[derive(PartialEq)]
pub struct Processor {
    cores: f64,
    cpu_share: f64,
    /// The speed of holds with 1, 1 + `stride`, 1 + 2 `stride`… in flight, until the cores are full.
    speeds: Vec<f64>,
    stride: f64,
}

const TABLE_POINTS: f64 = 64.0;
/// The cores count as kept busy from this utilisation.
const BUSY: f64 = 0.98;

impl Processor {
    /// `cpu_share` is the part of an unstretched hold that is spent on a core.
    pub fn new(cores: f64, cpu_share: f64) -> Self {
        let cpu_share = cpu_share.clamp(1e-9, 1.0 - 1e-9);
        let always_full = (cores + 6.0 * cores.sqrt() + 6.0) / cpu_share;
        let stride = (always_full / TABLE_POINTS).ceil();
        let speeds = (0..=(always_full / stride) as u32)
            .map(|point| 1.0 + f64::from(point) * stride)
            .map(|in_flight| busy_cores(in_flight, cores, cpu_share) / (in_flight * cpu_share))
            .collect();
        Self { cores, cpu_share, speeds, stride }
    }

    /// The fewest acquires in flight that keep the cores busy.
    pub fn enough_in_flight(&self) -> f64 {
        let busy = |in_flight: f64| in_flight * self.cpu_share * self.speed(in_flight);
        let points = (0..self.speeds.len()).map(|point| 1.0 + point as f64 * self.stride);
        let last = 1.0 + self.speeds.len() as f64 * self.stride;
        points.into_iter().find(|in_flight| busy(*in_flight) >= BUSY * self.cores).unwrap_or(last)
    }

    fn speed(&self, in_flight: f64) -> f64 {
        let cores_full = self.cores / (in_flight * self.cpu_share);
        let position = (in_flight - 1.0).max(0.0) / self.stride;
        match self.speeds.get(position as usize..).and_then(|rest| rest.first_chunk()) {
            Some([from, to]) => cores_full.min(from + (to - from) * position.fract()),
            None => cores_full,
        }
    }
}

fn busy_cores(in_flight: f64, cores: f64, cpu_share: f64) -> f64 {
    let odds = cpu_share / (1.0 - cpu_share);
    let (mut weight, mut total, mut busy, mut wanting) = (1.0, 1.0, 0.0, 1.0_f64);
    // Further terms only add states in which every core is busy, and that is nearly all of them by then.
    let last = in_flight.min(cores + 500.0);
    while wanting <= last && weight > 1e-9 && busy < cores * (1.0 - 1e-5) {
        weight *= (in_flight - wanting + 1.0) * odds / wanting.min(cores);
        total += weight;
        busy += weight * wanting.min(cores);
        // The weights would overflow otherwise.
        (weight, busy, total) = (weight / total, busy / total, 1.0);
        wanting += 1.0;
    }
    busy
}

impl Congestion {
    /// The speed of holds, 1 being unstretched, with this many in flight in the whole fleet.
    pub(super) fn speed(&self, in_flight: f64) -> f64 {
        let admitted = self.proxy_servers.map_or(in_flight, |servers| in_flight.min(servers));
        admitted / in_flight * self.processor.as_ref().map_or(1.0, |cpu| cpu.speed(admitted))
    }

    pub(super) fn speed_when_all_hold(&self, each: f64) -> f64 {
        self.speed(each * self.pools)
    }

    /// The mean speed of one pool's holds while it has `own` of them.
    ///
    /// The other pools' holds come and go like a birth-death chain. A pool with many in flight is
    /// evidence that the others have many too, which is what makes congestion hit all at once.
    pub(super) fn speed_while_holding(&self, own: f64, size: f64, load: f64) -> f64 {
        let (others_load, most) = (load * (self.pools - 1.0), size * (self.pools - 1.0));
        if most == 0.0 {
            return self.speed(own);
        }
        let growth = |others: f64| others_load / (others * self.speed(own + others));
        let (mut likeliest, mut above) = (0.0, most + 1.0);
        for _ in 0..64 {
            let middle = ((likeliest + above) / 2.0_f64).floor();
            match middle {
                _ if middle <= likeliest => break,
                _ if growth(middle) >= 1.0 => likeliest = middle,
                _ => above = middle,
            }
        }
        // Acquires that queue for the other pools keep those full, so that state lasts much longer.
        let backed_up = 1.0 / (1.0 - growth(most)).max(1e-9);
        let stay = |others: f64| if others == most { backed_up } else { 1.0 };
        let (mut total, mut speed) =
            (stay(likeliest), stay(likeliest) * self.speed(own + likeliest));
        for direction in [-1.0, 1.0] {
            let (mut others, mut weight) = (likeliest, 1.0);
            while weight > 1e-6 {
                let stride = 1.0 + ((others - likeliest).abs() / 8.0).floor();
                let next = (others + direction * stride).clamp(0.0, most);
                let step = (next - others).abs();
                if step == 0.0 {
                    break;
                }
                weight *= libm::pow(growth((others + next + 1.0) / 2.0), direction * step);
                let mass = weight * (step - 1.0 + stay(next));
                total += mass;
                speed += mass * self.speed(own + next);
                others = next;
            }
        }
        speed / total
    }

    /// The speed at which a pool's holds balance its load.
    pub(super) fn typical_speed(&self, size: f64, load: f64) -> f64 {
        if load >= size * self.speed_when_all_hold(size) {
            return self.speed_when_all_hold(size);
        }
        let speed_at = |own: f64| self.speed_while_holding((own + 1.0).min(size), size, load);
        let (mut low, mut high) = (load, size);
        for _ in 0..16 {
            let middle = (low * high).sqrt();
            if middle * speed_at(middle) >= load { high = middle } else { low = middle }
        }
        speed_at(high)
    }
}
