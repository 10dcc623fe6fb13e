//! The database's own limits on a statement and on a wait for a lock.

use super::Prescription;
use crate::base::Seconds;
use crate::library::Template;

pub(super) static TEMPLATES: &[Template] = &[
    Template {
        id: "database-timeouts",
        title: "Timeouts in PostgreSQL",
        language: "sql",
        when: "«!mysql»«?statement_timeout»",
        code: &[r#"
ALTER ROLE "«name»" SET statement_timeout = '«statement_timeout:ms»ms';
ALTER ROLE "«name»" SET lock_timeout = '«lock_timeout:ms»ms';"#],
        note: &[WHY, "
Put in the service's own role; they apply to its new connections.
Migrations and reports need another role, or SET statement_timeout = 0."],
        ..Template::DATABASE
    },
    Template {
        id: "database-timeouts",
        title: "Timeouts in MySQL",
        language: "sql",
        when: "«?mysql»«?statement_timeout»",
        code: &["
SET SESSION innodb_lock_wait_timeout = «lock_timeout:s», lock_wait_timeout = «lock_timeout:s»
  /*!50708 , max_execution_time = «statement_timeout:ms» */
  /*M! , max_statement_time = «statement_timeout» */;"],
        note: &[WHY, "
«!rds_proxy»Run it on each of the service's new connections, so that migrations and reports keep their own limits.
«?rds_proxy»Make it RDS Proxy's initialization query: sent by a client, SET can pin the connection.
MySQL and MariaDB each run their own comment, and MySQL's limit covers only SELECT."],
        ..Template::DATABASE
    },
];

const WHY: &str = "
These end a slow or blocked query before the driver's «query_timeout:words» does, which stops its work and spares its connection.
They cannot free a connection whose server is gone.";

/// The server's error has the rest of the query timeout to reach the client.
const SHARE_OF_QUERY_TIMEOUT: f64 = 0.9;
const USUAL_LOCK_TIMEOUT: Seconds = 10.0;

impl Prescription<'_> {
    pub(super) fn statement_timeout(&self) -> Option<Seconds> {
        let driver = self.settings.query_timeout_s?;
        let early = (SHARE_OF_QUERY_TIMEOUT * driver * 1000.0).round() / 1000.0;
        let (faults, hold) = (&self.service.faults, self.service.requests.longest_hold());
        // It must not fail a query that the drills let through.
        let in_drills = (faults.stall_length + hold).max(faults.slowdown_factor * hold);
        Some(early.max(in_drills.ceil()).min(driver))
    }

    pub(super) fn lock_timeout(&self) -> Option<Seconds> {
        let past_stall = USUAL_LOCK_TIMEOUT.max(2.0 * self.service.faults.stall_length);
        Some(past_stall.min(self.statement_timeout()?))
    }
}
