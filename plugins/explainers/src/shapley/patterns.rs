//! At each leaf of a tree, the rows are grouped by a pattern of bits. That happens many thousand times for
//! one explanation, so this file does it with one small hash table that is never allocated again.

/// A pattern of no more bits than this is its own place in the table, and needs no hash.
const DIRECT_BITS: usize = 12;
/// The table has at least this many places for each row, so that a search soon meets a vacant one.
const PLACES_PER_ROW: usize = 4;
/// This is 2^64 over the golden ratio. Multiplying by it spreads patterns evenly over the highest bits.
const FIBONACCI_HASH: u64 = 0x9e37_79b9_7f4a_7c15;
const VACANT: u32 = u32::MAX;

pub struct PatternGroups {
    /// This holds each pattern once, in the order of their first rows.
    pub distinct: Vec<u64>,
    /// For each row, this holds the position of its pattern in `distinct`.
    pub group_of_row: Vec<u32>,
    /// This hash table holds positions in `distinct`. All its places are vacant between calls.
    table: Vec<u32>,
    /// These places have been filled in this call. Clearing only those is quicker than clearing the table.
    filled_places: Vec<usize>,
}

impl PatternGroups {
    pub fn new(rows: usize) -> Self {
        let places = (PLACES_PER_ROW * rows).next_power_of_two().max(1 << DIRECT_BITS);
        Self {
            distinct: Vec::new(),
            group_of_row: vec![0; rows],
            table: vec![VACANT; places],
            filled_places: Vec::new(),
        }
    }

    /// Groups the rows afresh by these patterns, in which only the lowest `BITS` may be set.
    pub fn regroup<const BITS: usize>(&mut self, patterns: &[u64]) {
        self.distinct.clear();
        let table = self.table.as_mut_slice();
        let shift = u64::BITS - table.len().ilog2();
        for (group, &pattern) in self.group_of_row.iter_mut().zip(patterns) {
            let mut place = pattern as usize;
            if BITS > DIRECT_BITS {
                place = (pattern.wrapping_mul(FIBONACCI_HASH) >> shift) as usize;
                while table[place] != VACANT && self.distinct[table[place] as usize] != pattern {
                    place = (place + 1) & (table.len() - 1);
                }
            }
            if table[place] == VACANT {
                table[place] = self.distinct.len() as u32;
                self.distinct.push(pattern);
                self.filled_places.push(place);
            }
            *group = table[place];
        }
        for place in self.filled_places.drain(..) {
            table[place] = VACANT;
        }
    }
}
