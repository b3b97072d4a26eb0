//! Tests the reader on MATLAB files, and the way out that it gives for binary files that it cannot read.

use std::io::Write;

use flate2::write::ZlibEncoder;
use pozzolan_sdk::random::{RngExt, seeded};
use serde_json::json;

use super::workbook_details::notices;
use super::{outcome, read};

const STRUCT: u32 = 2;
const DOUBLE: u32 = 6;
const INT32: u32 = 12;
const LOGICAL: u32 = 0x0209;

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn element(data_type: u32, data: &[u8]) -> Vec<u8> {
    let mut element = [&words(&[data_type, data.len() as u32]), data].concat();
    element.resize(element.len().next_multiple_of(8), 0);
    element
}

fn variable(name: &str, flags: u32, dimensions: &[u32], values: Vec<u8>) -> Vec<u8> {
    let parts = [
        element(6, &words(&[flags, 0])),
        element(5, &words(dimensions)),
        element(1, name.as_bytes()),
        values,
    ];
    element(14, &parts.concat())
}

fn doubles(name: &str, dimensions: &[u32], values: &[f64]) -> Vec<u8> {
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    variable(name, DOUBLE, dimensions, element(9, &bytes))
}

fn compressed(variable: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(variable).unwrap();
    let packed = encoder.finish().unwrap();
    [words(&[15, packed.len() as u32]), packed].concat()
}

fn mat_file(variables: &[Vec<u8>]) -> Vec<u8> {
    [format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes(), variables.concat()].concat()
}

fn lab_file() -> Vec<u8> {
    mat_file(&[
        doubles("time", &[1, 3], &[0.0, 0.5, 1.0]),
        compressed(&doubles("gauge", &[3, 2], &[1.0, 2.0, f64::NAN, 4.0, 5.0, 6.0])),
        variable("cycle", INT32, &[3, 1], element(5, &words(&[1, 1, 70_000]))),
        variable("cracked", LOGICAL, &[3, 1], element(2, &[0, 0, 1])),
        doubles("peaks", &[2, 1], &[7.0, 8.0]),
        variable("setup", STRUCT, &[1, 1], Vec::new()),
    ])
}

#[test]
fn variables_of_one_length_become_columns_and_the_others_are_named() {
    let expected = "time,gauge_1,gauge_2,cycle,cracked|0,1,4,1,false|0.5,2,5,1,false|1,,6,70000,true";
    assert_eq!(outcome(lab_file(), json!({})), expected);
    let told = notices(lab_file(), json!({}));
    assert!(told.contains("`peaks` (2 rows); `sheet: peaks` reads"), "{told}");
    assert!(told.contains("`setup` (a struct)"), "{told}");
    assert_eq!(outcome(lab_file(), json!({ "sheet": "peaks" })), "peaks|7|8");
}

#[test]
fn a_matrix_is_turned_to_fit_a_vector_or_on_request() {
    let matrix = doubles("y", &[2, 3], &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    let with_vector = mat_file(&[doubles("t", &[1, 3], &[7.0, 8.0, 9.0]), matrix.clone()]);
    assert_eq!(outcome(with_vector, json!({})), "t,y_1,y_2|7,1,4|8,2,5|9,3,6");
    let alone = mat_file(&[matrix]);
    assert_eq!(outcome(&alone, json!({})), "y_1,y_2,y_3|1,2,3|4,5,6");
    assert_eq!(outcome(&alone, json!({ "transpose": true })), "y_1,y_2|1,4|2,5|3,6");
}

#[test]
fn what_cannot_be_read_gets_a_way_out() {
    assert!(
        outcome(mat_file(&[variable("S", STRUCT, &[1, 1], Vec::new())]), json!({})).contains("'-struct'")
    );
    assert!(outcome(format!("{:124}\0\x02IM", "MATLAB 7.3 MAT-file"), json!({})).contains("'-v7'"));
    assert!(outcome(b"TDSm\x0e\0\0\0\x69\x12\0\0", json!({})).contains("TDM Excel Add-In"));
    assert_eq!(outcome("TDSmax,y\n1,2\n", json!({})), "TDSmax,y|1,2");
}

#[test]
fn a_variable_that_unpacks_too_far_is_refused_by_its_dimensions() {
    let file = mat_file(&[compressed(&doubles("zeros", &[100_000_000, 1], &[]))]);
    assert!(outcome(file, json!({})).contains("1000 times its size"));
}

#[test]
fn any_matrix_comes_back_and_none_that_is_cut_short_does() {
    let mut random = seeded(2);
    for _ in 0..200 {
        let rows = random.random_range(2..9);
        let columns = random.random_range(2..5);
        let values: Vec<f64> = (0..rows * columns).map(|_| random.random_range(-1e6..1e6)).collect();
        let plain = doubles("m", &[rows, columns], &values);
        let file = mat_file(&[if random.random() { compressed(&plain) } else { plain }]);
        let (table, _) = read(&file, json!({})).unwrap();
        let found: Vec<f64> = (1..=columns).flat_map(|i| table.numbers(&format!("m_{i}")).unwrap()).collect();
        assert_eq!(found, values);
        let cut_short = &file[..random.random_range(129..file.len())];
        assert!(outcome(cut_short, json!({})).contains("damaged or cut short"));
    }
}

/// This calls the format's own reader, since the general one would turn a panic into an error.
#[test]
fn no_damage_causes_a_panic() {
    let mut random = seeded(3);
    let file = tempfile::NamedTempFile::new().unwrap();
    for _ in 0..2000 {
        let mut bytes = lab_file();
        for _ in 0..random.random_range(1..4) {
            let position = random.random_range(128..bytes.len());
            bytes[position] = random.random();
        }
        std::fs::write(&file, bytes).unwrap();
        let _ = crate::binary::matlab::read(file.path(), &Default::default(), &mut Default::default());
    }
}
