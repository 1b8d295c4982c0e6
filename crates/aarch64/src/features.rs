//! The architecture's optional features, and the processors that have them.

use bitflags::bitflags;
use tercet_ir::{Error, Result};

bitflags! {
    /// The features that change which instructions may be used.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u64 {
        const CRC = 1 << 0;
        const LSE = 1 << 1;
        const LSE2 = 1 << 2;
        const LSE128 = 1 << 3;
        const RCPC = 1 << 4;
        const RCPC_IMMO = 1 << 5;
        const RCPC3 = 1 << 6;
        const OUTLINE_ATOMICS = 1 << 7;
        const PAUTH = 1 << 8;
        const BTI = 1 << 9;
        const RDM = 1 << 10;
        const DOTPROD = 1 << 11;
        const FULLFP16 = 1 << 12;
        const FP16FML = 1 << 13;
        const BF16 = 1 << 14;
        const I8MM = 1 << 15;
        const COMPLXNUM = 1 << 16;
        const JSCONV = 1 << 17;
        const FPTOINT = 1 << 18;
        const AES = 1 << 19;
        const SHA2 = 1 << 20;
        const SHA3 = 1 << 21;
        const SM4 = 1 << 22;
        const RAND = 1 << 23;
        const MTE = 1 << 24;
    }
}

/// Each feature's name, the flag that is its own, and the names that it implies.
#[rustfmt::skip]
const FEATURES: &[(&str, Features, &str)] = {
    const NONE: Features = Features::empty();
    &[
        ("crc",             Features::CRC,             ""),
        ("lse",             Features::LSE,             ""),
        ("lse2",            Features::LSE2,            ""),
        ("lse128",          Features::LSE128,          "lse"),
        ("rcpc",            Features::RCPC,            ""),
        ("rcpc-immo",       Features::RCPC_IMMO,       "rcpc"),
        ("rcpc3",           Features::RCPC3,           "rcpc-immo"),
        ("outline-atomics", Features::OUTLINE_ATOMICS, ""),
        ("pauth",           Features::PAUTH,           ""),
        ("bti",             Features::BTI,             ""),
        ("rdm",             Features::RDM,             ""),
        ("dotprod",         Features::DOTPROD,         ""),
        ("fullfp16",        Features::FULLFP16,        ""),
        ("fp16fml",         Features::FP16FML,         "fullfp16"),
        ("bf16",            Features::BF16,            ""),
        ("i8mm",            Features::I8MM,            ""),
        ("complxnum",       Features::COMPLXNUM,       ""),
        ("jsconv",          Features::JSCONV,          ""),
        ("fptoint",         Features::FPTOINT,         ""),
        ("aes",             Features::AES,             ""),
        ("sha2",            Features::SHA2,            ""),
        ("sha3",            Features::SHA3,            "sha2"),
        ("sm4",             Features::SM4,             ""),
        ("rand",            Features::RAND,            ""),
        ("mte",             Features::MTE,             ""),
        ("crypto",          NONE,                      "aes sha2"),
        ("sve",             NONE,                      "fullfp16"),
        ("sve2",            NONE,                      "sve"),
        ("sme",             NONE,                      "bf16 fullfp16"),
        ("sme2",            NONE,                      "sme"),
        ("v8.1a",           NONE,                      "crc lse rdm"),
        ("v8.2a",           NONE,                      "v8.1a"),
        ("v8.3a",           NONE,                      "v8.2a rcpc pauth jsconv complxnum"),
        ("v8.4a",           NONE,                      "v8.3a dotprod lse2 rcpc-immo"),
        ("v8.5a",           NONE,                      "v8.4a bti fptoint"),
        ("v8.6a",           NONE,                      "v8.5a bf16 i8mm"),
        ("v8.7a",           NONE,                      "v8.6a"),
        ("v8.8a",           NONE,                      "v8.6a"),
        ("v8.9a",           NONE,                      "v8.6a"),
        ("v9a",             NONE,                      "v8.5a"),
        ("v9.1a",           NONE,                      "v8.6a"),
        ("v9.2a",           NONE,                      "v8.6a"),
        ("v9.3a",           NONE,                      "v8.6a"),
        ("v9.4a",           NONE,                      "v8.6a"),
        ("v9.5a",           NONE,                      "v8.6a"),
        ("v9.6a",           NONE,                      "v8.6a"),
        ("v9.7a",           NONE,                      "v8.6a"),
        ("v8r",             NONE,                      "v8.3a dotprod rcpc-immo"),
    ]
};

