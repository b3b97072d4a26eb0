//! Tests the reader on xlsx, ods and xls workbooks: their sheets, merged cells, number formats and limits.
//!
//! An expected table is written on one line, with `|` between its rows and quotes round its text.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::outcome;

/// What the same cells with percent and leading-zero formats must give, in each format of workbook.
const FORMATTED_NAMES: [&str; 4] = ["cube", "Air [%]", "ash", "slag"];
const FORMATTED_TABLE: &str = "cube,Air [%],ash [%],slag [%]|'007',2,7,5|'012',3.5,100,10";

/// A short sheet of notes, and a sheet of cubes with a title, merged cells and references beside the table.
pub fn lab_workbook() -> Vec<u8> {
    let plain = Format::new();
    let mut workbook = Workbook::new();
    let notes = workbook.add_worksheet().set_name("Notes").unwrap();
    notes.write_row(0, 0, ["by", "n"]).unwrap();
    notes.write_row(1, 0, [1, 2]).unwrap();

    let cubes = workbook.add_worksheet().set_name("Cubes").unwrap();
    cubes.merge_range(1, 1, 1, 4, "Cube tests", &plain).unwrap();
    cubes.merge_range(2, 1, 3, 1, "Mix", &plain).unwrap();
    cubes.merge_range(2, 2, 3, 2, "Cast", &plain).unwrap();
    cubes.merge_range(2, 3, 2, 4, "Strength (MPa)", &plain).unwrap();
    cubes.write_row(3, 3, ["7 d", "28 d"]).unwrap();
    cubes.merge_range(4, 1, 5, 1, "007", &plain).unwrap();
    let date = ExcelDateTime::from_ymd(2026, 3, 4).unwrap();
    cubes.write_datetime_with_format(4, 2, date, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    cubes.write_row(4, 3, [1.234, 40.0]).unwrap();
    cubes.write_row(5, 3, ["21.5", "-"]).unwrap();
    cubes.write_column(4, 7, ["[1] A reference", "[2] Another", "[3] A third"]).unwrap();
    workbook.save_to_buffer().unwrap()
}

pub fn zip_archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An ods workbook with one sheet of these rows.
pub fn ods_workbook(rows: &[String]) -> Vec<u8> {
    ods_workbook_with_styles("", rows)
}

pub fn ods_workbook_with_styles(styles: &str, rows: &[String]) -> Vec<u8> {
    let content = format!(
        r#"<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x">
           <office:automatic-styles>{styles}</office:automatic-styles>
           <office:body><office:spreadsheet><table:table table:name="S">{}</table:table>
           </office:spreadsheet></office:body></office:document-content>"#,
        rows.concat()
    );
    zip_archive(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest/>"),
        ("content.xml", content.as_bytes()),
    ])
}

