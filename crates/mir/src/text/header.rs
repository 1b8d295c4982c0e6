//! What stands before a function's body, in both directions.

use std::fmt::{Display, Write};

use tercet_ir::{Error, Result};

use super::names::{escape, unescape};
use super::syntax::{hexadecimal, to_hexadecimal};
use super::yaml::quote;
use super::{Document, Extras, FORMAT, Names, Style};
use crate::{Block, Class, FrameObject, Function, Reg, SlotKind, Stage};

const STAGES: [(Stage, &str); 4] = [
    (Stage::Generic, "generic"),
    (Stage::Selected, "selected"),
    (Stage::Allocated, "allocated"),
    (Stage::LaidOut, "laid-out"),
];

/// Far more than any frame that a target lays out, and far from overflow.
const MOST_BYTES: u64 = 1 << 48;

struct Keys<'a> {
    out: &'a mut String,
    simplify: bool,
}

impl Keys<'_> {
    fn put(&mut self, key: &str, value: impl Display) {
        let _ = writeln!(self.out, "{:16} {value}", format!("{key}:"));
    }

    fn put_unless(&mut self, is_default: bool, key: &str, value: impl Display) {
        if !(is_default && self.simplify) {
            self.put(key, value);
        }
    }

    fn items(&mut self, key: &str, items: impl Iterator<Item = String>) {
        let items: String = items.map(|item| format!("\n  - {item}")).collect();
        if items.is_empty() { self.put_unless(true, key, "[]") } else { _ = writeln!(self.out, "{key}:{items}") }
    }

    /// A list that only tercet reads.
    fn own<T: Display>(&mut self, key: &str, values: impl IntoIterator<Item = T>) {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        match &values[..] {
            [] => {}
            [only] => _ = writeln!(self.out, "#: {key}: {only}"),
            _ => _ = writeln!(self.out, "#: {key}: [ {} ]", values.join(", ")),
        }
    }
}

/// `registers` are those that the body names, with the names of their classes.
pub fn print(
    out: &mut String,
    f: &Function,
    style: &Style<'_>,
    blocks: &[Block],
    registers: &[(Reg, &str)],
    extras: &Extras,
) {
    let mut keys = Keys { out, simplify: style.simplify };
    let (frame, is_selected) = (&f.frame, f.stage > Stage::Generic);
    keys.put("name", quote(style.name));
    keys.own("format", [FORMAT]);
    keys.own("stage", STAGES.iter().filter(|stage| stage.0 == f.stage).map(|stage| stage.1));
    keys.own("next", style.next.map(|pass| quote(pass.as_bytes())));
    keys.own("state", style.state.map(|numbers| format!("{numbers:?}")));
    keys.own("numbersUsed", [f.reg_count(), f.block_count(), f.inst_count()]);
    keys.put("alignment", 4);
    keys.put_unless(!frame.returns_twice, "exposesReturnsTwice", frame.returns_twice);
    keys.put("legalized", true);
    keys.put_unless(!is_selected, "regBankSelected", is_selected);
    keys.put_unless(!is_selected, "selected", is_selected);
    keys.put("tracksRegLiveness", !extras.drops_liveness);
    let described = registers.iter().filter_map(|&(reg, class)| {
        let ty = f.ty(reg);
        let is_evident = match f.class(reg) {
            Class::NONE => ty.element().is_int() && !f.is_unused(reg),
            class => ty == f.machine.dialect.usual_type(f.machine, class) && !f.is_unused(reg),
        };
        let entry = || format!("{{ id: {}, class: {class}, preferred-register: '' }} #: type: {ty}", reg.0);
        (!is_evident || !style.simplify).then(entry)
    });
    keys.items("registers", described);
    let guard = frame.objects.iter().position(|object| object.kind == SlotKind::Guard);
    let stack_bytes = extras.stack_bytes.filter(|&bytes| bytes > 0);
    if !style.simplify
        || guard.is_some()
        || stack_bytes.is_some()
        || frame.has_calls
        || frame.address_taken
        || frame.outgoing_bytes > 0
    {
        let (taken, calls, outgoing) = (frame.address_taken, frame.has_calls, frame.outgoing_bytes);
        keys.out.push_str("frameInfo:\n");
        keys.put_unless(!taken, "  isFrameAddressTaken", taken);
        stack_bytes.into_iter().for_each(|bytes| keys.put("  stackSize", bytes));
        keys.put_unless(!calls, "  adjustsStack", calls);
        keys.put_unless(!calls, "  hasCalls", calls);
        guard.into_iter().for_each(|id| keys.put("  stackProtector", format_args!("'%stack.{id}'")));
        keys.put_unless(outgoing == 0, "  maxCallFrameSize", outgoing);
    }
    keys.own("incomingBytes", Some(frame.incoming_bytes).filter(|&bytes| bytes > 0));
    let objects = |is_fixed: bool| {
        let own = frame.objects.iter().enumerate().filter(move |(_, o)| (o.kind == SlotKind::Incoming) == is_fixed);
        own.map(|(id, &FrameObject { kind, bytes, align, offset })| {
            let name = if kind == SlotKind::Spill { "spill-slot" } else { "default" };
            format!("{{ id: {id}, type: {name}, offset: {offset}, size: {bytes}, alignment: {} }}", 1u64 << align)
        })
    };
    let dynamic = frame.has_dynamic_size.then(|| format!("{{ id: {}, type: variable-sized }}", frame.objects.len()));
    let for_llvm = |fields: &String| format!("{{ {fields} }} #: only: llvm");
    keys.items("fixedStack", objects(true).chain(extras.fixed_objects.iter().map(for_llvm)));
    keys.items("stack", objects(false).chain(dynamic).chain(extras.objects.iter().map(for_llvm)));
    keys.out.push_str(&extras.keys);
    let pool = || format!("'[{} x i8] c\"{}\"'", f.pool.len(), escape(&f.pool).replace('\'', "\\27"));
    let pool = (!f.pool.is_empty()).then(|| format!("{{ id: 0, value: {}, alignment: 16 }}", pool()));
    keys.items("constants", pool.into_iter());
    if !f.jump_tables.is_empty() {
        let mut is_shown = vec![false; f.block_count()];
        blocks.iter().for_each(|block| is_shown[block.index()] = true);
        keys.out.push_str("jumpTable:\n  kind: label-difference32\n  entries:\n");
        for (id, table) in f.jump_tables.iter().enumerate() {
            let is_live = table.iter().all(|block| is_shown[block.index()]);
            let entries: Vec<_> = table.iter().filter(|_| is_live).map(|block| format!("'%bb.{}'", block.0)).collect();
            let _ = writeln!(keys.out, "    - {{ id: {id}, blocks: [ {} ] }}", entries.join(", "));
        }
    }
    keys.own("assembly", f.statements.iter().map(|text| quote(text.as_bytes())));
    keys.own("labels", f.labels.iter().map(|block| block.0));
    let caught = f.exceptions.types.iter().map(|ty| ty.map_or("all".into(), |ty| quote((style.names)(ty).as_bytes())));
    keys.own("caughtTypes", caught);
    for (key, bytes) in [("filters", &f.exceptions.filters), ("actions", &f.exceptions.actions)] {
        keys.own(key, (!bytes.is_empty()).then(|| to_hexadecimal(bytes)));
    }
}

