//! Grouping rows that have the same pattern of bits, many thousand times over without allocating.

/// Patterns with no more bits than this index the table directly.
const DIRECT_BITS: usize = 12;
const VACANT: u32 = u32::MAX;

pub struct Patterns {
    /// Each pattern once.
    pub distinct: Vec<u64>,
    /// For each row, the position of its pattern in `distinct`.
    pub of_row: Vec<u32>,
    /// A hash table of positions in `distinct`, which is vacant between calls.
    table: Vec<u32>,
    taken: Vec<usize>,
}

impl Patterns {
    pub fn new(rows: usize) -> Self {
        let table = vec![VACANT; (4 * rows).next_power_of_two().max(1 << DIRECT_BITS)];
        Self { distinct: Vec::new(), of_row: vec![0; rows], table, taken: Vec::new() }
    }

    /// Groups the rows by their patterns, in which only the lowest `BITS` may be set.
    pub fn group<const BITS: usize>(&mut self, patterns: &[u64]) {
        self.distinct.clear();
        let table = self.table.as_mut_slice();
        let shift = u64::BITS - table.len().ilog2();
        for (position, &pattern) in self.of_row.iter_mut().zip(patterns) {
            let mut place = pattern as usize;
            if BITS > DIRECT_BITS {
                place = (pattern.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
                while table[place] != VACANT && self.distinct[table[place] as usize] != pattern {
                    place = (place + 1) & (table.len() - 1);
                }
            }
            if table[place] == VACANT {
                table[place] = self.distinct.len() as u32;
                self.distinct.push(pattern);
                self.taken.push(place);
            }
            *position = table[place];
        }
        self.taken.drain(..).for_each(|place| table[place] = VACANT);
    }
}
