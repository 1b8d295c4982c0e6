#[inline(never)]
pub fn throw_sum(row: &[u32]) {
    std::panic::resume_unwind(Box::new(row.iter().sum::<u32>()));
}

#[unsafe(no_mangle)]
pub extern "C" fn sum(count: u32) -> u32 {
    vec![7; count as usize].iter().sum()
}
