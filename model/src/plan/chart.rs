//! What to draw, without saying how. Every number is finite.

contract! {
    pub struct Chart {
        /// `wait-by-cap`, `wait-by-traffic`, `waits-over-time`, `connections-over-time`, `budget`,
        /// `rollout`, `shutdown`, `lambda`, `services`, or a drill's id followed by `-served`, `-waits` or
        /// `-connections`.
        pub id: String,
        pub title: String,
        /// How to read it, in a sentence or two.
        pub caption: String,
        pub form: ChartForm,
        pub x: Axis,
        pub y: Axis,
        pub series: Vec<Series>,
        pub marks: Vec<Mark>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum ChartForm {
        Lines,
        /// Each value holds until the next point.
        Steps,
        /// One bar for each of the x axis's categories, with the series stacked in order.
        Bars,
    }

    pub struct Axis {
        pub label: String,
        pub unit: Unit,
        /// For bars: a point's `x` is an index into these.
        pub categories: Vec<String>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Unit {
        Count,
        PerSecond,
        /// Waits, which span orders of magnitude and are often exactly 0.
        Milliseconds,
        /// Elapsed time, from a fraction of a second to days.
        Seconds,
    }

    pub struct Series {
        pub name: String,
        pub role: Role,
        pub points: Vec<Point>,
    }

    #[derive(Copy)]
    pub struct Point {
        pub x: f64,
        /// Null where the pool is saturated.
        pub y: Option<f64>,
        /// The 95% interval of sampling error, where there is one.
        pub low: Option<f64>,
        pub high: Option<f64>,
    }

    /// A labelled line across the chart, at a value of one axis.
    pub struct Mark {
        pub label: String,
        pub on: Dimension,
        pub at: f64,
        pub role: Role,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Dimension {
        X,
        Y,
    }

    /// What a series or mark stands for, so that it looks the same in every chart.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Role {
        Recommended,
        Today,
        /// Not to be crossed: the ceiling, the usable slots, SIGKILL.
        Limit,
        /// Context: the floor, the target, other clients.
        Reference,
        /// One of several peers, told apart by their order.
        Peer,
        /// What is being tried on the page. No plan has it.
        Trial,
    }
}
