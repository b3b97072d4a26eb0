//! Tests the text formats that name themselves. Random records are written in each, and must come back whole.

use pozzolan_sdk::random::{self, Random, RngExt};
use serde_json::json;

use super::{assert_reads, outcome, pick, read};

/// A record of a load and a deflection, with a reading every half second.
struct Record {
    loads: Vec<f64>,
    deflections: Vec<f64>,
    /// A format that has segments starts one after so many readings.
    segment_length: usize,
    decimal_mark: &'static str,
}

impl Record {
    fn new(random: &mut Random) -> Self {
        let length = random.random_range(1..70);
        // With three decimals, a mark could also be taken to group thousands.
        let mut channel =
            || Vec::from_iter((0..length).map(|_| f64::from(random.random_range(-9000..9000)) / 1000.0));
        Self {
            loads: channel(),
            deflections: channel(),
            segment_length: random.random_range(3..40),
            decimal_mark: pick(random, &[".", ","]),
        }
    }

    fn times(&self) -> Vec<f64> {
        (0..self.loads.len()).map(|row| row as f64 / 2.0).collect()
    }

    fn spell(&self, number: f64) -> String {
        format!("{number:.3}").replace('.', self.decimal_mark)
    }

    /// Returns a line for each reading.
    fn lines(&self, has_times: bool) -> Vec<String> {
        let line = |(row, time): (usize, f64)| {
            let time = if has_times { self.spell(time) } else { String::new() };
            format!("{time}\t{}\t{}\n", self.spell(self.loads[row]), self.spell(self.deflections[row]))
        };
        self.times().into_iter().enumerate().map(line).collect()
    }

    fn as_labview(&self, has_times: bool) -> String {
        let mut text = format!(
            "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDecimal_Separator\t{}\nX_Columns\t{}\n\
             ***End_of_Header***\t\n",
            self.decimal_mark,
            if has_times { "One" } else { "No" }
        );
        for (segment, lines) in self.lines(has_times).chunks(self.segment_length).enumerate() {
            let start = self.spell((segment * self.segment_length) as f64 / 2.0);
            let (count, interval) = (lines.len(), self.spell(0.5));
            text += &format!(
                "\t\nChannels\t2\t\t\nSamples\t{count}\t{count}\t\nY_Unit_Label\tkN\tmm\t\n\
                 X0\t{start}\t{start}\t\nDelta_X\t{interval}\t{interval}\t\n***End_of_Header***\t\t\t\n\
                 X_Value\tload\tdeflection\tComment\n{}",
                lines.concat()
            );
        }
        text
    }

    fn as_mts(&self) -> String {
        let mut text = format!("MTS793|MPT|ENU|1|2|{}|/|:|1|0|0|A\n", self.decimal_mark);
        for lines in self.lines(true).chunks(self.segment_length) {
            text += "\nData Acquisition\t\t\tTime:\t12\ts\nTime\tload\tdeflection\ns\tkN\tmm\n";
            text += &lines.concat();
        }
        text
    }

    fn as_catman(&self) -> String {
        format!(
            "HBM_CATMAN_DATAFILE_40\n02.01.2025\n10:00\nCHANNELS: 3\nSEPARATOR: 9\nMAXLINES: {}\n\n\
             Time\tload\tdeflection\ns\tkN\tmm\n{}17\t4711\t4712\n\n{}",
            self.loads.len(),
            "Filter: off\tZero =0 kN\tNot available\n".repeat(self.segment_length),
            self.lines(true).concat()
        )
    }

    /// Campbell's loggers always write a decimal point.
    fn as_toa5(&self) -> String {
        let header = "\"TOA5\",\"Lab\",\"CR1000\",\"1\",\"Std.32\",\"CPU:beam.CR1\",\"2\",\"Fast\"\n\
            \"Time\",\"load\",\"deflection\"\n\"s\",\"kN\",\"mm\"\n\"\",\"Max\",\"Smp\"\n";
        let lines = self.lines(true).into_iter().map(|line| line.replace(',', ".").replace('\t', ","));
        let lines: Vec<String> = lines.collect();
        lines.chunks(self.segment_length).map(|lines| header.to_string() + &lines.concat()).collect()
    }

