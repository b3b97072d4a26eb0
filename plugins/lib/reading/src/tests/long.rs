//! Long files, for which there is a quick way.

use pozzolan_sdk::Host;
use pozzolan_sdk::random::{self, RngExt};

use super::shown;
use crate::{Account, Options, bulk, split, tabulate};

#[test]
fn the_quick_way_gives_what_the_slow_one_does_or_gives_up() {
    const SURPRISES: [&str; 22] = [
        "",
        "-",
        "NaN",
        "NA",
        "007",
        "1e-3",
        "1,234",
        "1.234",
        "-0",
        "12345678901234567890",
        " 5",
        "\"5\"",
        "broken",
        "Mean",
        "# a note",
        "\"a\nb\"",
        "\"a\"\"b\"",
        "1\n\n2",
        "0.1234567890123456789",
        "5 kN",
        "+3",
        "13/02/2026",
    ];
    let (mut random, mut quick) = (random::seeded(4), 0);
    for case in 0..88 {
        let (separator, mark) = [(",", "."), (";", ","), ("\t", "."), (";", ".")][random.random_range(0..4)];
        let mut rows = vec![["id", "day", "load [kN]", "count", "gauge"].map(String::from)];
        for i in 0..random.random_range(4000..9000) {
            let load = format!("{:.*}", case % 4, random.random_range(-500.0..500.0));
            let gauge = (random.random::<f64>() * 10f64.powi(random.random_range(-3..9))).to_string();
            let day = format!("2026-02-{:02}", 1 + i % 28);
            rows.push([
                format!("B{i}"),
                day,
                load.replace('.', mark),
                i.to_string(),
                gauge.replace('.', mark),
            ]);
        }
        let row = if case % 2 == 0 { rows.len() - 1 } else { random.random_range(2000..rows.len()) };
        rows[row][[0, 1, 2, 3, 3, 4][random.random_range(0..6)]] = SURPRISES[case % 22].into();
        let lines: Vec<String> = rows.iter().map(|row| row.join(separator)).collect();
        let text = format!("Width: 150 mm\n\n{}\n", lines.join(["\n", "\r\n"][case % 3 % 2]));

        let (options, separator) = (Options::default(), separator.as_bytes()[0]);
        let (mut ours, mut theirs) = (Account::default(), Account::default());
        let Some(table) = bulk::read(&text, separator, &options, &mut ours, Host::NONE) else { continue };
        let slow = tabulate(vec![split::split(text, separator).unwrap()], &options, &mut theirs, Host::NONE);
        assert!(shown(&table.unwrap()) == shown(&slow.unwrap()), "case {case}");
        assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "case {case}");
        quick += 1;
    }
    assert!((20..80).contains(&quick), "{quick}");
}