/// Reads all but the registers. `block` makes sure that a block exists.
pub fn read(
    f: &mut Function,
    document: &Document<'_>,
    names: &Names<'_>,
    block: impl Fn(&mut Function, u32) -> Result<Block>,
) -> Result<()> {
    let damaged = |key: &str| document.blame(key, Error::new(format!("`{key}` is missing or damaged")));
    let stage = document.value("stage")?;
    f.stage = STAGES.iter().find(|known| known.1 == stage.text("")).ok_or_else(|| damaged("stage"))?.0;
    read_frame(f, document)?;
    document.each("constants", |constant| {
        let text = constant.text("value").split_once(" x i8] c\"").and_then(|(_, text)| text.strip_suffix('"'));
        let bytes = text.and_then(unescape).filter(|_| f.pool.is_empty());
        f.pool = bytes.ok_or_else(|| Error::new("the constants must be one array of bytes"))?;
        Ok(())
    })?;
    let blocks = |f: &mut Function, numbers: Vec<u32>| -> Result<Vec<Block>> {
        numbers.into_iter().map(|number| block(f, number)).collect()
    };
    document.each("jumpTable", |table| {
        if table.number::<usize>("id")? != f.jump_tables.len() {
            return Err(Error::new("the jump tables must be numbered in order"));
        }
        blocks(f, table.numbers("blocks")?).map(|entries| f.jump_tables.push(entries))
    })?;
    for text in document.value("assembly")?.list("") {
        f.statements.push(String::from_utf8(text.clone()).map_err(|_| damaged("assembly"))?);
    }
    f.labels = blocks(f, document.numbers("labels")?)?;
    for name in document.value("caughtTypes")?.list("") {
        let find = || names.find(str::from_utf8(name).ok()?);
        f.exceptions.types.push(if name == b"all" {
            None
        } else {
            Some(find().ok_or_else(|| damaged("caughtTypes"))?)
        });
    }
    for (key, bytes) in [("filters", &mut f.exceptions.filters), ("actions", &mut f.exceptions.actions)] {
        *bytes = hexadecimal(document.value(key)?.text("")).ok_or_else(|| damaged(key))?;
    }
    Ok(())
}

fn read_frame(f: &mut Function, document: &Document<'_>) -> Result<()> {
    let (frame, info) = (&mut f.frame, document.value("frameInfo")?);
    frame.returns_twice = document.value("exposesReturnsTwice")?.is_set("");
    (frame.address_taken, frame.has_calls) = (info.is_set("isFrameAddressTaken"), info.is_set("hasCalls"));
    frame.outgoing_bytes = info.number::<u32>("maxCallFrameSize")?.into();
    frame.incoming_bytes = document.value("incomingBytes")?.number::<u32>("")?.into();
    let mut objects = Vec::new();
    for key in ["fixedStack", "stack"] {
        document.each(key, |object| {
            let kind = match object.text("type") {
                _ if object.text("only") == "llvm" => return Ok(()),
                "variable-sized" => {
                    frame.has_dynamic_size = true;
                    return Ok(());
                }
                _ if key == "fixedStack" => SlotKind::Incoming,
                _ if info.text("stackProtector").strip_prefix("%stack.") == Some(object.text("id")) => SlotKind::Guard,
                "spill-slot" => SlotKind::Spill,
                _ => SlotKind::Local,
            };
            let (bytes, offset): (u64, i64) = (object.number("size")?, object.number("offset")?);
            if bytes.max(offset.unsigned_abs()) > MOST_BYTES {
                return Err(Error::new("a frame object is too large"));
            }
            objects.push((object.number::<usize>("id")?, FrameObject { kind, bytes, align: object.align()?, offset }));
            Ok(())
        })?;
    }
    objects.sort_by_key(|object| object.0);
    if objects.iter().enumerate().any(|(index, object)| object.0 != index) {
        return Err(document.blame("stack", Error::new("the two lists of frame objects must share the ids from 0 on")));
    }
    frame.objects.extend(objects.into_iter().map(|object| object.1));
    Ok(())
}
