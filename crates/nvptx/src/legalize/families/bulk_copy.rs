//! Bulk copies of bytes, and of boxes of a tensor.
//!
//! An intrinsic always takes its optional operands, and then a constant for each that says whether it counts. So there
//! is a variant for each choice of them.

use super::{Kind, Signature, Variants, Words};
use crate::subtarget::{CLUSTERS, Since, TENSOR_MEMORY};

const BY_BARRIER: &str = ".mbarrier::complete_tx::bytes";
const BLOCK_DESTINATION: Since = Since(90, 86);
const BLACKWELL_MODES: Since = Since(100, 86);

/// An operand that may be left out: its letter, and the modifier that announces it.
type Optional = (char, &'static str);
const MULTICAST: Optional = ('h', ".multicast::cluster");
const CACHE_HINT: Optional = ('l', ".L2::cache_hint");

struct Transfer {
    signature: Signature,
    mnemonic: String,
    operands: String,
    optionals: &'static [Optional],
    kind: Kind,
    since: Since,
}

impl Transfer {
    fn choices(mut self) -> impl Iterator<Item = Self> {
        let places: Vec<_> = self.optionals.iter().map(|optional| self.signature.one(optional.0)).collect();
        (0..1 << places.len()).map(move |choice: u32| {
            let (mut signature, mut mnemonic) = (self.signature.clone(), self.mnemonic.clone());
            let mut operands = self.operands.clone();
            for (index, (place, optional)) in places.iter().zip(self.optionals).enumerate() {
                let is_chosen = choice >> index & 1 != 0;
                signature.one(if is_chosen { '1' } else { '0' });
                if is_chosen {
                    mnemonic.push_str(optional.1);
                    operands.extend([", ", place]);
                }
            }
            Self { signature, mnemonic, operands, ..self }
        })
    }
}

pub fn variants(words: &mut Words<'_>) -> Option<Variants> {
    let is_tensor = words.take("tensor");
    let copy = if is_tensor { tensor(words)? } else { bytes(words)? };
    let has_mask = copy.mnemonic.ends_with(".bulk_group") && !is_tensor && words.take("bytemask");
    let has_group = is_tensor && copy.optionals.len() == 2;
    let mut variants = Variants::new();
    for Transfer { mut signature, mut mnemonic, mut operands, kind, mut since, .. } in copy.choices() {
        if has_mask {
            mnemonic.push_str(".cp_mask");
            operands.extend([", ", &signature.one('h')]);
            since = since.and(BLACKWELL_MODES);
        }
        // The last operand names the blocks that may hold the barrier. Older IR lacks it.
        for (letter, group) in [('0', ""), ('1', ".cta_group::1"), ('2', ".cta_group::2")] {
            let (mut longer, text) = (signature.clone(), format!("{mnemonic}{group} {operands}"));
            longer.one(letter);
            variants.extend(has_group.then(|| match group {
                "" => longer.variant(kind, since, text),
                _ => longer.variant(Kind::Only(TENSOR_MEMORY), since.and(BLACKWELL_MODES), text),
            }));
        }
        variants.push(signature.variant(kind, since, format!("{mnemonic} {operands}")));
    }
    Some(variants)
}

fn bytes(words: &mut Words<'_>) -> Option<Transfer> {
    const INWARD: (&str, &str) = ("pppk", "[$0], [$2], $3, [$1]");
    const HINTED: &[Optional] = &[CACHE_HINT];
    let (route, completion, (letters, operands), optionals, since) = words.choose(&[
        (
            "global.to.shared.cluster",
            ("shared::cluster.global", BY_BARRIER, INWARD, &[MULTICAST, CACHE_HINT][..], CLUSTERS),
        ),
        ("global.to.shared.cta", ("shared::cta.global", BY_BARRIER, INWARD, HINTED, BLOCK_DESTINATION)),
        ("shared.cta.to.cluster", ("shared::cluster.shared::cta", BY_BARRIER, INWARD, &[], CLUSTERS)),
        ("shared.cta.to.global", ("global.shared::cta", ".bulk_group", ("ppk", "[$0], [$1], $2"), HINTED, CLUSTERS)),
        ("prefetch.L2", ("prefetch.L2.global", "", ("pk", "[$0], $1"), HINTED, CLUSTERS)),
    ])?;
    let signature = Signature { parameters: letters.into(), ..Signature::default() };
    let mnemonic = format!("cp.async.bulk.{route}{completion}");
    Some(Transfer { signature, mnemonic, operands: operands.into(), optionals, kind: Kind::Pinned, since })
}

fn tensor(words: &mut Words<'_>) -> Option<Transfer> {
    let action = words.one_of(&["g2s.cta", "g2s", "s2g", "reduce", "prefetch"])?;
    let reduction = match action {
        "reduce" => words.one_of(&["add", "min", "max", "inc", "dec", "and", "or", "xor"])?,
        _ => "",
    };
    let is_store = matches!(action, "s2g" | "reduce");
    let mode = match is_store {
        true => words.choose(&[("tile.scatter4", "tile::scatter4"), ("tile", "tile"), ("im2col", "im2col_no_offs")])?,
        false => words.choose(&[
            ("tile.gather4", "tile::gather4"),
            ("tile", "tile"),
            ("im2col.w.128", "im2col::w::128"),
            ("im2col.w", "im2col::w"),
            ("im2col", "im2col"),
        ])?,
    };
    let rank: usize = words.choose(&[("1d", 1), ("2d", 2), ("3d", 3), ("4d", 4), ("5d", 5)])?;
    let (coordinates, offsets) = match (mode, rank) {
        ("tile", _) | ("im2col_no_offs", 3..) => (rank, 0),
        ("tile::gather4" | "tile::scatter4", 2) => (5, 0),
        ("im2col", 3..) => (rank, rank - 2),
        ("im2col::w" | "im2col::w::128", 3..) => (rank, 2),
        _ => return None,
    };

    let (mut signature, mut since) =
        (Signature::default(), if mode.contains("::") { BLACKWELL_MODES } else { CLUSTERS });
    signature.several(
        'p',
        if is_store {
            1
        } else if action == "prefetch" {
            0
        } else {
            2
        },
    );
    let map = format!("[{}, {}]", signature.one('p'), signature.vector('r', coordinates));
    let (mut optionals, plain): (&[Optional], _) = (&[CACHE_HINT], format!("async.bulk.tensor.{rank}d"));
    let (mnemonic, mut operands) = match action {
        "g2s" => {
            optionals = &[MULTICAST, CACHE_HINT];
            (format!("cp.{plain}.shared::cluster.global.{mode}{BY_BARRIER}"), format!("[$0], {map}, [$1]"))
        }
        "g2s.cta" => {
            since = since.and(BLOCK_DESTINATION);
            (format!("cp.{plain}.shared::cta.global.{mode}{BY_BARRIER}"), format!("[$0], {map}, [$1]"))
        }
        "s2g" => (format!("cp.{plain}.global.shared::cta.{mode}.bulk_group"), format!("{map}, [$0]")),
        "reduce" => {
            (format!("cp.reduce.{plain}.global.shared::cta.{reduction}.{mode}.bulk_group"), format!("{map}, [$0]"))
        }
        _ => (format!("cp.async.bulk.prefetch.tensor.{rank}d.L2.global.{mode}"), map),
    };
    if offsets > 0 {
        operands.extend([", ", &signature.vector('h', offsets)]);
    }
    let is_specific = mode.contains("::") && (action != "g2s.cta" || mode.ends_with("128"));
    let kind = if is_specific { Kind::Only(TENSOR_MEMORY) } else { Kind::Pinned };
    Some(Transfer { signature, mnemonic, operands, optionals, kind, since })
}
