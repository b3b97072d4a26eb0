use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;
use zip::write::SimpleFileOptions;

use super::outcome;

pub fn lab_book() -> Vec<u8> {
    let (mut book, plain) = (Workbook::new(), Format::new());
    book.add_worksheet()
        .set_name("Notes")
        .unwrap()
        .write_row(0, 0, ["by", "n"])
        .unwrap()
        .write_row(1, 0, [1, 2])
        .unwrap();
    let sheet = book.add_worksheet().set_name("Cubes").unwrap();
    sheet.merge_range(1, 1, 1, 4, "Cube tests", &plain).unwrap();
    sheet.merge_range(2, 1, 3, 1, "Mix", &plain).unwrap().merge_range(2, 2, 3, 2, "Cast", &plain).unwrap();
    sheet
        .merge_range(2, 3, 2, 4, "Strength (MPa)", &plain)
        .unwrap()
        .write_row(3, 3, ["7 d", "28 d"])
        .unwrap();
    sheet.merge_range(4, 1, 5, 1, "007", &plain).unwrap();
    let date = ExcelDateTime::from_ymd(2026, 3, 4).unwrap();
    sheet.write_datetime_with_format(4, 2, date, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    sheet.write_row(4, 3, [1.234, 40.0]).unwrap().write_row(5, 3, ["21.5", "-"]).unwrap();
    sheet.write_column(4, 7, ["[1] A reference", "[2] Another", "[3] A third"]).unwrap();
    book.save_to_buffer().unwrap()
}

fn zipped(files: &[(&str, &[u8], usize)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content, times) in files {
        archive.start_file(*name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        (0..*times).for_each(|_| archive.write_all(content).unwrap());
    }
    archive.finish().unwrap().into_inner()
}

fn ods(rows: &str) -> Vec<u8> {
    let content = format!(
        r#"<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x"><office:body><office:spreadsheet>
           <table:table table:name="S">{rows}</table:table></office:spreadsheet></office:body></office:document-content>"#
    );
    let kind = b"application/vnd.oasis.opendocument.spreadsheet";
    zipped(&[
        ("mimetype", kind, 1),
        ("META-INF/manifest.xml", b"<manifest/>", 1),
        ("content.xml", content.as_bytes(), 1),
    ])
}

#[test]
fn the_longest_sheet_is_read_with_its_merged_cells_and_without_what_lies_beside() {
    let expected = "Mix,Cast,Strength 7 d [MPa],Strength 28 d [MPa]|'007',2026-03-04,1.234,40|'007',,21.5,";
    assert_eq!(outcome(lab_book(), json!({})), expected);
    assert_eq!(outcome(lab_book(), json!({ "sheet": "notes" })), "by,n|1,2");
    assert_eq!(
        outcome(lab_book(), json!({ "sheet": "Cubs" })),
        "it has no sheet `Cubs` (did you mean `Cubes`?)"
    );
    assert!(outcome(lab_book(), json!({ "sheet": 2, "fill_merged": false })).ends_with("|,,21.5,"));
}

#[test]
fn an_open_document_has_its_merged_cells_filled() {
    let text = |text: &str, more: &str| {
        format!(
            r#"<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let number =
        |value: u32| format!(r#"<table:table-cell office:value-type="float" office:value="{value}"/>"#);
    let rows = [
        text("mix", "") + &text("x", ""),
        text("A", r#"table:number-rows-spanned="2""#) + &number(1),
        format!("<table:covered-table-cell/>{}", number(2)),
    ];
    let rows: String =
        rows.iter().map(|cells| format!("<table:table-row>{cells}</table:table-row>")).collect();
    let empty = r#"<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>"#;
    assert_eq!(outcome(ods(&(rows + empty)), json!({})), "mix,x|'A',1|'A',2");
}

#[test]
fn a_cell_means_what_it_shows_in_every_format() {
    let expected = "cube,Air [%],ash [%],slag|'007',2,7,5|'012',3.5,100,10";
    let (names, rows) =
        (["cube", "Air [%]", "ash", "slag"], [[7.0, 0.02, 0.07, 5.0], [12.0, 0.035, 1.0, 10.0]]);
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, names).unwrap();
    let mut table = names
        .map(|name| {
            format!(
                r#"<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>"#
            )
        })
        .concat();
    for (row, values) in (1..).zip(rows) {
        table += "</table:table-row><table:table-row>";
        for ((column, value), code) in (0..).zip(values).zip(["000", "0.0%", "0%", "0\"%\""]) {
            sheet.write_with_format(row, column, value, &Format::new().set_num_format(code)).unwrap();
            let kind = if code.ends_with('%') { "percentage" } else { "float" };
            let shown = if code == "000" { format!("{value:03}") } else { "1%".into() };
            table += &format!(
                r#"<table:table-cell office:value-type="{kind}" office:value="{value}"><text:p>{shown}</text:p></table:table-cell>"#
            );
        }
    }
    assert_eq!(outcome(book.save_to_buffer().unwrap(), json!({})), expected);
    assert_eq!(outcome(ods(&format!("<table:table-row>{table}</table:table-row>")), json!({})), expected);
    // The same cells, written by Python's xlwt.
    assert_eq!(outcome(include_bytes!("../../fixtures/formats.xls"), json!({})), expected);
}

#[test]
fn a_plain_number_among_percentages_is_scaled_or_asked_about() {
    let read = |heading: &str, plain: f64| {
        let (mut book, percent) = (Workbook::new(), Format::new().set_num_format("0%"));
        let sheet = book.add_worksheet().write(0, 0, heading).unwrap().write(3, 0, plain).unwrap();
        sheet
            .write_with_format(1, 0, 0.02, &percent)
            .unwrap()
            .write_with_format(2, 0, 0.07, &percent)
            .unwrap();
        outcome(book.save_to_buffer().unwrap(), json!({}))
    };
    assert_eq!(read("air", 0.035), "air [%]|2|7|3.5");
    assert_eq!(read("air [%]", 3.5), "air [%]|2|7|3.5");
    assert_eq!(read("strain [mm/mm]", 0.035), "strain [mm/mm]|0.02|0.07|0.035");
    assert!(
        read("air [%]", 0.035).contains("`0.035` is not a number in `%`")
            && read("air", 3.5).contains("`3.5` is not")
    );
}

#[test]
fn a_merged_heading_ends_where_its_cells_do_and_means_are_left_out() {
    let (mut book, plain) = (Workbook::new(), Format::new());
    let sheet = book.add_worksheet();
    sheet.merge_range(0, 2, 0, 3, "Dosage (kg/m3)", &plain).unwrap();
    sheet.write_row(1, 0, ["Mix", "No", "Cement", "Water", "Slump"]).unwrap();
    sheet.merge_range(2, 0, 4, 0, "A", &plain).unwrap().write(4, 1, "Mean").unwrap();
    sheet.write_row(2, 1, [1, 300, 150, 80]).unwrap().write_row(3, 1, [2, 310, 160, 90]).unwrap();
    sheet.write_row(4, 2, [305, 155, 85]).unwrap();
    assert_eq!(
        outcome(book.save_to_buffer().unwrap(), json!({})),
        "Mix,No,Cement [kg/m3],Water [kg/m3],Slump|'A',1,300,150,80|'A',2,310,160,90"
    );
}

#[test]
fn a_workbook_that_expands_too_far_is_refused() {
    assert!(
        outcome(zipped(&[("xl/a.xml", &[b' '; 1 << 20], 480)]), json!({}))
            .contains("500 MB for an unpacked workbook")
    );
    let repeated = r#"<table:table-row table:number-rows-repeated="90000"><table:table-cell table:number-columns-repeated="1000"
                      office:value-type="float" office:value="1"/></table:table-row>"#;
    assert!(outcome(ods(repeated), json!({})).contains("20 million cells"));
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "x").unwrap().write(1_000_000, 16_000, 1).unwrap();
    assert!(
        outcome(book.save_to_buffer().unwrap(), json!({}))
            .contains("row 1000001: it is past the limit of 5000 columns")
    );
}