/// Features that only tune a compiler, or add instructions that this one never chooses. A `*` stands for any ending.
const OTHER_FEATURES: &str = "addr-lsl-* aggressive-* alternate-* altnzcv alu-lsl-fast am amvs arith-* ascend-* avoid-* \
    balance-fp-ops brbe btie call-saved-x* ccdp ccidx ccpp chk clrbhb cmh cmp-bcc-fusion cmpbr CONTEXTIDREL2 cpa cssc \
    d128 disable-* dit ecv el2vmsa el3 enable-select-opt ete execute-only exynos* f16f32* f16mm f32mm f64mm f8f* \
    faminmax fgt fix-cortex-a53-835769 flagm fmv force-32bit-jump-tables fp-armv8 fp8* fpac fprcvt fuse-* gcie gcs \
    harden-sls-* hbc hcx ite ldp-aligned-only lor ls64 lscp lsfe lsui lut max-interleave-* mec mops* mpam* mtetc neon \
    nmi no-* nv occmo pan pan-rwv pauth-lr pcdphint perfmon poe2 pops predictable-select-expensive predres \
    prfm-slc-target ras rasv2 reserve-* rme sb sel2 slow-* sme-* sme2p* spe spe-eef specres2 specrestrict ssbs ssve-* \
    store-pair-suppress stp-aligned-only strict-align sve-* sve2-* sve2p* tagged-globals tev the tlb* tme tpidr* \
    tracev8.4 trbe uaops use-* v8a vh wfxt xs zcm* zcz*";

/// The features that some processors share, and their names.
#[rustfmt::skip]
const PROCESSORS: &[(&str, &str)] = &[
    ("",                                               "generic"),
    ("crypto",                                         "cyclone apple-a7 apple-a8 apple-a9"),
    ("crypto crc",                                     "cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73"),
    ("crypto crc",                                     "exynos-m3 kryo thunderx thunderxt81 thunderxt83 thunderxt88"),
    ("crypto crc rdm",                                 "apple-a10 falkor"),
    ("v8.1a crypto",                                   "thunderx2t99"),
    ("v8.2a crypto fullfp16",                          "apple-a11 carmel"),
    ("v8.2a crypto fullfp16 complxnum",                "a64fx"),
    ("v8.2a crypto fullfp16 dotprod",                  "exynos-m4 exynos-m5"),
    ("v8.2a crypto fullfp16 dotprod rcpc",             "cortex-a55 cortex-a65 cortex-a65ae cortex-a75 cortex-a76"),
    ("v8.2a crypto fullfp16 dotprod rcpc",             "cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-x1"),
    ("v8.2a crypto fullfp16 dotprod rcpc",             "neoverse-e1 neoverse-n1"),
    ("v8.2a crypto fullfp16 dotprod rcpc pauth",       "cortex-a78c"),
    ("v8.2a crypto fullfp16 dotprod rcpc-immo pauth lse2", "cortex-x1c"),
    ("v8.2a crypto fp16fml dotprod complxnum jsconv",  "tsv110"),
    ("v8.3a crypto",                                   "thunderx3t110"),
    ("v8.3a crypto fullfp16",                          "apple-a12 apple-s4 apple-s5"),
    ("v8.4a crypto",                                   "saphira"),
    ("v8.4a aes sha3 fp16fml",                         "apple-a13 apple-s6 apple-s7 apple-s8"),
    ("v8.4a aes sha3 fp16fml fptoint",                 "apple-a14 apple-m1"),
    ("v8.4a aes sha3 sm4 fp16fml bf16 i8mm rand",      "neoverse-v1 neoverse-512tvb"),
    ("v8.6a aes sha3 fp16fml",                         "apple-a15 apple-a16 apple-a17 apple-a18 apple-m2 apple-m3"),
    ("v8.6a aes sha3 fp16fml",                         "apple-m4 apple-s9 apple-s10"),
    ("v8.6a aes sha3 fp16fml mte",                     "apple-a19 apple-m5"),
    ("v8.6a aes sha3 fp16fml rand",                    "ampere1"),
    ("v8.6a aes sha3 sm4 rand",                        "oryon-1"),
    ("v8.6a aes sha3 sm4 fp16fml rand",                "fujitsu-monaka"),
    ("v8.6a aes sha3 sm4 fp16fml mte",                 "gb10 grace"),
    ("v8.6a aes sha3 sm4 fp16fml mte rand",            "ampere1a ampere1b ampere1c olympus"),
    ("v8.6a fp16fml mte",                              "cobalt-100 cortex-a320 cortex-a510 cortex-a520 cortex-a520ae"),
    ("v8.6a fp16fml mte",                              "cortex-a710 cortex-a715 cortex-a720 cortex-a720ae cortex-a725"),
    ("v8.6a fp16fml mte",                              "cortex-x2 cortex-x3 cortex-x4 cortex-x925 neoverse-n2"),
    ("v8.6a fp16fml mte rand",                         "neoverse-n3 neoverse-v2 neoverse-v3 neoverse-v3ae"),
    ("v8.6a fp16fml mte rcpc3",                        "c1-nano c1-pro c1-premium c1-ultra"),
    ("v8r fp16fml",                                    "cortex-r82 cortex-r82ae"),
];

