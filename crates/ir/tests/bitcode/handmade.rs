//! Modules that no current tool writes, made record by record: those of LLVM 3.8, and malformed ones.

use crate::{assert_same, dump};

const ID_WIDTH: u32 = 2;

/// A record's code and then its fields.
type Record<'r> = &'r [u64];

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn fixed(&mut self, value: u64, width: u32) {
        self.0.extend((0..width).map(|bit| value >> bit & 1 != 0));
    }

    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.0.resize(self.0.len().next_multiple_of(32), false);
    }

    fn records(&mut self, records: &[Record]) {
        for record in records {
            self.fixed(3, ID_WIDTH);
            self.vbr(record[0], 6);
            self.vbr(record.len() as u64 - 1, 6);
            record[1..].iter().for_each(|&field| self.vbr(field, 6));
        }
    }

    fn block(&mut self, id: u64, fill: impl FnOnce(&mut Self)) {
        let mut inner = Self::default();
        fill(&mut inner);
        inner.fixed(0, ID_WIDTH);
        inner.align();
        self.fixed(1, ID_WIDTH);
        self.vbr(id, 8);
        self.vbr(ID_WIDTH.into(), 4);
        self.align();
        self.fixed(inner.0.len() as u64 / 32, 32);
        self.0.extend(inner.0);
    }
}

const ATTRIBUTE_LISTS: u64 = 9;
const ATTRIBUTE_GROUPS: u64 = 10;
const CONSTANTS: u64 = 11;
const FUNCTION: u64 = 12;
const NAMES: u64 = 14;
const TYPES: u64 = 17;

/// A module of version 1, which has no string table.
fn module(globals: &[Record], blocks: &[(u64, &[Record])]) -> Vec<u8> {
    let mut bits = Bits::default();
    bits.fixed(0xdec0_4342, 32);
    bits.block(8, |bits| {
        bits.records(&[&[1, 1]]);
        bits.records(globals);
        blocks.iter().for_each(|&(id, records)| bits.block(id, |bits| bits.records(records)));
    });
    bits.0.chunks(8).map(|byte| byte.iter().rfold(0, |value, &bit| value << 1 | u8::from(bit))).collect()
}

#[track_caller]
fn assert_refused(bitcode: &[u8], cause: &str) {
    let error = dump(bitcode).unwrap_err();
    assert!(error.message().contains(cause) && error.message().contains("at bit"), "{}", error.message());
}

#[test]
fn pointees_and_names_come_from_where_old_bitcode_keeps_them() {
    // i32, i32*, i32 (i32*, ...)
    let types: &[Record] = &[&[7, 32], &[8, 0, 0], &[21, 1, 0, 1]];
    let body: &[Record] = &[
        &[1, 3],
        &[11, 2],
        // The value of this atomicrmw is not yet defined, so only the pointer gives its type.
        &[38, 1, u32::MAX as u64, 1, 0, 2, 1],
        &[10, 1],
        &[34, 1, 1 << 15, 2, 3, 2, 2],
        &[11, 1],
    ];
    let bitcode = module(
        &[&[8, 2, 0, 0, 0, 2, 0, 0, 0]],
        &[
            (ATTRIBUTE_GROUPS, &[&[3, 1, 1, 0, 3], &[3, 2, 2, 0, 3]]),
            (ATTRIBUTE_LISTS, &[&[2, 1, 2], &[2, 1]]),
            (TYPES, types),
            (FUNCTION, body),
            (NAMES, &[&[3, 0, 0, b'f'.into()]]),
        ],
    );
    let text = "
        define i32 @f(ptr byval(i32) %p, ...) {
          br label %definition
        use:
          %old = atomicrmw add ptr %p, i32 %late monotonic
          ret i32 %old
        definition:
          %late = call i32 (ptr, ...) @f(ptr byval(i32) %p, ptr byval(i32) %p)
          br label %use
        }";
    assert_same(&bitcode, text.as_bytes());
}

#[test]
fn a_type_may_hold_a_struct_that_comes_later() {
    let types: &[Record] = &[&[11, 2, 2], &[7, 8], &[20, 0, 1]];
    let bitcode = module(&[&[7, 0, 2, 0, 0, 0, 0]], &[(TYPES, types)]);
    assert_same(&bitcode, b"@0 = external global [2 x { i8 }]");
}

#[test]
fn cycles_are_refused() {
    assert_refused(&module(&[], &[(TYPES, &[&[20, 0, 1], &[11, 2, 0]])]), "a type holds itself");
    let sums: &[Record] = &[&[10, 0, 1, 1], &[10, 0, 0, 0]];
    assert_refused(&module(&[], &[(CONSTANTS, sums)]), "a constant holds itself");
}

#[test]
fn constants_nest_up_to_the_limit() {
    let chain = |depth: u64| {
        let sums: Vec<Vec<u64>> =
            (0..depth).map(|id| if id == 0 { vec![4, 2] } else { vec![10, 0, id - 1, 0] }).collect();
        module(&[], &[(CONSTANTS, &sums.iter().map(Vec::as_slice).collect::<Vec<_>>())])
    };
    dump(&chain(256)).unwrap();
    assert_refused(&chain(257), "nests more than 256 deep");
}

#[test]
fn a_small_file_cannot_ask_for_much_memory() {
    let mut zeros: Vec<Record> = vec![&[1, 0]];
    zeros.resize(1000, &[2]);
    assert_refused(&module(&[], &[(TYPES, &[&[7, 1 << 23]]), (CONSTANTS, &zeros)]), "out of all proportion");
}

#[test]
fn numbers_out_of_range_are_refused() {
    let function = |body: &[Record]| {
        module(&[&[8, 1, 0, 0, 0, 0, 0, 0, 0]], &[(TYPES, &[&[7, 32], &[21, 0, 0]]), (FUNCTION, body)])
    };
    assert_refused(&function(&[&[1, 1], &[11, 1]]), "block number 1");
    assert_refused(&function(&[&[1, 1], &[10, 0, 0]]), "value number 1");
    assert_refused(&function(&[&[1, 1], &[10, 0, 2]]), "type number 2");
    assert_refused(&function(&[&[1, 2], &[11, 1]]), "declares 2 blocks");
    assert_refused(&function(&[&[1, 1], &[99]]), "instruction record 99");
}