pub fn ods_row(repeats: usize, cells: &[String]) -> String {
    format!(r#"<table:table-row table:number-rows-repeated="{repeats}">{}</table:table-row>"#, cells.concat())
}

pub fn ods_cell(attributes: &str, shown: &str) -> String {
    format!("<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>")
}

pub fn ods_text(text: &str) -> String {
    ods_cell(r#"office:value-type="string""#, text)
}

pub fn ods_number(value_type: &str, value: f64, shown: &str) -> String {
    ods_cell(&format!(r#"office:value-type="{value_type}" office:value="{value}""#), shown)
}

#[test]
fn the_longest_sheet_is_read_with_its_merged_cells_and_without_what_lies_beside() {
    let expected = "Mix,Cast,Strength 7 d [MPa],Strength 28 d [MPa]|'007',2026-03-04,1.234,40|'007',,21.5,";
    assert_eq!(outcome(lab_workbook(), json!({})), expected);
}

#[test]
fn a_sheet_is_chosen_by_its_name_or_its_number() {
    assert_eq!(outcome(lab_workbook(), json!({ "sheet": "notes" })), "by,n|1,2");
    assert!(outcome(lab_workbook(), json!({ "sheet": 2, "fill_merged": false })).ends_with("|,,21.5,"));
    let misspelt = outcome(lab_workbook(), json!({ "sheet": "Cubs" }));
    assert_eq!(misspelt, "it has no sheet `Cubs` (did you mean `Cubes`?)");
}

#[test]
fn an_ods_workbook_has_its_merged_cells_filled() {
    let merged = ods_cell(r#"office:value-type="string" table:number-rows-spanned="2""#, "A");
    let workbook = ods_workbook(&[
        ods_row(1, &[ods_text("mix"), ods_text("x")]),
        ods_row(1, &[merged, ods_number("float", 1.0, "1")]),
        ods_row(1, &["<table:covered-table-cell/>".into(), ods_number("float", 2.0, "2")]),
        // A sheet may end with all its empty rows and columns, which do not count towards the limits.
        ods_row(1_048_000, &[r#"<table:table-cell table:number-columns-repeated="16384"/>"#.into()]),
    ]);
    assert_eq!(outcome(workbook, json!({})), "mix,x|'A',1|'A',2");
}

#[test]
fn an_xlsx_cell_means_what_it_shows() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, FORMATTED_NAMES).unwrap();
    let formats = ["000", "0.0%", "0%", "0\"%\""].map(|code| Format::new().set_num_format(code));
    for (row, values) in [(1, [7.0, 0.02, 0.07, 5.0]), (2, [12.0, 0.035, 1.0, 10.0])] {
        for (column, value) in values.into_iter().enumerate() {
            sheet.write_with_format(row, column as u16, value, &formats[column]).unwrap();
        }
    }
    assert_eq!(outcome(workbook.save_to_buffer().unwrap(), json!({})), FORMATTED_TABLE);
}

#[test]
fn an_ods_cell_means_what_it_shows_but_keeps_its_digits() {
    let row = |cube: f64, air: f64, ash: f64, slag: f64| {
        let cells = [
            ods_number("float", cube, &format!("{cube:03}")),
            ods_number("percentage", air, "1%"),
            ods_number("percentage", ash, "1%"),
            ods_cell(
                &format!(r#"table:style-name="slag" office:value-type="float" office:value="{slag}""#),
                "1%",
            ),
        ];
        ods_row(1, &cells)
    };
    let header = ods_row(1, &FORMATTED_NAMES.map(ods_text));
    let styles = r#"
        <number:number-style style:name="N1">
          <number:number/><number:text>%</number:text></number:number-style>
        <style:style style:name="slag" style:family="table-cell" style:data-style-name="N1"/>"#;
    let workbook =
        ods_workbook_with_styles(styles, &[header, row(7.0, 0.02, 0.07, 5.0), row(12.0, 0.035, 1.0, 10.0)]);
    assert_eq!(outcome(workbook, json!({})), FORMATTED_TABLE);
}

/// The file has the cells of the test for xlsx, and was written by Python's xlwt.
#[test]
fn an_xls_cell_means_what_it_shows() {
    assert_eq!(outcome(include_bytes!("../../fixtures/formats.xls"), json!({})), FORMATTED_TABLE);
}

#[test]
fn a_plain_number_among_percentages_is_scaled_or_asked_about() {
    let read = |heading: &str, plain_number: f64| {
        let percent = Format::new().set_num_format("0%");
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write(0, 0, heading).unwrap();
        sheet.write_with_format(1, 0, 0.02, &percent).unwrap();
        sheet.write_with_format(2, 0, 0.07, &percent).unwrap();
        sheet.write(3, 0, plain_number).unwrap();
        outcome(workbook.save_to_buffer().unwrap(), json!({}))
    };
    assert_eq!(read("air", 0.035), "air [%]|2|7|3.5");
    assert_eq!(read("air [%]", 3.5), "air [%]|2|7|3.5");
    assert_eq!(read("strain [mm/mm]", 0.035), "strain [mm/mm]|0.02|0.07|0.035");
    assert!(read("air [%]", 0.035).contains("`0.035` is not a number in `%`"));
    assert!(read("air", 3.5).contains("`3.5` is not"));
}

#[test]
fn a_merged_heading_ends_where_its_cells_do_and_means_are_left_out() {
    let plain = Format::new();
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 2, 0, 3, "Dosage (kg/m3)", &plain).unwrap();
    sheet.write_row(1, 0, ["Mix", "No", "Cement", "Water", "Slump"]).unwrap();
    sheet.merge_range(2, 0, 4, 0, "A", &plain).unwrap();
    sheet.write_row(2, 1, [1, 300, 150, 80]).unwrap();
    sheet.write_row(3, 1, [2, 310, 160, 90]).unwrap();
    sheet.write(4, 1, "Mean").unwrap();
    sheet.write_row(4, 2, [305, 155, 85]).unwrap();
    assert_eq!(
        outcome(workbook.save_to_buffer().unwrap(), json!({})),
        "Mix,No,Cement [kg/m3],Water [kg/m3],Slump|'A',1,300,150,80|'A',2,310,160,90"
    );
}

#[test]
fn an_archive_that_unpacks_too_far_is_refused() {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("xl/a.xml", SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    let mebibyte = vec![b' '; 1 << 20];
    for _ in 0..480 {
        archive.write_all(&mebibyte).unwrap();
    }
    let message = outcome(archive.finish().unwrap().into_inner(), json!({}));
    assert!(message.contains("500 MB for an unpacked workbook"), "{message}");
}

#[test]
fn cells_that_are_repeated_too_often_or_lie_too_far_out_are_refused() {
    let attributes = r#"table:number-columns-repeated="1000" office:value-type="float" office:value="1""#;
    let repeated = ods_workbook(&[ods_row(90_000, &[ods_cell(attributes, "")])]);
    assert!(outcome(repeated, json!({})).contains("20 million cells"));

    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 0, "x").unwrap();
    sheet.write(1_000_000, 16_000, 1).unwrap();
    let message = outcome(workbook.save_to_buffer().unwrap(), json!({}));
    assert!(message.contains("row 1000001: it is past the limit of 5000 columns"), "{message}");
}