fn unknown(kind: &str, name: &str, known: impl Iterator<Item = &'static str>) -> Error {
    let distances = known.map(|known| (strsim::damerau_levenshtein(name, known), known));
    Error::new(match distances.min_by_key(|near| near.0).filter(|near| near.0 <= 1 + name.len() / 3) {
        Some((_, nearest)) => format!("unknown AArch64 {kind} {name:?}; did you mean {nearest:?}?"),
        None => format!("unknown AArch64 {kind} {name:?}"),
    })
}

impl Features {
    /// Some features, with all that they imply.
    fn implied_by(names: &str) -> Self {
        let rows = names.split_ascii_whitespace().filter_map(|name| FEATURES.iter().find(|row| row.0 == name));
        rows.map(|&(_, own, implied)| own | Self::implied_by(implied)).collect()
    }

    pub fn of_processor(name: &str) -> Result<Self> {
        let name = if name.is_empty() { "generic" } else { name };
        match PROCESSORS.iter().find(|row| row.1.split(' ').any(|known| known == name)) {
            Some(row) => Ok(Self::implied_by(row.0)),
            None => Err(unknown("processor", name, PROCESSORS.iter().flat_map(|row| row.1.split(' ')))),
        }
    }

    /// Applies `+name` or `-name`. Turning a feature off also turns off those that need it.
    pub fn switched(self, switch: &str) -> Self {
        let Some(name) = switch.strip_prefix('-') else {
            return match switch.trim_start_matches('+') {
                "all" => self | Self::all().difference(Self::OUTLINE_ATOMICS),
                name => self | Self::implied_by(name),
            };
        };
        let Some(&(_, lost, _)) = FEATURES.iter().find(|row| row.0 == name) else { return self };
        let is_lost = |row: &&(&str, Self, &str)| !row.1.is_empty() && Self::implied_by(row.0).intersects(lost);
        self - FEATURES.iter().filter(is_lost).map(|row| row.1).collect()
    }

    /// Fails if `+name` or `-name` is no feature's.
    pub fn check_name(switch: &str) -> Result<()> {
        let name = switch.trim_start_matches(['+', '-']);
        let known = FEATURES.iter().map(|row| row.0).chain(OTHER_FEATURES.split(' ')).chain(["all"]);
        let fits = |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
        if known.clone().any(fits) {
            return Ok(());
        }
        Err(unknown("feature", name, known.filter(|known| !known.ends_with('*'))))
    }

    /// Fails, naming a feature, unless all of `needed` are there.
    pub fn require(self, needed: Self, what: impl std::fmt::Display) -> Result<()> {
        match FEATURES.iter().find(|row| row.1.intersects(needed - self)) {
            Some((name, ..)) => Err(Error::new(format!(
                "{what} needs the feature {name}; give -mattr=+{name}, or an -mcpu that has it"
            ))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_implied_name_is_a_feature() {
        let lists = FEATURES.iter().map(|row| row.2).chain(PROCESSORS.iter().map(|row| row.0));
        for name in lists.flat_map(str::split_ascii_whitespace) {
            assert!(FEATURES.iter().any(|row| row.0 == name), "{name}");
        }
    }

    #[test]
    fn switches_follow_implications() {
        let features = Features::of_processor("apple-m1").unwrap();
        assert!(features.contains(Features::LSE | Features::LSE2 | Features::SHA2 | Features::FULLFP16));
        assert_eq!(features - features.switched("-fullfp16"), Features::FULLFP16 | Features::FP16FML);
        assert_eq!(Features::empty().switched("+rcpc-immo"), Features::RCPC | Features::RCPC_IMMO);
    }
}
