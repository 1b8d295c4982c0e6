//! The names of symbols.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tercet_ir::{GlobalId, Module};
use tercet_object::Target;

pub struct Names<'a> {
    module: &'a Module<'a>,
    named: FxHashMap<&'a [u8], u32>,
    /// Those that go by their place in this list.
    unnamed: Vec<u32>,
}

pub(super) fn escape(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, &byte| {
        let is_plain = matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
        let _ = if is_plain { text.write_char(byte.into()) } else { write!(text, "\\{byte:02X}") };
        text
    })
}

pub(super) fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let is_doubled = escaped.starts_with('\\');
        bytes.push(if is_doubled { b'\\' } else { u8::from_str_radix(escaped.get(..2)?, 16).ok()? });
        rest = &escaped[if is_doubled { 1 } else { 2 }..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

pub(super) fn spell_name(name: &[u8]) -> String {
    let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte));
    if is_plain { escape(name) } else { format!("\"{}\"", escape(name)) }
}

fn read_name(text: &str) -> Option<Vec<u8>> {
    text.strip_prefix('"').map_or(Some(text.into()), |quoted| unescape(quoted.strip_suffix('"')?))
}

/// A library routine's name is static, so each one that is ever read is kept.
fn intern(name: String) -> &'static str {
    static KEPT: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(name.as_str()).copied().unwrap_or_else(|| {
        let name = &*name.leak();
        kept.insert(name);
        name
    })
}

impl<'a> Names<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let globals = (0..).zip(&module.globals);
        Self {
            module,
            named: globals.clone().map(|(index, global)| (&*global.name, index)).collect(),
            unnamed: globals.filter(|(_, global)| global.name.is_empty()).map(|(index, _)| index).collect(),
        }
    }

    /// Without its `@`.
    pub(super) fn global(&self, index: u32) -> String {
        match self.unnamed.binary_search(&index) {
            Ok(number) => number.to_string(),
            Err(_) => spell_name(&self.module.globals[index as usize].name),
        }
    }

    /// The name of a function's document.
    pub fn title(&self, id: GlobalId) -> Vec<u8> {
        let name = &self.module.global(id).name;
        if name.is_empty() { format!("@{}", self.global(id.0)).into() } else { name.to_vec() }
    }

    pub fn titled(&self, title: &[u8]) -> Option<GlobalId> {
        let numbered = || self.index(str::from_utf8(title).ok()?);
        self.named.get(title).copied().or_else(numbered).map(GlobalId)
    }

    pub fn spell(&self, target: Target) -> String {
        match target {
            Target::Symbol(index) => format!("@{}", self.global(index)),
            Target::Library(routine) => format!("&{}", spell_name(routine.as_bytes())),
            Target::Pool => "%const.0".to_owned(),
            Target::Label { function, label } => format!("blockaddress(@{}, %label.{label})", self.global(function)),
        }
    }

    fn index(&self, text: &str) -> Option<u32> {
        let name = text.strip_prefix('@')?;
        match name.parse::<usize>() {
            Ok(number) => self.unnamed.get(number).copied(),
            Err(_) => self.named.get(&read_name(name)?[..]).copied(),
        }
    }

    /// The inverse of [`Self::spell`].
    pub fn find(&self, text: &str) -> Option<Target> {
        if let Some(routine) = text.strip_prefix('&') {
            return Some(Target::Library(intern(String::from_utf8(read_name(routine)?).ok()?)));
        } else if let Some(inner) = text.strip_prefix("blockaddress(") {
            let (function, label) = inner.strip_suffix(')')?.rsplit_once(", %label.")?;
            return Some(Target::Label { function: self.index(function)?, label: label.parse().ok()? });
        }
        if text == "%const.0" { Some(Target::Pool) } else { self.index(text).map(Target::Symbol) }
    }
}
