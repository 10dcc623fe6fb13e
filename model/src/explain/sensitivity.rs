//! The input that the advice depends on most, in a sentence.

use super::subject::{Subject, need};
use crate::analysis::{Doubt, Sensitivity, Shortfall};
use crate::base::words::{count, duration, number};

pub fn describe(subject: &Subject, found: &Sensitivity) -> String {
    let (input, value) = match found.doubt {
        Doubt::MedianHold(time) => ("the median hold", duration(time)),
        Doubt::P99Hold(time) => ("the p99 hold", duration(time)),
        Doubt::SlowHold(time) => ("the slow hold time", duration(time)),
        Doubt::Traffic(rate) => ("the traffic", format!("{} requests a second", number(rate))),
    };
    let size = subject.sizing.size;
    let result = match found.shortfall {
        Some(Shortfall::DatabaseCpu | Shortfall::BadDayDatabaseCpu) => {
            "the database's CPU is the limit".to_owned()
        }
        Some(Shortfall::Threads) => "the threads run out".to_owned(),
        Some(Shortfall::BadDayThreads) => "a bad day runs out of threads".to_owned(),
        Some(Shortfall::ProxyRoom | Shortfall::BadDayProxyRoom) => {
            "the proxy needs more connections than fit".to_owned()
        }
        Some(Shortfall::Room) => {
            format!("it takes {}, which does not fit", need(found.needs.least_that_works))
        }
        Some(_) => {
            format!("a bad day takes {}, for which there is no room", need(found.needs.bad_day))
        }
        None if subject.shortfalls.is_empty() && found.needs.bad_day > size => {
            format!("use {}", count(found.pool_size))
        }
        None if found.needs.least_that_works > size => format!("use {}", count(found.pool_size)),
        None => {
            return format!(
                "The advice is robust: even if {input} is really {value}, {} will do.",
                count(size)
            );
        }
    };
    format!("The advice is most sensitive to {input}: if it is really {value}, {result}.")
}
