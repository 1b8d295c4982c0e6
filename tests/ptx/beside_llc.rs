//! Each intrinsic in `intrinsics.txt` must become the instruction that llc makes of it, with the same operands.

use std::collections::{BTreeMap, HashMap};

use crate::{LLC, TERCET, compile};

fn ir_type(code: &str) -> String {
    match code {
        "b" => "i1",
        "h" => "i16",
        "r" => "i32",
        "l" => "i64",
        "q" => "i128",
        "f" => "float",
        "d" => "double",
        "e" => "half",
        "g" => "bfloat",
        "H" => "<2 x half>",
        "B" => "<2 x bfloat>",
        "v" => "<4 x float>",
        _ => return format!("ptr addrspace({})", code.strip_prefix('p').unwrap()),
    }
    .into()
}

/// Spells out `r*4`.
fn expand(list: &str) -> impl Iterator<Item = &str> {
    list.split_whitespace().flat_map(|item| {
        let (code, count) = item.split_once('*').unwrap_or((item, "1"));
        std::iter::repeat_n(code, count.parse().unwrap())
    })
}

/// A function that only calls the intrinsic.
fn function(number: usize, row: &str) -> String {
    let (name, signature) = row.split_once(' ').unwrap();
    let (results, inputs) = signature.split_once(':').unwrap();
    let result = match &expand(results).map(ir_type).collect::<Vec<_>>()[..] {
        [] => "void".into(),
        [only] => only.clone(),
        several => format!("{{ {} }}", several.join(", ")),
    };
    let argument = |(index, item): (usize, &str)| match item.split_once('=') {
        Some((code, value)) => format!("{} {value}", ir_type(code)),
        None => format!("{} %a{index}", ir_type(item)),
    };
    let arguments: Vec<_> = expand(inputs).enumerate().map(argument).collect();
    let parameters: Vec<_> = arguments.iter().filter(|argument| argument.contains('%')).cloned().collect();
    let (bind, value) = if result == "void" { ("", "") } else { ("%r = ", "%r") };
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    format!(
        "define {result} @f{number}({parameters}) {{\n{bind}call {result} @llvm.nvvm.{name}({arguments})\nret {result} {value}\n}}\n"
    )
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || "%_.:".contains(letter)
}

/// A function's statements but for those that only move values, with registers named for where their values come from.
fn essence(ptx: &str, number: usize) -> String {
    const MOVES: [&str; 6] = ["cvt.u", "and.b", "setp.ne", "selp", "mov.b", "mov.pred"];
    let body = ptx.split_once(&format!(" f{number}(")).unwrap().1.split_once("\n{").unwrap().1;
    let lines = body.split_once("\n}\n").unwrap().0.lines().map(|line| line.split("//").next().unwrap());
    let (mut names, mut fresh, mut kept) = (HashMap::<String, String>::new(), 0.., String::new());
    for statement in
        lines.collect::<String>().split(';').map(|statement| statement.trim_start_matches(['{', '}', ' ', '\t']))
    {
        let is_register = |word: &&str| word.starts_with('%') && !word.ends_with("size");
        let registers: Vec<_> = statement.split(|letter| !is_word(letter)).filter(is_register).collect();
        if statement.starts_with("ld.param") {
            let parameter = statement.split("_param_").nth(1).unwrap().trim_end_matches(']');
            names.extend(
                registers.iter().enumerate().map(|(part, &name)| (name.into(), format!("a{parameter}.{part}"))),
            );
        } else if let [to, from] = registers[..]
            && MOVES.iter().any(|opcode| statement.starts_with(opcode))
            && let Some(name) = names.get(from)
        {
            names.insert(to.into(), name.clone());
        } else if !["st.param", ".reg", "ret"].iter().any(|opcode| statement.starts_with(opcode)) {
            for piece in statement.split_inclusive(|letter| !is_word(letter)) {
                let (word, end) = piece.split_at(piece.trim_end_matches(|letter| !is_word(letter)).len());
                let new = || format!("d{}", fresh.next().unwrap());
                kept.push_str(if is_register(&word) { names.entry(word.into()).or_insert_with(new) } else { word });
                kept.push_str(end.trim());
            }
        }
    }
    kept
}

#[test]
fn intrinsics_become_the_same_instructions() {
    let mut rows = BTreeMap::<&str, Vec<&str>>::new();
    for line in include_str!("intrinsics.txt").lines().filter(|line| line.starts_with("sm_")) {
        let (processor, row) = line.split_once(' ').unwrap();
        rows.entry(processor).or_default().push(row);
    }
    for (processor, rows) in rows {
        let module: String = rows.iter().enumerate().map(|(number, row)| function(number, row)).collect();
        let processor = format!("-mcpu={processor}");
        // tercet chooses the PTX version, so ptxas checks that too.
        let (ours, theirs) =
            (compile(TERCET, &[&processor], &module), compile(LLC, &[&processor, "-mattr=+ptx88"], &module));
        for (number, row) in rows.iter().enumerate() {
            assert_ne!(essence(&theirs, number), "", "{row}");
            assert_eq!(essence(&ours, number), essence(&theirs, number), "{row}");
        }
    }
}
