//! Prometheus rules and queries. They read counters only as increases over a window, because a
//! lifetime total stays large long after the trouble has passed.

use super::Prescription;
use crate::base::Seconds;
use crate::base::words::significant;
use crate::library::Template;
use crate::plan::Forecast;

pub(super) static TEMPLATES: &[Template] = &[
    Template {
        id: "prometheus-rules",
        title: "Prometheus alerts",
        language: "yaml",
        when: "«!lambda»«?metric.in_use»",
        code: &[r#"
groups:
  - name: "«name»-pool"
    rules:
      - alert: PoolNearlyFull
        expr: avg_over_time(«metric.in_use»{job="«name»"«metric.in_use_labels»}[5m]) > «alert.in_use»
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most of the pool's connections are in use. Its size is «cap».
      - alert: PoolStuck
        expr: min_over_time(«metric.in_use»{job="«name»"«metric.in_use_labels»}[5m]) >= «cap»
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No connection has been free for 10 minutes. Look for a leak, a lock or overload.
«?alert.queue»      - alert: PoolQueueing
        expr: rate(«metric.wait_seconds»{job="«name»"}[5m]) > «alert.queue»
        expr: avg_over_time(«metric.waiting»{job="«name»"}[5m]) > «alert.queue»
«?alert.queue»        for: 10m
«?alert.queue»        labels: {severity: warning}
«?alert.queue»        annotations:
«?alert.queue»          summary: More callers wait for a connection than the plan allows.
«?metric.timeouts»      - alert: PoolTimeouts
«?metric.timeouts»        # increase() misses a counter that first appears above zero.
«?metric.timeouts»        expr: >-
          ((«metric.timeouts»{job="«name»"} unless «metric.timeouts»{job="«name»"} offset 5m)
          or increase(«metric.timeouts»{job="«name»"}[5m])) > «alert.timeouts»
«?metric.timeouts»        labels: {severity: warning}
«?metric.timeouts»        annotations:
«?metric.timeouts»          summary: Callers gave up waiting for a connection.
«?metric.acquires»      - alert: PoolFailing
«?metric.acquires»        expr: >-
«?metric.acquires»          sum((«metric.timeouts»{job="«name»"} unless «metric.timeouts»{job="«name»"} offset 3m)
«?metric.acquires»          or increase(«metric.timeouts»{job="«name»"}[3m]))
          > «alert.timeout_share» * (sum(increase(«metric.acquires»{job="«name»"}[3m])) or vector(0))
«?metric.acquires»        for: 5m
«?metric.acquires»        labels: {severity: critical}
«?metric.acquires»        annotations:
«?metric.acquires»          summary: For 5 minutes, acquires have been timing out.
«?metric.turnover»      - alert: PoolChurning
«?metric.turnover»        expr: >-
          increase(«metric.turnover»{job="«name»"}[15m])
          + increase(«metric.turnover_2»{job="«name»"}[15m])
          + increase(«metric.turnover_3»{job="«name»"}[15m])
«?metric.turnover»          > «alert.turnover»
«?metric.turnover»        for: 15m
«?metric.turnover»        labels: {severity: warning}
«?metric.turnover»        annotations:
«?metric.turnover»          summary: Connections are replaced faster than the pool's timers explain.
«?metric.cap»      - alert: PoolCapDiffers
        expr: «metric.cap»{job="«name»"} != «cap»
«?metric.cap»        for: 30m
«?metric.cap»        labels: {severity: warning}
«?metric.cap»        annotations:
«?metric.cap»          summary: The pool does not run with the size that was planned.
      - alert: PoolsOverBudget
        expr: sum(«metric.open»{job="«name»"}) > «alert.fleet»
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The fleet holds more connections than were budgeted. Count its replicas and pools.
          description: The database has «alert.usable» slots for this and its other services."#],
        note: &[SETUP],
        ..Template::MONITORING
    },
    Template {
        id: "prometheus-queries",
        title: "Prometheus queries",
        language: "promql",
        when: "«!lambda»«?metric.in_use»",
        code: &[r#"

# Connections in use, per pool.
# Forecast: «alert.in_use_forecast» of «cap».
avg_over_time(«metric.in_use»{job="«name»"«metric.in_use_labels»}[5m])
«?alert.queue»
«?alert.queue»# Callers waiting, per pool.
«?alert.queue»# Forecast: «alert.queue_forecast».
rate(«metric.wait_seconds»{job="«name»"}[5m])
avg_over_time(«metric.waiting»{job="«name»"}[5m])
«?metric.turnover»
«?metric.turnover»# Connections replaced per second, in the fleet.
«?metric.turnover»# Forecast: «alert.turnover_forecast».
sum(rate(«metric.turnover»{job="«name»"}[15m]))
+ sum(rate(«metric.turnover_2»{job="«name»"}[15m]))
+ sum(rate(«metric.turnover_3»{job="«name»"}[15m]))
«?metric.holds»
«?metric.holds»# Mean hold time in seconds.
«?metric.holds»# Forecast: «alert.hold_forecast».
sum(rate(«metric.holds»_sum{job="«name»"}[5m])) / sum(rate(«metric.holds»_count{job="«name»"}[5m]))

# Connections open in the fleet. Budget: «alert.fleet».
sum(«metric.open»{job="«name»"})"#],
        note: &["Run one at a time.", SETUP],
        ..Template::MONITORING
    },
];

const SETUP: &str = "
«metric.setup»
Change job=\"«name»\" to your own label.";

/// The windows in the rules above.
const SHORT_WINDOW: Seconds = 300.0;
const LONG_WINDOW: Seconds = 900.0;
/// An alert waits for this many times the forecast, so that ordinary noise stays quiet.
const MARGIN: f64 = 3.0;

impl Prescription<'_> {
    pub(super) fn alert_number(&self, name: &str) -> Option<f64> {
        let rounded = |number| significant(number, 3);
        match name {
            "in_use" => Some(rounded(self.in_use_threshold())),
            "queue" => self.queue_threshold().map(rounded),
            "timeouts" => Some(self.timeouts_threshold().floor()),
            "timeout_share" => Some(rounded(self.paging_timeout_share())),
            "turnover" => Some(self.turnover_threshold().ceil()),
            "fleet" => self.fleet_threshold(),
            "usable" => self.proxy.is_none().then_some(self.database.usable_slots().into()),
            "in_use_forecast" => Some(rounded(self.in_use(self.forecast?))),
            "queue_forecast" => Some(significant(self.queue(self.forecast?.wait_mean_ms?)?, 2)),
            "turnover_forecast" => Some(significant(self.forecast?.connects_per_s, 2)),
            "hold_forecast" => Some(rounded(self.forecast?.hold_mean_ms / 1000.0)),
            _ => unreachable!("bug: {name} is not a value"),
        }
    }

    fn per_pool(&self, fleet: f64) -> f64 {
        let servers = self.service.runtime.servers();
        fleet / servers.map_or(1.0, |it| f64::from(it.replicas) * f64::from(it.processes))
    }

    fn in_use(&self, forecast: &Forecast) -> f64 {
        (self.per_pool(forecast.throughput_per_s) * forecast.hold_mean_ms / 1000.0).min(self.cap())
    }

    /// Callers waiting in one pool at a given mean wait, by Little's law.
    fn queue(&self, wait_ms: f64) -> Option<f64> {
        Some(self.per_pool(self.forecast?.throughput_per_s) * wait_ms / 1000.0)
    }

    /// Halfway from the forecast to the cap, and from 80% to 95% of the cap.
    fn in_use_threshold(&self) -> f64 {
        let expected = self.forecast.map_or(0.0, |forecast| self.in_use(forecast));
        ((expected + self.cap()) / 2.0).clamp(0.8 * self.cap(), 0.95 * self.cap())
    }

    /// A mean wait of a quarter of the p99's target is about where that target is missed.
    fn queue_threshold(&self) -> Option<f64> {
        let metrics = &self.service.pool.library.metrics;
        metrics.waiting.or(metrics.wait_seconds)?;
        let expected_ms = self.forecast.filter(|f| !f.saturated).and_then(|f| f.wait_mean_ms);
        let allowed_ms = self.service.goals.wait_target * 1000.0 / 4.0;
        let queue = self.queue((MARGIN * expected_ms.unwrap_or(0.0)).max(allowed_ms));
        Some(queue.map_or(1.0, |queue| queue.max(0.1)))
    }

    /// Behind a proxy, the budget at the database says nothing of what the pools hold.
    fn fleet_threshold(&self) -> Option<f64> {
        if self.proxy.is_none() {
            return Some(self.peak_connections as f64);
        }
        let pools = f64::from(self.shutdown?.peak_replicas)
            * f64::from(self.service.runtime.servers()?.processes);
        Some(pools * self.cap())
    }

    fn expected_timeout_share(&self) -> f64 {
        self.forecast.filter(|forecast| !forecast.saturated).map_or(0.0, |it| it.timeout_share)
    }

    fn timeouts_threshold(&self) -> f64 {
        let acquires = self.forecast.map_or(0.0, |it| self.per_pool(it.throughput_per_s));
        MARGIN * self.expected_timeout_share() * acquires * SHORT_WINDOW
    }

    fn paging_timeout_share(&self) -> f64 {
        (MARGIN * self.expected_timeout_share()).clamp(0.01, 0.5)
    }

    /// At least a cold start plus all that the timers could retire, whatever the traffic.
    fn turnover_threshold(&self) -> f64 {
        let timers = [self.settings.max_idle_time_s, self.settings.max_lifetime_s];
        let rounds: f64 = timers.into_iter().flatten().map(|time| LONG_WINDOW / time).sum();
        let expected = self.forecast.map_or(0.0, |forecast| self.per_pool(forecast.connects_per_s));
        (MARGIN * expected * LONG_WINDOW).max(self.cap() * (1.0 + rounds))
    }
}
