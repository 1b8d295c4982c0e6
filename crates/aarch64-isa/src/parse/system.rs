//! The names of system registers, hints, barriers and cache operations.

use tercet_assembler::Symbols;

/// Each name with its `op0`, `op1`, `CRn`, `CRm` and `op2` as hexadecimal digits.
#[rustfmt::skip]
const REGISTERS: &[(&str, u32)] = &[
    ("nzcv", 0x33420), ("daif", 0x33421), ("svcr", 0x33422), ("dit", 0x33425), ("ssbs", 0x33426), ("tco", 0x33427),
    ("fpcr", 0x33440), ("fpsr", 0x33441), ("fpmr", 0x33442), ("rndr", 0x33240), ("rndrrs", 0x33241),
    ("gcspr_el0", 0x33251), ("por_el0", 0x33a24), ("pmceid0_el0", 0x339c6), ("pmceid1_el0", 0x339c7),
    ("ctr_el0", 0x33001), ("dczid_el0", 0x33007),
    ("tpidr_el0", 0x33d02), ("tpidrro_el0", 0x33d03), ("tpidr2_el0", 0x33d05),
    ("cntfrq_el0", 0x33e00), ("cntpct_el0", 0x33e01), ("cntvct_el0", 0x33e02),
    ("cntpctss_el0", 0x33e05), ("cntvctss_el0", 0x33e06),
    ("cntp_tval_el0", 0x33e20), ("cntp_ctl_el0", 0x33e21), ("cntp_cval_el0", 0x33e22),
    ("cntv_tval_el0", 0x33e30), ("cntv_ctl_el0", 0x33e31), ("cntv_cval_el0", 0x33e32),
    ("pmcr_el0", 0x339c0), ("pmcntenset_el0", 0x339c1), ("pmcntenclr_el0", 0x339c2), ("pmovsclr_el0", 0x339c3),
    ("pmselr_el0", 0x339c5), ("pmccntr_el0", 0x339d0), ("pmxevtyper_el0", 0x339d1), ("pmxevcntr_el0", 0x339d2),
    ("pmuserenr_el0", 0x339e0), ("pmccfiltr_el0", 0x33ef7),
    ("midr_el1", 0x30000), ("mpidr_el1", 0x30005), ("revidr_el1", 0x30006),
    ("id_aa64pfr0_el1", 0x30040), ("id_aa64pfr1_el1", 0x30041), ("id_aa64zfr0_el1", 0x30044),
    ("id_aa64smfr0_el1", 0x30045), ("id_aa64dfr0_el1", 0x30050), ("id_aa64dfr1_el1", 0x30051),
    ("id_aa64isar0_el1", 0x30060), ("id_aa64isar1_el1", 0x30061), ("id_aa64isar2_el1", 0x30062),
    ("id_aa64mmfr0_el1", 0x30070), ("id_aa64mmfr1_el1", 0x30071), ("id_aa64mmfr2_el1", 0x30072),
    ("id_aa64pfr2_el1", 0x30042), ("id_aa64fpfr0_el1", 0x30047), ("id_aa64isar3_el1", 0x30063),
    ("id_aa64mmfr3_el1", 0x30073), ("id_aa64mmfr4_el1", 0x30074), ("id_aa64afr0_el1", 0x30054),
    ("id_aa64afr1_el1", 0x30055), ("id_isar5_el1", 0x30025), ("id_isar6_el1", 0x30027),
    ("mvfr0_el1", 0x30030), ("mvfr1_el1", 0x30031), ("mvfr2_el1", 0x30032), ("gmid_el1", 0x31004),
    ("ccsidr_el1", 0x31000), ("clidr_el1", 0x31001), ("csselr_el1", 0x32000),
    ("sctlr_el1", 0x30100), ("actlr_el1", 0x30101), ("cpacr_el1", 0x30102),
    ("ttbr0_el1", 0x30200), ("ttbr1_el1", 0x30201), ("tcr_el1", 0x30202),
    ("spsr_el1", 0x30400), ("elr_el1", 0x30401), ("sp_el0", 0x30410), ("spsel", 0x30420), ("currentel", 0x30422),
    ("pan", 0x30423), ("uao", 0x30424), ("esr_el1", 0x30520), ("far_el1", 0x30600), ("par_el1", 0x30740),
    ("mair_el1", 0x30a20), ("vbar_el1", 0x30c00), ("isr_el1", 0x30c10), ("contextidr_el1", 0x30d01),
    ("tpidr_el1", 0x30d04), ("cntkctl_el1", 0x30e10), ("mdscr_el1", 0x20022),
    ("sctlr_el2", 0x34100), ("hcr_el2", 0x34110), ("cptr_el2", 0x34112), ("ttbr0_el2", 0x34200), ("tcr_el2", 0x34202),
    ("vttbr_el2", 0x34210), ("vtcr_el2", 0x34212), ("spsr_el2", 0x34400), ("elr_el2", 0x34401), ("sp_el1", 0x34410),
    ("esr_el2", 0x34520), ("far_el2", 0x34600), ("mair_el2", 0x34a20), ("vbar_el2", 0x34c00), ("tpidr_el2", 0x34d02),
    ("cntvoff_el2", 0x34e03), ("cnthctl_el2", 0x34e10),
    ("sctlr_el3", 0x36100), ("scr_el3", 0x36110), ("spsr_el3", 0x36400), ("elr_el3", 0x36401), ("vbar_el3", 0x36c00),
];

