//! Divergence, and the instructions that threads execute together.

use crate::{module, run};

fn check(threads: u32, body: &str, expected: impl Fn(u32) -> u32) {
    let got = run(&module(".shared .u32 lock, total; .func nothing() { ret; }", body), threads);
    assert_eq!(got, Ok((0..threads).map(expected).collect()), "{body}");
}

#[test]
fn lanes_meet_again_whatever_the_layout() {
    let sides = "setp.lt.u32 %p0, %t, 8; @%p0 bra side; join: activemask.b32 %r0; add.u32 %r0, %r0, %r1; bra end;
        side: activemask.b32 %r1; call nothing; bra join; end:";
    check(20, &format!("mov.u32 %r1, 0; {sides}"), |t| if t < 8 { 0xfffff + 0xff } else { 0xfffff });
    let uneven_loop = "mov.u32 %r1, 0; bra head; done: activemask.b32 %r0; bra end;
        head: setp.eq.u32 %p0, %r1, %t; @%p0 bra done; add.u32 %r1, %r1, 1; bra head; end:";
    check(32, uneven_loop, |_| u32::MAX);
}

#[test]
fn shuffles() {
    check(32, "shfl.sync.up.b32 %r0, %t, 2, 0x1800, -1", |t| if t % 8 < 2 { t } else { t - 2 });
    check(
        32,
        "shfl.sync.down.b32 %r1|%p0, %t, 3, 31, -1; selp.u32 %r0, %r1, 99, %p0",
        |t| if t < 29 { t + 3 } else { 99 },
    );
    check(64, "shfl.sync.idx.b32 %r0, %t, 1, 0x101f, -1", |t| t & !15 | 1);
    let apart = "setp.lt.u32 %p0, %t, 16; @%p0 shfl.sync.bfly.b32 %r0, 1, 16, 31, -1; @!%p0 shfl.sync.bfly.b32 %r0, 2, 16, 31, -1";
    check(32, apart, |t| if t < 16 { 2 } else { 1 });
}

#[test]
fn votes_matches_and_reductions() {
    check(8, "setp.lt.u32 %p0, %t, 3; vote.sync.ballot.b32 %r0, !%p0, -1", |_| 0xf8);
    check(8, "and.b32 %r1, %t, 1; match.any.sync.b32 %r0, %r1, 0xff", |t| 0x55 << (t % 2));
    check(8, "match.all.sync.b32 %r0|%p0, 7, 0xff", |_| 0xff);
    check(32, "setp.lt.u32 %p0, %t, 4; selp.b32 %r1, 15, -16, %p0; redux.sync.add.u32 %r0, %t, %r1", |t| {
        if t < 4 { 6 } else { 490 }
    });
    check(32, "mov.u32 %r0, %lanemask_gt", |t| (u64::MAX << (t + 1)) as u32);
}

#[test]
fn barriers() {
    check(80, "setp.lt.u32 %p0, %t, 50; bar.red.popc.u32 %r0, 0, %p0", |_| 50);
    check(96, "setp.ge.u32 %p0, %t, 40; @%p0 exit; bar.sync 0; mov.u32 %r0, 1", |t| (t < 40).into());
    let handover =
        "setp.ge.u32 %p0, %t, 32; @%p0 st.shared.u32 [total], 5; @%p0 bar.arrive 3, 64; @!%p0 bar.sync 3, 64;
        ld.shared.u32 %r0, [total]";
    check(64, handover, |_| 5);
}

#[test]
fn a_lock_is_passed_between_lanes() {
    let body = "st.shared.u32 [lock], 0; st.shared.u32 [total], 0; bar.sync 0;
        spin: atom.shared.cas.b32 %r1, [lock], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;
        ld.shared.u32 %r1, [total]; add.u32 %r1, %r1, 1; st.shared.u32 [total], %r1; st.volatile.shared.u32 [lock], 0;
        barrier.sync 0; ld.shared.u32 %r0, [total]";
    check(64, body, |_| 64);
}

#[test]
fn a_copy_lands_only_when_its_group_is_waited_for() {
    let start = "st.global.u32 [%out], 77; cp.async.ca.shared.global [lock], [%out], 4; cp.async.commit_group;
        cp.async.ca.shared.global [total], [%out], 4, 0; cp.async.commit_group";
    let read =
        "ld.shared.u32 %r1, [lock]; ld.shared.u32 %r2, [total]; setp.eq.u32 %p0, %r1, 77; setp.eq.u32 %p1, %r2, 0;
        selp.u32 %r0, 1, 0, %p0; @%p1 add.u32 %r0, %r0, 2";
    for (left, landed) in [(2, 0), (1, 1), (0, 3)] {
        check(1, &format!("{start}; cp.async.wait_group {left}; {read}"), |_| landed);
    }
}

#[test]
fn a_barrier_in_memory_waits_for_arrivals_and_bytes() {
    let test = "mbarrier.test_wait.shared.b64 %p0, [b], %d0; add.u32 %r0, %r0, %r0; @%p0 add.u32 %r0, %r0, 1";
    let body = format!(
        ".shared .b64 b; mov.u32 %r0, 0; mbarrier.init.shared.b64 [b], 2; mbarrier.arrive.shared.b64 %d0, [b]; {test};
        mbarrier.arrive.expect_tx.shared.b64 _, [b], 16; {test}; mbarrier.complete_tx.shared.b64 [b], 16; {test}"
    );
    check(1, &body, |_| 0b001);
}

#[test]
fn a_square_is_transposed_across_the_lanes() {
    let body = "mad.lo.u32 %r1, %t, 0x20002, 0x10000; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r1";
    check(32, body, |t| (t % 4 * 16 + t / 4) * 0x10001 + 0x80000);
}
