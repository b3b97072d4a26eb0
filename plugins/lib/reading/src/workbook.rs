//! The sheets of an xlsx, xls or ods workbook as grids.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Xls, Xlsx};
use pozzolan_sdk::{Error, Result, at, bail, names};
use zip::ZipArchive;

use crate::grid::{Class, Grid, trim};
use crate::look::{self, Look, Looks};
use crate::{Options, limits, ods, xls};

type Source = BufReader<File>;

pub fn read(path: &Path, is_xls: bool, options: &Options) -> Result<Vec<Grid>> {
    let open = || File::open(path).map(BufReader::new);
    let unreadable =
        |error: &dyn std::fmt::Display| Error::new(format!("the workbook cannot be read: {error}"));
    if is_xls {
        let mut book = Xls::new(open()?)
            .map_err(|error| unreadable(&error).help("if it has a password, save it without"))?;
        let mut looks = xls::looks(open()?).map_err(|error| unreadable(&error))?;
        return sheets(&mut book, options, |book, name, sheet| {
            sheet.add_range(&book.worksheet_range(name)?, &of_sheet(&mut looks, book, name))?;
            Ok(book.merge_cells_by_sheet_name(name)?)
        });
    }
    let mut archive = ZipArchive::new(open()?).map_err(|error| unreadable(&error))?;
    check_expansion(&mut archive)
        .map_err(|error| if error.problems[0].help.is_some() { error } else { unreadable(&error) })?;
    if archive.index_for_name("content.xml").is_some() {
        let mut extras = ods::extras(BufReader::new(archive.by_name("content.xml")?))?;
        let mut book = Ods::new(open()?).map_err(|error| unreadable(&error))?;
        return sheets(&mut book, options, |book, name, sheet| {
            let extras = of_sheet(&mut extras, book, name);
            sheet.add_range(&book.worksheet_range(name)?, &extras.looks())?;
            Ok(extras.merges)
        });
    }
    let mut book = Xlsx::new(open()?).map_err(|error| unreadable(&error).help("save it as xlsx or CSV"))?;
    sheets(&mut book, options, |book, name, sheet| {
        // Cell by cell, since one stray value far away would make a dense range of billions.
        let mut cells = book.worksheet_cells_reader(name)?;
        let look = |style: &calamine::Style| Look::of(&style.number_format.as_ref()?.format_code);
        let looks: Vec<Option<Look>> = cells.styles().iter().map(look).collect();
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            sheet.add(
                cell.get_position(),
                &cell.get_value().clone().into(),
                looks.get(style).copied().flatten(),
            )?;
        }
        drop(cells);
        Ok(book.merge_cells_by_sheet_name(name)?)
    })
}

/// Takes a sheet's own from what there is for each.
fn of_sheet<T: Default>(all: &mut [T], book: &impl Reader<Source>, name: &str) -> T {
    let position = book.sheets_metadata().iter().position(|sheet| sheet.name == name);
    position.and_then(|i| all.get_mut(i)).map(std::mem::take).unwrap_or_default()
}

/// Unpacks everything once, since the sizes that an archive declares may be false.
fn check_expansion(archive: &mut ZipArchive<Source>) -> Result<()> {
    limits::workbook_size(
        archive.decompressed_size().map_or(0, |bytes| bytes.min(u64::MAX.into()) as u64),
        0,
    )?;
    let mut unpacked = 0;
    for i in 0..archive.len() {
        unpacked +=
            io::copy(&mut archive.by_index(i)?.take(limits::WORKBOOK_BYTES + 1 - unpacked), &mut io::sink())?;
        limits::workbook_size(unpacked, 0)?;
    }
    Ok(())
}

/// The sheet that the user has chosen, or else all that are visible. `load` returns a sheet's merged cells.
fn sheets<B: Reader<Source>>(
    book: &mut B,
    options: &Options,
    mut load: impl FnMut(&mut B, &str, &mut Sheet) -> Result<Vec<Dimensions>>,
) -> Result<Vec<Grid>> {
    let mut all: Vec<_> =
        book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    match &options.sheet {
        None => all.retain(|sheet| sheet.visible == SheetVisible::Visible),
        Some(wanted) => {
            let known = all.iter().map(|sheet| sheet.name.as_str());
            let numbered = wanted
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .filter(|i| *i < all.len());
            let Some(i) = names::position(wanted, known.clone()).or(numbered) else {
                return Err(Error::new(format!("it has no sheet `{wanted}`"))
                    .suggest(wanted, known)
                    .at(at!("sheet")));
            };
            all = vec![all.swap_remove(i)];
        }
    }
    let (mut grids, mut used) = (Vec::new(), (0, 0));
    for calamine::Sheet { name, .. } in all {
        let mut sheet = Sheet { grid: Grid::default(), cells: Vec::new(), used };
        let merges =
            load(book, &name, &mut sheet).map_err(|error| error.context(format!("sheet `{name}`")))?;
        if options.fill_merged != Some(false) {
            sheet.fill(&merges)?;
        }
        let mut grid = sheet.finish()?;
        used = (used.0 + grid.text.len(), used.1 + grid.cell_count());
        grid.sheet = Some(name);
        grids.push(grid);
    }
    Ok(grids)
}

