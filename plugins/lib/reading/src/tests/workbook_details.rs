//! Tests what a workbook says besides its values: unsaved formulas, what is hidden or struck out, times, and
//! number formats with a unit or a scale.

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet, XlsxError};
use serde_json::{Value as Json, json};

use super::workbooks::{
    ods_cell, ods_number, ods_row, ods_text, ods_workbook, ods_workbook_with_styles, zip_archive,
};
use super::{outcome, read};

/// All that the user is told of a file, with a line for each notice.
pub fn notices(bytes: impl AsRef<[u8]>, options: Json) -> String {
    let (_, account) = read(bytes, options).unwrap();
    account.notices.iter().map(|notice| format!("{:?}: {}\n", notice.level, notice.text)).collect()
}

/// A workbook whose sheet `S` has the columns `x` and `y`, with 1, 2, 3 and so on in the rows below `x`.
fn xlsx(rows: u32, fill: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, XlsxError>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("S").unwrap();
    sheet.write_row(0, 0, ["x", "y"]).unwrap().write_column(1, 0, 1..=rows).unwrap();
    fill(sheet).unwrap();
    workbook.save_to_buffer().unwrap()
}

/// Replaces a text in all the XML of a workbook.
fn replaced(workbook: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(workbook)).unwrap();
    let mut files = Vec::new();
    for i in 0..archive.len() {
        let mut file = archive.by_index(i).unwrap();
        let mut content = String::new();
        file.read_to_string(&mut content).unwrap();
        files.push((file.name().unwrap().to_string(), content.replace(old, new)));
    }
    zip_archive(&files.iter().map(|(name, content)| (name.as_str(), content.as_bytes())).collect::<Vec<_>>())
}

#[test]
fn a_formula_without_a_saved_value_is_empty_with_a_warning() {
    let with_zeros = xlsx(2, |sheet| sheet.write_formula(1, 1, "=A2*2")?.write_formula(2, 1, "=A3*2"));
    let with_nothing = replaced(&with_zeros, "</f><v>0</v>", "</f><v/>");
    let as_array = xlsx(2, |sheet| sheet.write_array_formula(1, 1, 2, 1, "=A2:A3*2"));
    for workbook in [with_zeros, with_nothing, as_array] {
        assert_eq!(outcome(&workbook, json!({})), "x,y|1,|2,");
        let told = notices(&workbook, json!({}));
        assert!(told.contains("Warning: in sheet `S`, 2 formulas have no saved value"), "{told}");
        assert!(told.contains("(first in B2): to mend that, open the file in Excel and save it"), "{told}");
    }
}

#[test]
fn a_formula_whose_true_value_is_zero_stays_zero() {
    let with_results = |second: &str| {
        xlsx(2, |sheet| {
            sheet.write_formula(1, 1, "=A2-1")?.write_formula(2, 1, Formula::new("=A3-1").set_result(second))
        })
    };
    assert_eq!(outcome(with_results("1"), json!({})), "x,y|1,0|2,1");
    let saved_by_excel = replaced(&with_results("0"), r#" fullCalcOnLoad="1""#, "");
    assert_eq!(outcome(&saved_by_excel, json!({})), "x,y|1,0|2,0");
    assert_eq!(notices(&saved_by_excel, json!({})), "");
}

#[test]
fn a_sheet_of_nothing_but_unsaved_formulas_says_why_it_is_empty() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_formula(0, 0, "=1+1").unwrap();
    assert!(
        outcome(workbook.save_to_buffer().unwrap(), json!({}))
            .contains("the formula in A1 has no saved value")
    );
}

#[test]
fn a_hidden_sheet_is_named_with_the_setting_that_reads_it() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "x").unwrap().write(1, 0, 1).unwrap();
    let hidden = workbook.add_worksheet().set_name("#all").unwrap().set_hidden(true);
    hidden.write(0, 0, "y").unwrap().write_column(1, 0, [1, 2, 3]).unwrap();
    workbook.add_worksheet().set_hidden(true);
    let workbook = workbook.save_to_buffer().unwrap();
    let expected = "Note: the hidden sheet `#all`, of 3 rows, is left out: `sheet: '#all'` reads it\n";
    assert_eq!(notices(&workbook, json!({})), expected);
    assert_eq!(outcome(&workbook, json!({ "sheet": "#all" })), "y|1|2|3");
}

