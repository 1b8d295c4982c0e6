//! Which rows are one Advanced SIMD instruction at different arrangements.

/// As `Arrangement` in the crate numbers them.
const ARRANGEMENTS: usize = 11;

#[derive(Default)]
pub struct Families {
    /// Each family's name, and its row for each arrangement.
    members: Vec<(String, [Option<usize>; ARRANGEMENTS])>,
}

impl Families {
    pub fn join(&mut self, name: &str, arrangement: usize, row: usize) {
        let index = self.members.iter().position(|family| family.0 == name).unwrap_or_else(|| {
            self.members.push((name.into(), [None; ARRANGEMENTS]));
            self.members.len() - 1
        });
        assert!(self.members[index].1[arrangement].replace(row).is_none(), "{name} has an arrangement twice");
    }

    pub fn source(&self, row_count: usize) -> String {
        let (mut text, mut rows, mut places) = (String::new(), Vec::new(), vec![u16::MAX; row_count]);
        for (index, (name, members)) in self.members.iter().enumerate() {
            text += &format!("pub const {name}: Family = Family({index});\n");
            rows.push(members.map(|row| row.map_or(u16::MAX, |row| row as u16)));
            for (arrangement, row) in members.iter().enumerate() {
                row.iter().for_each(|&row| places[row] = (index << 4 | arrangement) as u16);
            }
        }
        text += &format!("static MEMBERS: [[u16; {ARRANGEMENTS}]; {}] = {rows:?};\n", rows.len());
        text + &format!("static PLACES: [u16; {row_count}] = {places:?};\n")
    }
}
