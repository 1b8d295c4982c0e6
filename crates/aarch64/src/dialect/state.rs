//! The frame's layout as numbers, since emission needs it for the unwind rules.

use tercet_mir::PhysReg;

use crate::passes::frame::Layout;
use crate::protection::Key;

const NO_REGISTER: i64 = -1;
const KEYS: [Option<Key>; 3] = [None, Some(Key::A), Some(Key::B)];

pub fn save(layout: &Layout) -> Vec<i64> {
    let head = [layout.save_bytes, layout.local_bytes, layout.has_frame_pointer.into(), layout.is_dynamic.into()];
    let key = KEYS.iter().position(|&key| key == layout.key).unwrap_or(0);
    let saves = layout.saves.iter().flat_map(|&(first, second, offset)| {
        [first.0.into(), second.map_or(NO_REGISTER, |second| second.0.into()), offset.into()]
    });
    head.into_iter().chain([layout.probes.into(), layout.convention.number.into(), key as i64]).chain(saves).collect()
}

pub fn load(layout: &mut Layout, numbers: &[i64]) -> Option<()> {
    let Some((&[save_bytes, local_bytes, has_frame_pointer, is_dynamic, probes, convention, key], saves)) =
        numbers.split_first_chunk()
    else {
        return numbers.is_empty().then_some(());
    };
    (layout.save_bytes, layout.local_bytes) = (save_bytes, local_bytes);
    [layout.has_frame_pointer, layout.is_dynamic, layout.probes] =
        [has_frame_pointer, is_dynamic, probes].map(|flag| flag != 0);
    (layout.convention.number, layout.key) = (convention.try_into().ok()?, *KEYS.get(key as usize)?);
    let register = |number: i64| u16::try_from(number).ok().filter(|&number| number < 64).map(PhysReg);
    let save = |row: &[i64]| Some((register(row[0])?, register(*row.get(1)?), (*row.get(2)?).try_into().ok()?));
    layout.saves = saves.chunks(3).map(save).collect::<Option<_>>()?;
    Some(())
}