/// Each operation with its `op1`, `CRn`, `CRm` and `op2`.
#[rustfmt::skip]
const OPERATIONS: &[(&str, u32)] = &[
    ("ic ialluis", 0x0710), ("ic iallu", 0x0750), ("ic ivau", 0x3751),
    ("dc ivac", 0x0761), ("dc isw", 0x0762), ("dc csw", 0x07a2), ("dc cisw", 0x07e2), ("dc zva", 0x3741),
    ("dc cvac", 0x37a1), ("dc cvau", 0x37b1), ("dc cvap", 0x37c1), ("dc cvadp", 0x37d1), ("dc civac", 0x37e1),
    ("dc gva", 0x3743), ("dc gzva", 0x3744), ("dc cgvac", 0x37a3), ("dc cgdvac", 0x37a5), ("dc cgvap", 0x37c3),
    ("dc cgdvap", 0x37c5), ("dc cgvadp", 0x37d3), ("dc cgdvadp", 0x37d5), ("dc cigvac", 0x37e3), ("dc cigdvac", 0x37e5),
    ("cfp rctx", 0x3734), ("dvp rctx", 0x3735), ("cosp rctx", 0x3736), ("cpp rctx", 0x3737),
    ("at s1e1r", 0x0780), ("at s1e1w", 0x0781), ("at s1e0r", 0x0782), ("at s1e0w", 0x0783),
    ("tlbi vmalle1is", 0x0830), ("tlbi vae1is", 0x0831), ("tlbi aside1is", 0x0832), ("tlbi vaae1is", 0x0833),
    ("tlbi vale1is", 0x0835), ("tlbi vaale1is", 0x0837), ("tlbi vmalle1", 0x0870), ("tlbi vae1", 0x0871),
    ("tlbi aside1", 0x0872), ("tlbi vaae1", 0x0873), ("tlbi vale1", 0x0875), ("tlbi vaale1", 0x0877),
    ("tlbi alle2is", 0x4830), ("tlbi alle1is", 0x4834), ("tlbi alle2", 0x4870), ("tlbi alle1", 0x4874),
];

/// The fields that `msr` sets from an immediate, each with its `op1` and `op2`.
const STATES: [(&str, u32); 8] = [
    ("spsel", 0x05),
    ("daifset", 0x36),
    ("daifclr", 0x37),
    ("uao", 0x03),
    ("pan", 0x04),
    ("dit", 0x32),
    ("ssbs", 0x31),
    ("tco", 0x34),
];

#[rustfmt::skip]
const HINTS: &[(&str, u32)] = &[
    ("nop", 0), ("yield", 1), ("wfe", 2), ("wfi", 3), ("sev", 4), ("sevl", 5), ("dgh", 6), ("xpaclri", 7),
    ("pacia1716", 8), ("pacib1716", 10), ("autia1716", 12), ("autib1716", 14), ("esb", 16), ("psb csync", 17),
    ("tsb csync", 18), ("csdb", 20), ("paciaz", 24), ("paciasp", 25), ("pacibz", 26), ("pacibsp", 27), ("autiaz", 28),
    ("autiasp", 29), ("autibz", 30), ("autibsp", 31), ("bti", 32), ("bti c", 34), ("bti j", 36), ("bti jc", 38),
    ("gcsb dsync", 19), ("clrbhb", 22), ("chkfeat x16", 40),
];