    fn in_every_format(&self) -> [String; 5] {
        [self.as_labview(true), self.as_labview(false), self.as_mts(), self.as_catman(), self.as_toa5()]
    }
}

#[test]
fn a_record_comes_back_whole_from_each_format() {
    let mut random = random::seeded(20);
    for _ in 0..200 {
        let record = Record::new(&mut random);
        let line_break = pick(&mut random, &["\n", "\r\n"]);
        for file in record.in_every_format() {
            let (table, _) = read(file.replace('\n', line_break), json!({}))
                .unwrap_or_else(|error| panic!("{error}\n{file}"));
            let columns = table.layout().columns;
            let headings: Vec<String> = columns.iter().map(|column| column.heading()).collect();
            assert_eq!(headings[1..], ["load [kN]", "deflection [mm]"], "{file}");
            assert!(headings[0].ends_with(" [s]"), "{file}");
            assert_eq!(table.numbers(&columns[0].name).unwrap(), record.times(), "{file}");
            assert_eq!(table.numbers("load").unwrap(), record.loads, "{file}");
            assert_eq!(table.numbers("deflection").unwrap(), record.deflections, "{file}");
        }
    }
}

#[test]
fn a_file_that_is_cut_off_after_any_line_is_refused_or_gives_its_first_readings() {
    let mut random = random::seeded(21);
    for _ in 0..6 {
        let record = Record::new(&mut random);
        for file in record.in_every_format() {
            for (end, _) in file.match_indices('\n') {
                let start = &file[..=end];
                let loads = read(start, json!({})).and_then(|(table, _)| table.numbers("load"));
                let is_in_header = !start.contains(&record.spell(record.loads[0]).replace(',', "."))
                    && !start.contains(&record.spell(record.loads[0]));
                assert!(is_in_header || record.loads.starts_with(&loads.unwrap_or_default()), "{start}");
            }
        }
    }
}

#[test]
fn the_rules_of_each_format_are_kept() {
    assert_reads(&[
        (
            "LabVIEW Measurement,\nWriter_Version,2\nX_Columns,Multi\n***End_of_Header***,\n\
             ,\nChannels,2\nY_Unit_Label,kN,,mm\n***End_of_Header***\n\
             X_Value,a\\2Cb,X_Value,c,Comment\n0,1,0,2,first\n1,3,2,4\n",
            "X_Value [s],a,b [kN],X_Value c [s],c [mm],Comment|0,1,0,2,'first'|1,3,2,4,",
        ),
        (
            "\"TOA5\",\"Lab\"\n\"TIMESTAMP\",\"RECORD\",\"Core\"\n\"TS\",\"RN\",\"Deg C\"\n\
             \"\",\"\",\"Avg\"\n\
             \"2026-03-01 10:30:00\",0,20.5\n\"2026-03-01 11:30:00\",1,\"NAN\"\n",
            "TIMESTAMP,RECORD,Core [°C]|2026-03-01T10:30:00,0,20.5|2026-03-01T11:30:00,1,",
        ),
        (
            "HBM_CATMAN_DATAFILE_40\nSEPARATOR: 59\nt;F\ns;kN\ndt =4 ms;dt =4 ms\n\n\
             0,00;1\n0,00;2\n0,01;3\n0,01;4\n",
            "t [s],F [kN]|0,1|0.004,2|0.008,3|0.012,4",
        ),
    ]);
}

#[test]
fn a_mistyped_reading_is_named_and_not_passed_over() {
    let file = "MTS793|MPT|ENU|1|2|.|/\n\nData Acquisition\nTime\tload\ns\tkN\n0\t1\n1\t2\n2\t3x\n3\t4\n";
    let error = outcome(file, json!({}));
    assert!(error.contains("line 8") && error.contains("`3x`"), "{error}");
}
