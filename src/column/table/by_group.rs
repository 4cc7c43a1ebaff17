//! A counting sort.

/// Lists rows by group. Group `g` has `rows[starts[g]..starts[g + 1]]`, in their given order.
pub struct ByGroup {
    pub starts: Vec<u32>,
    pub rows: Vec<u32>,
}

impl ByGroup {
    /// `rows` visits each row that has a group once.
    pub fn new(groups: &[u32], group_count: usize, rows: impl Iterator<Item = u32> + Clone) -> Self {
        let mut starts = vec![0u32; group_count + 2];
        rows.clone().for_each(|row| starts[groups[row as usize] as usize + 2] += 1);
        (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut listed = vec![0; starts[group_count + 1] as usize];
        for row in rows {
            let next = &mut starts[groups[row as usize] as usize + 1];
            listed[*next as usize] = row;
            *next += 1;
        }
        starts.pop();
        Self { starts, rows: listed }
    }

    #[inline]
    pub fn of(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}
