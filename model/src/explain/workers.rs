//! Services without a pool. Each thread of each worker keeps a connection, so the workers are the setting.

use super::arithmetic::product;
use super::subject::Subject;
use crate::base::words::{count, counted};
use crate::plan::Advice;
use crate::system::Workers;

/// `8 workers of 4 threads`
pub fn described(workers: Workers) -> String {
    match workers.threads_each {
        1 => counted(workers.count, "worker"),
        threads => {
            format!("{} of {}", counted(workers.count, "worker"), counted(threads, "thread"))
        }
    }
}

/// What stands in place of the pool size.
pub fn advice(subject: &Subject) -> Option<Advice> {
    let (workers, fleet) = (subject.workers()?, &subject.demand.fleet);
    let most = subject.sizing.room.map(|room| {
        let most = fleet.most_that_fits(room, fleet.peak) / workers.threads_each;
        format!(
            " Against {}, a replica can run at most {}.",
            subject.room(),
            counted(most, "worker")
        )
    });
    Some(Advice {
        key: "processes".to_owned(),
        label: "Workers per replica".to_owned(),
        name: subject.library().names.max_open.to_owned(),
        value: count(workers.count),
        today: Some(count(workers.count)),
        reason: format!(
            "There is no pool to size: {} keep {}, and at worst that is {}.{}",
            described(workers),
            counted(subject.sizing.size, "connection"),
            product(subject, fleet.peak, subject.sizing.size),
            most.unwrap_or_default(),
        ),
    })
}

pub fn no_room(subject: &Subject) -> Option<String> {
    Some(format!(
        "No setting fits: with no pool, {} of {} keep {} at the worst moment, against {}.",
        counted(subject.demand.fleet.peak, "replica"),
        described(subject.workers()?),
        counted(subject.sizing.connections, "connection"),
        subject.room(),
    ))
}