/// The cells of a sheet that have a value, as they are gathered.
struct Sheet {
    grid: Grid,
    cells: Vec<((u32, u32), Range<u32>, Class)>,
    /// The text and the cells of the sheets before, which count towards the limits.
    used: (usize, usize),
}

impl Sheet {
    fn check(&self, cells: usize) -> Result<()> {
        limits::workbook_size((self.used.0 + self.grid.text.len()) as u64, self.used.1.saturating_add(cells))
    }

    fn add_range(&mut self, range: &calamine::Range<Data>, looks: &Looks) -> Result<()> {
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .map(|(row, column, value)| ((top + row as u32, left + column as u32), value))
            .try_for_each(|(position, value)| self.add(position, value, looks.get(&position).copied()))
    }

    fn add(&mut self, position: (u32, u32), value: &Data, look: Option<Look>) -> Result<()> {
        let (text, class) = match value {
            Data::Empty => return Ok(()),
            Data::Int(value) => look::cell(*value as f64, look),
            Data::Float(value) => look::cell(*value, look),
            Data::DateTime(time) => (time_text(time), Class::Value),
            _ => (value.to_string(), Class::of(trim(&value.to_string()))),
        };
        if class != Class::Empty {
            let span = self.grid.store(&text);
            self.cells.push((position, span.start as u32..span.end as u32, class));
        }
        self.check(self.cells.len())
    }

    /// Repeats each merged cell's value over the cells that it covers, within the rows that have anything else.
    fn fill(&mut self, merges: &[Dimensions]) -> Result<()> {
        self.cells.sort_by_key(|(position, ..)| *position);
        let mut rows: Vec<u32> = self.cells.iter().map(|((row, _), ..)| *row).collect();
        rows.dedup();
        let (given, widest) =
            (self.cells.len(), self.cells.iter().map(|((_, column), ..)| *column).max().unwrap_or(0));
        for Dimensions { start, end } in merges {
            let Ok(first) = self.cells[..given].binary_search_by_key(start, |(position, ..)| *position)
            else {
                continue;
            };
            let (_, span, class) = self.cells[first].clone();
            for &row in
                rows[rows.partition_point(|row| *row < start.0)..].iter().take_while(|row| **row <= end.0)
            {
                self.cells
                    .extend((start.1..=end.1.min(widest)).map(|column| ((row, column), span.clone(), class)));
                self.check(self.cells.len())?;
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Grid> {
        // The sort is stable, so a cell's own value comes before one from a merge.
        self.cells.sort_by_key(|(position, ..)| *position);
        self.cells.dedup_by_key(|(position, ..)| *position);
        let (cells, mut next_row) = (std::mem::take(&mut self.cells), 0);
        for row in cells.chunk_by(|a, b| a.0.0 == b.0.0) {
            let ((index, _), first) = (row[0].0, self.grid.cell_count());
            if index > next_row {
                self.grid.end_row(index)?;
            }
            for ((_, column), span, class) in row {
                if *column as usize >= limits::COLUMNS {
                    bail!("row {}: {}", index + 1, limits::refusal(format!("{} columns", limits::COLUMNS)));
                }
                (self.grid.cell_count() - first..*column as usize)
                    .for_each(|_| self.grid.push(0..0, Class::Empty));
                self.grid.push(span.start as usize..span.end as usize, *class);
            }
            next_row = index.saturating_add(1);
            self.grid.end_row(next_row)?;
            self.check(self.grid.cell_count())?;
        }
        Ok(self.grid)
    }
}

/// A date as ISO 8601 has it, and a duration or a bare time of day as `h:mm:ss`.
fn time_text(time: &calamine::ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400.0).round() as i64;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, (seconds / 60 % 60).abs(), (seconds % 60).abs());
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}
