//! The fast way through a warm pool whose acquires do not depend on each other.
//!
//! Each acquire starts when it has arrived and the earliest connection is free, so no event queue
//! is needed. The waiters' order decides only who is served at each of those moments. The draws
//! are made once and replayed for every pool size.

use std::collections::VecDeque;

use super::agenda::Agenda;
use super::random::{Source, Stream};
use super::schedule::{ArrivalSchedule, Arrivals};
use super::tally::{Tally, Until};
use super::waits::Waits;
use super::workload::Workload;
use crate::base::Seconds;
use crate::base::maths::{earlier, later};
use crate::pool::WaiterOrder;

/// The replay is this much cheaper per acquire than the world, so it may take that many more.
pub const REPLAY_SAVING: f64 = 3.0;
/// Acquires drawn at a time, few enough to stay in the processor's cache.
const BLOCK: usize = 1024;

#[derive(Clone, Copy)]
struct Acquire {
    arrival: Seconds,
    hold: Seconds,
}

/// When each connection is next free.
enum FreeTimes {
    /// Ascending, and padded with infinity to a size that the compiler unrolls.
    Sorted(Vec<Seconds>),
    Many(Agenda),
}

struct Candidate {
    free_times: FreeTimes,
    tally: Tally,
    is_done: bool,
    /// In random order: who waits (arrival, and whether counted), and when connections will come.
    waiters: Vec<(Seconds, bool)>,
    starts: VecDeque<Seconds>,
    order: Stream,
}

pub struct Replay<'a> {
    pub workload: &'a Workload,
    pub schedule: &'a ArrivalSchedule,
    pub order: WaiterOrder,
    pub until: Until,
    pub budget: f64,
}

impl Replay<'_> {
    /// Runs each pool size, given with its settling time in acquires. Every pool size must be able to carry the load.
    pub fn run(&self, sizes: &[(u32, f64)]) -> Vec<Waits> {
        let mut candidates: Vec<_> = sizes
            .iter()
            .map(|(size, settling)| Candidate::new(*size, self.until, *settling))
            .collect();
        let longest_settling = sizes.iter().map(|(_, settling)| *settling).fold(0.0, f64::max);
        let span = self.schedule.batch_span(self.workload, longest_settling);
        let mut arrivals = Arrivals::new(self.schedule, self.workload);
        let mut holds = Stream::new(Source::Holds);
        let (mut block, mut waits) = (Vec::new(), Vec::new());
        let (mut spans, mut spent) = (0_u32, 0.0);
        while spent < self.budget && candidates.iter().any(|candidate| !candidate.is_done) {
            spans += 1;
            let span_end = f64::from(spans) * span;
            while arrivals.time < span_end {
                let counted = self.schedule.slices[arrivals.slice].counted;
                self.draw_block(&mut arrivals, &mut holds, span_end, &mut block);
                spent += block.len() as f64;
                for candidate in candidates.iter_mut().filter(|candidate| !candidate.is_done) {
                    candidate.free_times.serve(&block, &mut waits);
                    match self.order {
                        WaiterOrder::FirstCome if counted => candidate.record_in_turn(&mut waits),
                        WaiterOrder::FirstCome => {}
                        WaiterOrder::Random => candidate.record_shuffled(&block, &waits, counted),
                    }
                }
            }
            for candidate in candidates.iter_mut().filter(|candidate| !candidate.is_done) {
                match spans {
                    1 => candidate.tally.restart(),
                    _ => candidate.is_done = candidate.tally.end_span(),
                }
            }
        }
        self.workload.effort.spend(spent * candidates.len() as f64 / REPLAY_SAVING);
        candidates.iter().map(|candidate| candidate.tally.waits()).collect()
    }

    /// Draws the next acquires of one slice.
    fn draw_block(
        &self,
        arrivals: &mut Arrivals,
        holds: &mut Stream,
        end: Seconds,
        block: &mut Vec<Acquire>,
    ) {
        let slice = arrivals.slice;
        let sampler = self.workload.hold_sampler();
        block.clear();
        while arrivals.time < end && arrivals.slice == slice && block.len() < BLOCK {
            for _ in 0..self.workload.fanout {
                block.push(Acquire { arrival: arrivals.time, hold: sampler.draw(holds) });
            }
            arrivals.advance();
        }
    }
}

