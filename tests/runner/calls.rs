//! Turns `CALL: f(1, 2) = 3` lines into a module whose `test` makes the calls and compares the results.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};

/// `declares` is false for a caller that is to join the source in one module.
pub fn caller(source: &str, calls: &[String], declares: bool) -> Result<String> {
    let mut caller = Caller { declares, ..Caller::default() };
    for call in calls {
        caller.call(source, call).with_context(|| format!("in `CALL: {call}`"))?;
    }
    let Caller { globals, body, .. } = caller;
    Ok(format!("declare void @expect(ptr, i64, i64)\n{globals}define void @test() {{\n{body}  ret void\n}}\n"))
}

#[derive(Default)]
struct Caller {
    globals: String,
    body: String,
    names: usize,
    declares: bool,
}

impl Caller {
    fn value(&mut self, instruction: String) -> String {
        self.names += 1;
        writeln!(self.body, "  %v{} = {instruction}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn call(&mut self, source: &str, call: &str) -> Result<()> {
        let (name, rest) = call.split_once('(').context("no arguments")?;
        let (arguments, wanted) = rest.split_once(") = ").context("no result")?;
        let mut definitions = source.lines().filter_map(|line| line.strip_prefix("define "));
        let (result, rest) =
            definitions.find_map(|line| line.split_once(&format!(" @{name}("))).context("no such function")?;
        let (parameters, arguments) = (items(rest), items(arguments));
        ensure!(parameters.len() == arguments.len(), "the function has {} parameters", parameters.len());
        // With their attributes, but without their names.
        let types: Vec<_> =
            parameters.iter().map(|text| text.rsplit_once(" %").map_or(*text, |split| split.0)).collect();
        let arguments = types.iter().zip(arguments).map(|(ty, text)| Ok(format!("{ty} {}", literal(bare(ty), text)?)));
        let arguments = arguments.collect::<Result<Vec<_>>>()?.join(", ");
        let declaration = format!("declare {result} @{name}({})\n", types.join(", "));
        if self.declares && !self.globals.contains(&declaration) {
            self.globals += &declaration;
        }
        let got = self.value(format!("call {result} @{name}({arguments})"));
        self.compare(call, bare(result), &got, wanted)
    }

    fn compare(&mut self, what: &str, ty: &str, got: &str, wanted: &str) -> Result<()> {
        if let Some(members) = members(ty, wanted)? {
            for (index, (member, wanted)) in members.into_iter().enumerate() {
                let got = self.value(match ty.starts_with('<') {
                    true => format!("extractelement {ty} {got}, i32 {index}"),
                    false => format!("extractvalue {ty} {got}, {index}"),
                });
                self.compare(&format!("{what}, member {index}"), member, &got, wanted)?;
            }
            return Ok(());
        }
        if wanted == "nan" {
            let is_nan = self.value(format!("fcmp uno {ty} {got}, {got}"));
            return self.compare(what, "i1", &is_nan, "true");
        }
        let bits: u32 = match ty {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            "fp128" => 128,
            _ => ty
                .strip_prefix('i')
                .and_then(|bits| bits.parse().ok())
                .with_context(|| format!("a result of type {ty}"))?,
        };
        let wide = bits.next_multiple_of(64) + 64;
        let sides = [got, &literal(ty, wanted)?].map(|side| {
            let integer = self.value(format!("bitcast {ty} {side} to i{bits}"));
            self.value(format!("zext i{bits} {integer} to i{wide}"))
        });
        for low in (0..bits).step_by(64) {
            let [got, wanted] = sides.each_ref().map(|side| {
                let shifted = self.value(format!("lshr i{wide} {side}, {low}"));
                self.value(format!("trunc i{wide} {shifted} to i64"))
            });
            let text = if bits > 64 { format!("{what}, from bit {low}") } else { what.into() };
            writeln!(self.globals, "@what{} = private constant [{} x i8] c\"{text}\\00\"", self.names, text.len() + 1)?;
            writeln!(self.body, "  call void @expect(ptr @what{}, i64 {got}, i64 {wanted})", self.names)?;
        }
        Ok(())
    }
}

/// A type without the attributes around it.
fn bare(ty: &str) -> &str {
    ["zeroext", "signext"].iter().fold(ty, |ty, word| ty.trim_start_matches(word).trim_end_matches(word).trim())
}

/// The items of a list with commas, which ends with the text or at an unmatched bracket.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut end, mut depth) = (Vec::new(), 0, text.len(), 0);
    for (at, character) in text.char_indices() {
        match character {
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' if depth == 0 => {
                end = at;
                break;
            }
            ')' | '>' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(text[start..end].trim()).filter(|last| !last.is_empty()));
    items
}

/// For a vector, an array or a structure, the type and the text of each member.
fn members<'a>(ty: &'a str, text: &'a str) -> Result<Option<Vec<(&'a str, &'a str)>>> {
    let types = match ty.split_at(1) {
        ("{", rest) => items(rest),
        ("<" | "[", rest) => {
            let (count, element) = rest[..rest.len() - 1].split_once(" x ").context("a malformed type")?;
            vec![element; count.parse()?]
        }
        _ => return Ok(None),
    };
    let texts = items(&text[1..]);
    ensure!(types.len() == texts.len(), "{text} does not fit {ty}");
    Ok(Some(types.into_iter().zip(texts).collect()))
}

/// A value as IR spells it.
fn literal(ty: &str, text: &str) -> Result<String> {
    if let Some(members) = members(ty, text)? {
        let members = members.into_iter().map(|(ty, text)| Ok(format!("{ty} {}", literal(ty, text)?)));
        return Ok(format!("{}{}{}", &ty[..1], members.collect::<Result<Vec<_>>>()?.join(", "), &ty[ty.len() - 1..]));
    }
    Ok(match ty {
        _ if text.starts_with("0x") => format!("{}{text}", if ty.starts_with('i') { "u" } else { "" }),
        "float" => format!("0x{:016X}", f64::from(text.parse::<f32>()?).to_bits()),
        "double" | "half" | "bfloat" => format!("0x{:016X}", text.parse::<f64>()?.to_bits()),
        _ => text.into(),
    })
}