/// Each workbook has `x` from 1 to 5, and `y` from 10 to 50. Rows 3 and 4 are hidden, and row 5 is struck
/// out, as is the cell B6.
fn assert_marks_are_told_and_dropped(workbook: &[u8]) {
    assert_eq!(outcome(workbook, json!({})), "x,y|1,10|2,20|3,30|4,40|5,50");
    assert_eq!(
        notices(workbook, json!({})),
        "Note: in sheet `S`, what is hidden is read too (rows 3 to 4): `drop_hidden: true` leaves it out\n\
         Warning: in sheet `S`, what is struck out is read too (row 5; cell B6): `drop_struck_out: true` \
         leaves it out\n"
    );
    assert_eq!(outcome(workbook, json!({ "drop_hidden": true })), "x,y|1,10|4,40|5,50");
    let both = json!({ "drop_hidden": true, "drop_struck_out": true });
    assert_eq!(outcome(workbook, both.clone()), "x,y|1,10|5,");
    assert_eq!(
        notices(workbook, both),
        "Note: in sheet `S`, what is hidden is left out: rows 3 to 4\n\
         Note: in sheet `S`, what is struck out is left out: row 5; cell B6\n"
    );
    assert!(!notices(workbook, json!({ "range": "1:2" })).contains("read too"));
}

#[test]
fn hidden_and_struck_out_rows_in_xlsx() {
    let struck = Format::new().set_font_strikethrough();
    assert_marks_are_told_and_dropped(&xlsx(5, |sheet| {
        sheet.write_column(1, 1, [10, 20, 30])?.set_row_hidden(2)?.set_row_hidden(3)?;
        sheet.write_row_with_format(4, 0, [4, 40], &struck)?.write_with_format(5, 1, 50, &struck)
    }));
}