impl Candidate {
    fn new(size: u32, until: Until, settling: f64) -> Self {
        Self {
            free_times: FreeTimes::new(size as usize),
            tally: Tally::new(until, settling),
            is_done: false,
            waiters: Vec::new(),
            starts: VecDeque::new(),
            order: Stream::new(Source::Order),
        }
    }

    fn record_in_turn(&mut self, waits: &mut [Seconds]) {
        // Most acquires do not wait; dropping them without a branch spares the histogram.
        let mut kept = 0;
        for index in 0..waits.len() {
            waits[kept] = waits[index];
            kept += usize::from(waits[index] > 0.0);
        }
        self.tally.record_unwaited((waits.len() - kept) as u32);
        self.tally.record_all(&waits[..kept]);
    }

    fn record_shuffled(&mut self, block: &[Acquire], waits: &[Seconds], counted: bool) {
        let mut unwaited = block.len() as u32;
        for (acquire, wait) in block.iter().zip(waits).filter(|(_, wait)| **wait > 0.0) {
            self.serve_waiters_until(acquire.arrival);
            self.waiters.push((acquire.arrival, counted));
            self.starts.push_back(acquire.arrival + wait);
            unwaited -= 1;
        }
        self.serve_waiters_until(block[block.len() - 1].arrival);
        self.tally.record_unwaited(if counted { unwaited } else { 0 });
    }

    #[inline]
    fn serve_waiters_until(&mut self, now: Seconds) {
        while let Some(start) = self.starts.pop_front_if(|start| *start <= now) {
            let (arrival, counted) = self.waiters.swap_remove(self.order.index(self.waiters.len()));
            if counted {
                self.tally.record(start - arrival);
            }
        }
    }
}

impl FreeTimes {
    const LARGEST_SORTED: usize = 64;

    fn new(size: usize) -> Self {
        if size > Self::LARGEST_SORTED {
            return Self::Many(Agenda::filled(size as u32, 0.0));
        }
        let mut times = vec![0.0; size];
        times.resize(size.next_multiple_of(if size <= 16 { 4 } else { 16 }), f64::INFINITY);
        Self::Sorted(times)
    }

    /// Gives each acquire the earliest free connection, and notes its wait.
    fn serve(&mut self, block: &[Acquire], waits: &mut Vec<Seconds>) {
        waits.resize(block.len(), 0.0);
        match self {
            Self::Sorted(times) => match times.len() {
                4 => serve_sorted::<4>(times, block, waits),
                8 => serve_sorted::<8>(times, block, waits),
                12 => serve_sorted::<12>(times, block, waits),
                16 => serve_sorted::<16>(times, block, waits),
                32 => serve_sorted::<32>(times, block, waits),
                48 => serve_sorted::<48>(times, block, waits),
                _ => serve_sorted::<{ Self::LARGEST_SORTED }>(times, block, waits),
            },
            Self::Many(times) => {
                for (acquire, wait) in block.iter().zip(waits) {
                    let start = later(acquire.arrival, times.first_time());
                    times.set(times.first_slot(), start + acquire.hold);
                    *wait = start - acquire.arrival;
                }
            }
        }
    }
}

fn serve_sorted<const N: usize>(stored: &mut [Seconds], block: &[Acquire], waits: &mut [Seconds]) {
    let mut times: [Seconds; N] = std::array::from_fn(|index| stored[index]);
    for (acquire, wait) in block.iter().zip(waits) {
        let start = later(acquire.arrival, times[0]);
        let end = start + acquire.hold;
        *wait = start - acquire.arrival;
        // Drops the first time and inserts `end` in order, with no branch to mispredict.
        for index in 0..N - 1 {
            times[index] = earlier(times[index + 1], later(times[index], end));
        }
        times[N - 1] = later(times[N - 1], end);
    }
    stored.copy_from_slice(&times);
}