fn digits<const N: usize>(rows: &[(&str, u32)], name: &str) -> Option<[u32; N]> {
    let row = rows.iter().find(|row| row.0.eq_ignore_ascii_case(name))?;
    Some(std::array::from_fn(|index| row.1 >> (4 * (N - 1 - index)) & 15))
}

/// `pmevcntr7_el0` and its like, of which there are 31.
fn event_counter(name: &str) -> Option<[u32; 5]> {
    let name = name.to_ascii_lowercase();
    [("pmevcntr", 8), ("pmevtyper", 12)].into_iter().find_map(|(stem, first)| {
        let number: u32 = name.strip_prefix(stem)?.strip_suffix("_el0")?.parse().ok()?;
        (number < 31).then_some([3, 3, 14, first + number / 8, number % 8])
    })
}

/// The operand of `mrs` and `msr` for a name, for `s3_3_c4_c2_0`, or for `3:3:4:2:0`.
pub fn system_register(name: &str) -> Option<i32> {
    let numbers = || {
        let parts = name.split(['_', ':']).map(|part| part.trim_start_matches(['s', 'S', 'c', 'C']).parse().ok());
        parts.collect::<Option<Vec<u32>>>()?.try_into().ok()
    };
    let fields: [u32; 5] = digits(REGISTERS, name).or_else(|| event_counter(name)).or_else(numbers)?;
    let mut fields = fields.into_iter().zip([2, 3, 4, 4, 3]);
    let number = fields.try_fold(0, |all, (field, bits)| (field >> bits == 0).then_some(all << bits | field))?;
    (number >= 0x8000).then_some(number as i32)
}

pub(super) fn barrier(name: &str) -> Option<i32> {
    const OPTIONS: [&str; 12] =
        ["oshld", "oshst", "osh", "nshld", "nshst", "nsh", "ishld", "ishst", "ish", "ld", "st", "sy"];
    OPTIONS.iter().position(|&option| option == name).map(|index| (index + index / 3 + 1) as i32)
}

pub(super) fn prefetch(name: &str) -> Option<i32> {
    let part = |words: &[&str], text: &str| words.iter().position(|&word| word == text);
    let (kind, rest) = name.split_at_checked(3)?;
    let (level, policy) = rest.split_at_checked(rest.len().checked_sub(4)?)?;
    let (kind, level) = (part(&["pld", "pli", "pst"], kind)?, part(&["l1", "l2", "l3", "slc"], level)?);
    Some((8 * kind + 2 * level + part(&["keep", "strm"], policy)?) as i32)
}

/// The general instruction that a named hint or operation stands for.
pub(super) fn spelling(mnemonic: &str, operands: &[&str]) -> Option<String> {
    let name = operands.first().map_or(mnemonic.to_owned(), |first| format!("{mnemonic} {first}"));
    if let Some([high, low]) = digits(HINTS, &name).filter(|_| operands.len() < 2) {
        return Some(format!("hint {}", 16 * high + low));
    }
    let [op1, n, m, op2] = digits(OPERATIONS, &name).filter(|_| operands.len() < 3)?;
    Some(format!("sys {op1}, c{n}, c{m}, {op2}, {}", operands.get(1).unwrap_or(&"xzr")))
}

/// The word of an `msr` that sets a field of the processor's state from an immediate.
pub(super) fn state_change(mnemonic: &str, operands: &[&str], symbols: &mut Symbols) -> Option<u32> {
    let ("msr", [field, value]) = (mnemonic, operands) else { return None };
    let ([op1, op2], value) = (digits(&STATES, field)?, symbols.constant(value.trim_start_matches('#')).ok()?);
    (0..16).contains(&value).then_some(0xd500_401f | op1 << 16 | (value as u32) << 8 | op2 << 5)
}
