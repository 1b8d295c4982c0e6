//! AES, SHA-1, SHA-256 and the 64-bit polynomial multiplication.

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
    row!(t, "PMULLv1i64", 0x0ee0_e000, "pmull $0.1q, $1.1d, $2.1d", [vector(Q, 0), vector(D, 5), vector(D, 16)]);
    row!(t, "PMULLv2i64", 0x4ee0_e000, "pmull2 $0.1q, $1.2d, $2.2d", [vector(Q, 0), vector(Q, 5), vector(Q, 16)]);
}
