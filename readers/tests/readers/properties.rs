//! Claims about many seeded inputs.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use readers::traffic;

use crate::*;

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

#[test]
fn any_series_keeps_its_peak_and_mean_in_any_order_and_locale() {
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let (points, step) = (20 + dice.below(2000), dice.pick(&[1, 15, 60, 300]));
        let quarters: Vec<_> = (0..points).map(|_| 1 + dice.below(400_000)).collect();
        let (separator, decimal) = dice.pick(&[(",", "."), (";", ","), ("\t", ","), ("\t", ".")]);
        let mut rows: Vec<_> = (quarters.iter().enumerate())
            .map(|(index, quarters)| {
                let rate = (*quarters as f64 / 4.0).to_string().replace('.', decimal);
                format!("{}{separator}{rate}\n", 1_772_460_000 + index * step)
            })
            .collect();
        (0..points).for_each(|index| rows.swap(index, dice.below(points)));
        let found = traffic(rows.concat().as_bytes(), &Inputs::default()).unwrap();
        promises::of_traffic(&found);
        let (peak, sum) = (*quarters.iter().max().unwrap(), quarters.iter().sum::<usize>());
        assert_eq!(
            (found.points, found.step_s, found.peak_rps),
            (points, step as f64, peak as f64 / 4.0),
            "seed {seed}"
        );
        assert!(
            (found.mean_rps * 4.0 * points as f64 / sum as f64 - 1.0).abs() < 1e-8,
            "seed {seed}"
        );
        assert!(found.rates.len() as f64 * found.rates_step_s >= found.span_s, "seed {seed}");
    }
}

#[test]
fn unrelated_lines_do_not_change_a_diagnosis() {
    let noise = [
        "2026/01/02 03:00:30 GET /cart status=200 size=512 took=3ms\n",
        "{\"level\":\"info\",\"msg\":\"batch done\",\"total\":40,\"timeout\":30,\"name\":\"mailer\"}\n",
        "\tat example.Cart.load(Cart.java:42)\n",
        "workers active=3 idle=1 max=4\n",
        "\n",
    ];
    let samples =
        [go(0, 20, 0, 100, "5s", 0), go(1, 20, 0, 5100, "4m40s", 0), go(2, 20, 0, 9900, "9m", 0)];
    let clean = read(&samples.concat());
    for seed in 0..300 {
        let mut dice = Dice::new(seed);
        let mut paste = String::new();
        for sample in &samples {
            paste.push_str(sample);
            (0..dice.below(5)).for_each(|_| paste.push_str(dice.pick(&noise)));
        }
        let noisy = read(&paste);
        assert_eq!(
            (&noisy.findings, filled(&noisy.fill)),
            (&clean.findings, filled(&clean.fill)),
            "{paste}"
        );
    }
}

#[test]
fn a_steady_pool_is_seldom_taken_for_a_leaking_one() {
    let false_alarms = (0..2000).filter(|seed| {
        let mut dice = Dice::new(*seed);
        let (samples, busy) = (3 + dice.below(18) as u32, 1 + dice.below(10));
        // Each of 100 callers is in the database with a small chance.
        let mut in_use = || (0..100).filter(|_| dice.below(100) < busy).count().min(19) as u32;
        let paste: String =
            (0..samples).map(|minute| go(minute, in_use(), 1, 0, "0s", 0)).collect();
        !faults(&read(&paste)).is_empty()
    });
    let false_alarms = false_alarms.count();
    assert!(false_alarms < 20, "{false_alarms} of 2000");
}

#[test]
fn a_value_may_end_anywhere_in_what_is_searched_for_it() {
    for gap in 0..200 {
        let paste = format!("replicas: 3\nmaxSurge:{}25%\n", " ".repeat(gap));
        assert_eq!(scenario(&read(&paste)).replicas, 3);
    }
}

#[test]
fn damaged_input_is_read_or_refused_and_its_fills_are_valid() {
    let sources = [
        include_str!("diagnoses.rs"),
        include_str!("formats.rs"),
        include_str!("settings.rs"),
        include_str!("traffic.rs"),
        include_str!("manifest.yaml"),
    ];
    let corpus = sources.concat().replace("\\n", "\n").replace("\\\"", "\"");
    let splinters =
        ["0", "-1", "1e308", "99999999999999999999", "NaN", "\"", "\n", "{", ",", "é", "\\", "ms"];
    for seed in 0..5000 {
        let mut dice = Dice::new(seed);
        let start = dice.below(corpus.len() - 800);
        let mut bytes = corpus.as_bytes()[start..start + dice.below(800)].to_vec();
        for _ in 0..dice.below(6) {
            let at = dice.below(bytes.len() + 1);
            bytes.splice(at..(at + dice.below(3)).min(bytes.len()), dice.pick(&splinters).bytes());
        }
        diagnose(&bytes, &Inputs::default()).iter().for_each(promises::of_diagnosis);
        traffic(&bytes, &Inputs::default()).iter().for_each(promises::of_traffic);
    }
}
