//! AES, SHA, SM3, SM4 and the 64-bit polynomial multiplication.

use super::*;

pub fn rows(t: &mut Table) {
    let (bytes, words) = (Shape { size: 0, lanes: 16 }, Shape { size: 2, lanes: 4 });
    for (op, code) in [("AESE", TIED | 4), ("AESD", TIED | 5), ("AESMC", 6), ("AESIMC", 7)] {
        add(t, &format!("{op}rr"), op, 0x4e28_0800 | place(code, 12), &[bytes.at(0), bytes.at(5)]);
    }
    let hashes = [("SHA1C", 0, S), ("SHA1P", 1, S), ("SHA1M", 2, S), ("SHA256H", 4, Q), ("SHA256H2", 5, Q)];
    for (op, code, state) in hashes {
        let operands = [bare(register(Q, 0)), bare(register(state, 5)), words.at(16)];
        add(t, &format!("{op}rrr"), op, TIED | 0x5e00_0000 | code << 12, &operands);
    }
    for (op, code) in [("SHA1SU0", 3), ("SHA256SU1", 6)] {
        add(t, &format!("{op}rrr"), op, TIED | 0x5e00_0000 | code << 12, &[words.at(0), words.at(5), words.at(16)]);
    }
    for (op, code) in [("SHA1SU1", 1), ("SHA256SU0", 2)] {
        add(t, &format!("{op}rr"), op, TIED | 0x5e28_0800 | code << 12, &[words.at(0), words.at(5)]);
    }
    row!(t, "SHA1Hrr", 0x5e28_0800, "sha1h $0, $1", [register(S, 0), register(S, 5)]);
    join(t, "PMULL", Shape { size: 3, lanes: 1 });
    row!(t, "PMULLv1i64", 0x0ee0_e000, "pmull $0.1q, $1.1d, $2.1d", [vector(Q, 0), vector(D, 5), vector(D, 16)]);
    join(t, "PMULL", Shape { size: 3, lanes: 2 });
    row!(t, "PMULLv2i64", 0x4ee0_e000, "pmull2 $0.1q, $1.2d, $2.2d", [vector(Q, 0), vector(Q, 5), vector(Q, 16)]);
    later_hashes(t);
}

fn later_hashes(t: &mut Table) {
    let [bytes, words, pairs] = [(0, 16), (2, 4), (3, 2)].map(|(size, lanes)| Shape { size, lanes });
    // Bit 31 is set in all of these, so `TIED` cannot be used.
    let mut hash = |op: &str, bits: u32, is_tied: bool, operands: &[Written]| {
        add_row(t, op, op, 0xce00_0000 | bits, is_tied, operands);
    };
    for (op, code, s) in [("EOR3", 0, bytes), ("BCAX", 1, bytes), ("SM3SS1", 2, words)] {
        hash(op, code << 21, false, &[s.at(0), s.at(5), s.at(16), s.at(10)]);
    }
    for (op, code) in [("SHA512H", 0), ("SHA512H2", 1)] {
        hash(op, 0x60_8000 | code << 10, true, &[bare(register(Q, 0)), bare(register(Q, 5)), pairs.at(16)]);
    }
    let binary = [
        ("SHA512SU1", 2, true, pairs),
        ("RAX1", 3, false, pairs),
        ("SM3PARTW1", 16, true, words),
        ("SM3PARTW2", 17, true, words),
    ];
    for (op, code, is_tied, s) in binary {
        hash(op, 0x60_8000 | code << 10, is_tied, &[s.at(0), s.at(5), s.at(16)]);
    }
    for (code, op) in (0..).zip(["SM3TT1A", "SM3TT1B", "SM3TT2A", "SM3TT2B"]) {
        let lane = bare(field(words.lane_kind(), 12, 2));
        hash(op, 0x40_8000 | code << 10, true, &[words.at(0), words.at(5), words.element_at(16), lane]);
    }
    hash("XAR", 0x80_0000, false, &[pairs.at(0), pairs.at(5), pairs.at(16), bare(unsigned(10, 6))]);
    hash("SHA512SU0", 0xc0_8000, true, &[pairs.at(0), pairs.at(5)]);
    hash("SM4E", 0xc0_8400, true, &[words.at(0), words.at(5)]);
    add_row(t, "SM4ENCKEY", "SM4EKEY", 0xce60_c800, false, &[words.at(0), words.at(5), words.at(16)]);
}
