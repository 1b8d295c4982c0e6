//! Fetches from textures, and loads and stores on surfaces.

use super::{Kind, Signature, Variant, Words, braced};
use crate::subtarget::Since;

#[derive(Clone, Copy)]
struct Geometry {
    name: &'static str,
    axes: usize,
    is_layered: bool,
}

impl Geometry {
    fn take(words: &mut Words<'_>) -> Option<Self> {
        let (name, axes) = [("1d", 1), ("2d", 2), ("3d", 3), ("cube", 3)].into_iter().find(|row| words.take(row.0))?;
        Some(Self { name, axes, is_layered: name != "3d" && words.take("array") })
    }

    fn text(self) -> String {
        format!("{}{}", if self.is_layered { "a" } else { "" }, self.name)
    }

    fn coordinates(self, signature: &mut Signature, letter: char) -> String {
        let layer = signature.several('r', self.is_layered.into());
        padded([layer, signature.several(letter, self.axes)].concat())
    }
}

/// PTX has no vectors of three, and ignores the fourth element.
fn padded(mut places: Vec<String>) -> String {
    if places.len() == 3 {
        places.push(places[2].clone());
    }
    braced(&places)
}

/// `tex` or `tld4`.
pub fn fetch(opcode: &str, words: &mut Words<'_>) -> Option<Variant> {
    let has_sampler = !words.take("unified");
    let channels = [("r", ".r"), ("g", ".g"), ("b", ".b"), ("a", ".a")];
    let channel = if opcode == "tld4" { words.choose(&channels)? } else { "" };
    let geometry = Geometry::take(words).filter(|geometry| opcode == "tex" || geometry.text() == "2d")?;
    let detail = words.choose(&[("level", ".level"), ("grad", ".grad")]).unwrap_or_default();
    let (texel, texel_letter) =
        words.choose(&[("v4f32", ("f32", 'f')), ("v4s32", ("s32", 'r')), ("v4u32", ("u32", 'r'))])?;
    let (coordinate, letter) = words.choose(&[("f32", ("f32", 'f')), ("s32", ("s32", 'r'))])?;

    let mut signature = Signature::default();
    let mut operands = format!("{}, [{}", signature.results(texel_letter, 4), signature.one('t'));
    if has_sampler {
        operands = format!("{operands}, {}", signature.one('t'));
    }
    operands = format!("{operands}, {}]", geometry.coordinates(&mut signature, letter));
    if detail == ".level" {
        operands = format!("{operands}, {}", signature.one(letter));
    } else if detail == ".grad" {
        let [across, down] = [(); 2].map(|()| padded(signature.several('f', geometry.axes)));
        operands = format!("{operands}, {across}, {down}");
    }
    let since = Since(30, if has_sampler || detail == ".grad" { 43 } else { 32 });
    let text = format!("{opcode}{channel}{detail}.{}.v4.{texel}.{coordinate} {operands}", geometry.text());
    Some(signature.variant(Kind::Pinned, since, text))
}

/// `suld` or `sust`.
pub fn surface(opcode: &str, words: &mut Words<'_>) -> Option<Variant> {
    let format = if opcode == "sust" { words.one_of(&["b", "p"])? } else { "b" };
    let geometry = Geometry::take(words).filter(|geometry| geometry.name != "cube")?;
    let mut types = [("", 1), ("v2", 2), ("v4", 4)].into_iter().flat_map(|(vector, count)| {
        [(8, 'h'), (16, 'h'), (32, 'r'), (64, 'l')].map(|(bits, letter)| (vector, count, bits, letter))
    });
    let (vector, count, bits, letter) =
        types.find(|&(vector, count, bits, _)| count * bits <= 128 && words.take(&format!("{vector}i{bits}")))?;
    let outside = words.one_of(&["clamp", "trap", "zero"])?;

    let mut signature = Signature::default();
    let loaded = (opcode == "suld").then(|| signature.results(letter, count));
    let address = format!("[{}, {}]", signature.one('t'), geometry.coordinates(&mut signature, 'r'));
    let operands = match loaded {
        Some(loaded) => format!("{loaded}, {address}"),
        None => format!("{address}, {}", signature.vector(letter, count)),
    };
    let dot = if count > 1 { "." } else { "" };
    let text = format!("{opcode}.{format}.{}{dot}{vector}.b{bits}.{outside} {operands}", geometry.text());
    Some(signature.variant(Kind::Pinned, Since(20, if format == "p" { 41 } else { 32 }), text))
}