#[test]
fn hidden_and_struck_out_rows_in_ods() {
    let styles = r#"
        <style:style style:name="void" style:family="table-cell">
          <style:text-properties style:text-line-through-style="solid"/></style:style>
        <style:style style:name="struck" style:family="table-cell" style:parent-style-name="void"/>"#;
    let number = |value: u32, style: &str| {
        ods_cell(
            &format!(r#"table:style-name="{style}" office:value-type="float" office:value="{value}""#),
            "",
        )
    };
    let row =
        |x: u32, x_style: &str, y_style: &str| ods_row(1, &[number(x, x_style), number(10 * x, y_style)]);
    let hidden =
        |x: u32, how: &str| row(x, "", "").replacen(' ', &format!(r#" table:visibility="{how}" "#), 1);
    let rows = [
        ods_row(1, &["x", "y"].map(ods_text)),
        row(1, "", ""),
        hidden(2, "filter"),
        hidden(3, "collapse"),
        row(4, "struck", "void"),
        row(5, "", "struck"),
    ];
    assert_marks_are_told_and_dropped(&ods_workbook_with_styles(styles, &rows));
}

fn xls_record(kind: u16, fields: &[u16], rest: &[u8]) -> Vec<u8> {
    let head = [kind, (2 * fields.len() + rest.len()) as u16];
    head.iter().chain(fields).flat_map(|field| field.to_le_bytes()).chain(rest.iter().copied()).collect()
}

/// An xls workbook whose sheet `S` has the columns `x` and `y`, and these records. Style 1 is struck out,
/// style 2 is `h:mm`, and style 3 is `0.0, "kN"`.
fn xls(records: &[Vec<u8>]) -> Vec<u8> {
    let begin = |stream_type: u16| xls_record(0x0809, &[0x0600, stream_type], &[0; 12]);
    let end = xls_record(0x000A, &[], &[]);
    let mut stream = begin(0x0005);
    for flags in [0, 0, 0, 0, 8] {
        stream.extend(xls_record(0x0031, &[200, flags], &[0; 12]));
    }
    stream.extend(xls_record(0x041E, &[164, 9], b"\x000.0, \"kN\""));
    for font_and_format in [[0, 0], [5, 0], [0, 20], [0, 164]] {
        stream.extend(xls_record(0x00E0, &font_and_format, &[0; 16]));
    }
    let sheet_at = |start: usize| xls_record(0x0085, &[start as u16, 0, 0], b"\x01\x00S");
    stream.extend(sheet_at(stream.len() + sheet_at(0).len() + end.len()));
    let names = [xls_record(0x0204, &[0, 0, 0, 1], b"\0x"), xls_record(0x0204, &[0, 1, 0, 1], b"\0y")];
    stream.extend([end.clone(), begin(0x0010), names.concat(), records.concat(), end].concat());

    let mut container = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    container.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
    container.into_inner().into_inner()
}

fn xls_number(row: u16, column: u16, style: u16, value: f64) -> Vec<u8> {
    xls_record(0x0203, &[row, column, style], &value.to_le_bytes())
}

#[test]
fn hidden_and_struck_out_rows_in_xls() {
    let mut records = [2, 3].map(|row| xls_record(0x0208, &[row, 0, 2, 255, 0, 0, 0x0120, 0], &[])).to_vec();
    for row in 1..=5 {
        records.push(xls_number(row, 0, u16::from(row == 4), row.into()));
        records.push(xls_number(row, 1, u16::from(row >= 4), (10 * row).into()));
    }
    assert_marks_are_told_and_dropped(&xls(&records));
}

#[test]
fn a_merged_name_outlives_the_row_that_is_dropped_beside_it() {
    let struck = Format::new().set_font_strikethrough();
    let workbook = xlsx(0, |sheet| {
        sheet.merge_range(1, 0, 3, 0, "A", &Format::new())?;
        sheet.write_with_format(1, 1, 10, &struck)?.write_column(2, 1, [20, 30])
    });
    assert_eq!(outcome(workbook, json!({ "drop_struck_out": true })), "x,y|'A',20|'A',30");
}

#[test]
fn a_time_keeps_its_fraction_and_may_last_longer_than_a_day() {
    let with_times = |days: [f64; 2]| {
        let format = Format::new().set_num_format("h:mm");
        let workbook = xlsx(2, |sheet| sheet.write_column_with_format(1, 1, days, &format));
        outcome(workbook, json!({ "types": { "y": "text" } }))
    };
    assert_eq!(with_times([1.25 / 86_400.0, 1.0]), "x,y|1,'00:00:01.250'|2,'24:00:00'");
    assert!(with_times([46_085.5, 46_086.5]).contains("2026-03-04"));

    let time =
        |value: &str| ods_cell(&format!(r#"office:value-type="time" office:time-value="{value}""#), "");
    let rows = [ods_text("y"), time("PT00H00M01.25S"), time("PT26H30M00S")].map(|cell| ods_row(1, &[cell]));
    assert_eq!(
        outcome(ods_workbook(&rows), json!({ "types": { "y": "text" } })),
        "y|'00:00:01.250'|'26:30:00'"
    );
}

#[test]
fn a_format_gives_its_unit_and_its_scale() {
    let with_format = |code: &str| {
        let format = Format::new().set_num_format(code);
        xlsx(2, |sheet| sheet.write_column_with_format(1, 1, [900_000, 945_125], &format))
    };
    assert_eq!(outcome(with_format("0 \"N\""), json!({})), "x,y [N]|1,900000|2,945125");
    assert_eq!(outcome(with_format("0.0, \"kN\""), json!({})), "x,y [kN]|1,900|2,945.125");
    assert!(notices(with_format("0.0,"), json!({})).contains("of 2 cells (first in B2) divides by 1000"));
}

#[test]
fn an_ods_column_has_a_default_format_and_a_formula_may_lack_its_value() {
    let styles = r#"
        <number:number-style style:name="N1">
          <number:number number:display-factor="1000"/><number:text> kN</number:text></number:number-style>
        <style:style style:name="load" style:family="table-cell" style:data-style-name="N1"/>"#;
    let load = || ods_number("float", 900_000.0, "900.0 kN");
    let rows = [
        r#"<table:table-column table:default-cell-style-name="load"/>"#.to_string(),
        ods_row(1, &["x", "y"].map(ods_text)),
        ods_row(1, &[load(), r#"<table:table-cell table:formula="of:=[.A2]"/>"#.into()]),
        ods_row(1, &[load(), ods_cell(r#"table:formula="of:=T([.A3])""#, "")]),
    ];
    let workbook = ods_workbook_with_styles(styles, &rows);
    assert_eq!(outcome(&workbook, json!({})), "x [kN],y|900,|900,");
    assert!(notices(&workbook, json!({})).contains("the formula in B2 has no saved value"));
}

#[test]
fn an_xls_workbook_has_its_formats_and_its_unsaved_formulas() {
    let formula_as_xlwt_writes_it =
        xls_record(0x0006, &[2, 1, 0, 3, 0, 0, 0xFFFF, 0, 0, 0, 3], &[0x1E, 1, 0]);
    let loads = [xls_number(1, 0, 3, 900_000.0), xls_number(2, 0, 3, 945_000.0)].concat();
    let workbook = xls(&[loads, xls_number(1, 1, 2, 1.5), formula_as_xlwt_writes_it]);
    assert_eq!(outcome(&workbook, json!({ "types": { "y": "text" } })), "x [kN],y|900,'36:00:00'|945,");
    assert!(notices(&workbook, json!({})).contains("the formula in B3 has no saved value"));
}
