//! NVVM's intrinsics, under their present names and their older ones.
//!
//! A name is a pattern: `{a,b}` is a choice, and `{a=x}` one that the text spells `x`. In the text, `@1` stands for the
//! first choice; the rest is a template as in [`crate::instructions`], with the results first.
//!
//! A signature has a letter for each result, a colon, and a letter for each parameter:
//!
//! | letter | type |
//! |---|---|
//! | `b`, `h`, `r`, `l` | `i1`, `i16`, `i32`, `i64` |
//! | `f`, `d` | `float`, `double` |
//! | `w` | anything of 32 bits |
//! | `F` | `float` or `double` |
//! | `H`, `B` | `half`, `bfloat`, or a pair of them |
//! | `I` | `i16`, `i32` or `i64` |
//! | `p` | a pointer |
//! | `k` | an `i32` that is written in place if it is a constant |
//! | `n` | an integer constant |
//! | `0`, `1`, `2` | that integer constant |
//! | `t` | the `i64` handle of a texture, a sampler or a surface |
//! | `q`, `v` | an `i128`, which is two operands; a `<4 x float>`, which is four |
//! | `?` | anything |
//!
//! All capital letters of a signature stand for one and the same type. The first row that fits is taken.

use tercet_ir::RmwOp;

use crate::subtarget::{ALWAYS, AMPERE, ATOMIC_SCOPES, CLUSTERS, FUNNEL_SHIFT, HOPPER, Since, TENSOR_MEMORY};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pure,
    /// Has an effect, or depends on other threads or on the time.
    Pinned,
    /// Pure, but less exact than the IR asks unless the call has `afn`.
    Approximate,
    /// Pinned, and only for the `a` and `f` variants of these processors.
    Only(&'static [u16]),
    /// Pinned, and gone from sm_70 on with PTX 6.4: threads of a warp no longer run in step.
    Lockstep,
    /// A load from global memory that nothing writes.
    ReadOnlyLoad,
    /// The text names the scope.
    Atomic(Option<RmwOp>),
    SpaceCast,
    /// The handle of a texture or a surface that is a variable.
    Handle,
}

pub struct Row {
    pub name: &'static str,
    pub signature: &'static str,
    pub text: &'static str,
    pub kind: Kind,
    pub since: Since,
}

const fn row(kind: Kind, since: Since, name: &'static str, signature: &'static str, text: &'static str) -> Row {
    Row { name, signature, text, kind, since }
}

use Kind::*;

const SYNC: Since = Since(30, 60);
const FROM_HOPPER: Kind = Only(&[90, 100, 101, 103, 110, 120, 121]);
const BLACKWELL: Kind = Only(&[100, 101, 103, 110, 120, 121]);
const DATA_CENTER: Kind = Only(&[100, 103]);
const SM_100: Since = Since(100, 86);

/// The shared intrinsics that PTX has instructions of its own for, some only approximate. Names are without `llvm.`.
/// The rows for `f32` serve `half`, `bfloat` and vectors too, a lane at a time.
#[rustfmt::skip]
pub const SHARED: &[Row] = &[
    row(Approximate, ALWAYS, "{sin,cos,log2=lg2}.f32", "f:f", "@1.approx$~0.f32 $0, $1"),
    row(Approximate, Since(75, 70), "tanh.f32", "f:f", "tanh.approx.f32 $0, $1"),
    row(Pure, ALWAYS, "exp2.f32", "f:f", "ex2.approx$~0.f32 $0, $1"),
    row(Pure, ALWAYS, "convert.from.fp16{,.f32}", "f:h", "cvt.f32.f16 $0, $1"),
    row(Pure, ALWAYS, "convert.from.fp16.f64", "d:h", "cvt.f64.f16 $0, $1"),
    row(Pure, ALWAYS, "convert.to.fp16", "h:F", "cvt.rn.f16.$?1 $0, $1"),
    row(Pinned, ALWAYS, "readcyclecounter", "l:", "mov.u64 $0, %clock64"),
    row(Pinned, Since(30, 32), "readsteadycounter", "l:", "mov.u64 $0, %globaltimer"),
];

/// Names are without `llvm.nvvm.`.
#[rustfmt::skip]
pub const NVVM: &[Row] = &[
    // Special registers
    row(Pure, ALWAYS, "read.ptx.sreg.{tid,ntid,ctaid,nctaid}.{x,y,z,w}", "r:", "mov.u32 $0, %@1.@2"),
    row(Pure, ALWAYS, "read.ptx.sreg.{laneid,nwarpid,nsmid,gridid}", "r:", "mov.u32 $0, %@1"),
    row(Pure, ALWAYS, "read.ptx.sreg.lanemask.{eq,le,lt,ge,gt}", "r:", "mov.u32 $0, %lanemask_@1"),
    row(Pure, ALWAYS, "read.ptx.sreg.warpsize", "r:", "mov.u32 $0, WARP_SZ"),
    row(Pure, ALWAYS, "read.ptx.sreg.envreg{,1,2}{0,1,2,3,4,5,6,7,8,9}", "r:", "mov.b32 $0, %envreg@1@2"),
    row(Pure, ALWAYS, "read.ptx.sreg.envreg{30,31}", "r:", "mov.b32 $0, %envreg@1"),
    row(Pure, Since(20, 41), "read.ptx.sreg.{total,dynamic}_smem_size", "r:", "mov.u32 $0, %@1_smem_size"),
    row(Pure, Since(90, 81), "read.ptx.sreg.aggr_smem_size", "r:", "mov.u32 $0, %aggr_smem_size"),
    row(Pinned, ALWAYS, "read.ptx.sreg.{warpid,smid,clock,pm0,pm1,pm2,pm3}", "r:", "mov.u32 $0, %@1"),
    row(Pinned, ALWAYS, "read.ptx.sreg.clock64", "l:", "mov.u64 $0, %clock64"),
    row(Pinned, Since(30, 32), "read.ptx.sreg.globaltimer", "l:", "mov.u64 $0, %globaltimer"),
    row(Pinned, Since(30, 32), "read.ptx.sreg.globaltimer.lo", "r:", "mov.u32 $0, %globaltimer_lo"),
    row(Pure, HOPPER, "read.ptx.sreg.{clusterid,nclusterid}.{x,y,z,w}", "r:", "mov.u32 $0, %@1.@2"),
    row(Pure, HOPPER, "read.ptx.sreg.cluster.{ctaid,nctaid}.{x,y,z,w}", "r:", "mov.u32 $0, %cluster_@1.@2"),
    row(Pure, HOPPER, "read.ptx.sreg.cluster.{ctarank,nctarank}", "r:", "mov.u32 $0, %cluster_@1"),
    row(Pure, HOPPER, "is_explicit_cluster", "b:", "mov.pred $0, %is_explicit_cluster"),

    // Barriers and fences
    row(Pinned, ALWAYS, "barrier0", ":", "bar.sync 0"),
    row(Pinned, ALWAYS, "{barrier.cta.sync.aligned.all,barrier.n,bar.sync}", ":k", "bar.sync $0"),
    row(Pinned, ALWAYS, "{barrier.cta.sync.aligned.count,barrier}", ":kk", "bar.sync $0, $1"),
    row(Pinned, ALWAYS, "barrier.cta.arrive.aligned.count", ":kk", "bar.arrive $0, $1"),
    row(Pinned, SYNC, "{barrier.cta.sync.all,barrier.sync}", ":k", "barrier.sync $0"),
    row(Pinned, SYNC, "{barrier.cta.sync.count,barrier.sync.cnt}", ":kk", "barrier.sync $0, $1"),
    row(Pinned, SYNC, "barrier.cta.arrive.count", ":kk", "barrier.arrive $0, $1"),
    row(Pinned, ALWAYS, "barrier.cta.red.popc.aligned.all", "r:kb", "bar.red.popc.u32 $0, $1, $2"),
    row(Pinned, ALWAYS, "barrier.cta.red.popc.aligned.count", "r:kkb", "bar.red.popc.u32 $0, $1, $2, $3"),
    row(Pinned, ALWAYS, "barrier.cta.red.{and,or}.aligned.all", "b:kb", "bar.red.@1.pred $0, $1, $2"),
    row(Pinned, ALWAYS, "barrier.cta.red.{and,or}.aligned.count", "b:kkb", "bar.red.@1.pred $0, $1, $2, $3"),
    row(Pinned, SYNC, "barrier.cta.red.popc.all", "r:kb", "barrier.red.popc.u32 $0, $1, $2"),
    row(Pinned, SYNC, "barrier.cta.red.popc.count", "r:kkb", "barrier.red.popc.u32 $0, $1, $2, $3"),
    row(Pinned, SYNC, "barrier.cta.red.{and,or}.all", "b:kb", "barrier.red.@1.pred $0, $1, $2"),
    row(Pinned, SYNC, "barrier.cta.red.{and,or}.count", "b:kkb", "barrier.red.@1.pred $0, $1, $2, $3"),
    row(Pinned, ALWAYS, "barrier0.popc", "r:r", "{ .reg .pred %q; setp.ne.u32 %q, $1, 0; bar.red.popc.u32 $0, 0, %q; }"),
    row(Pinned, ALWAYS, "barrier0.{and,or}", "r:r",
        "{ .reg .pred %q; setp.ne.u32 %q, $1, 0; bar.red.@1.pred %q, 0, %q; selp.u32 $0, 1, 0, %q; }"),
    row(Pinned, SYNC, "bar.warp.sync", ":k", "bar.warp.sync $0"),
    row(Pinned, HOPPER, "barrier.cluster.{arrive,wait}{,.aligned}", ":", "barrier.cluster.@1@2"),
    row(Pinned, CLUSTERS, "barrier.cluster.arrive.relaxed{,.aligned}", ":", "barrier.cluster.arrive.relaxed@1"),
    row(Pinned, ALWAYS, "membar.{cta,gl,sys}", ":", "membar.@1"),
    row(Pinned, HOPPER, "fence.sc.cluster", ":", "fence.sc.cluster"),
    row(Pinned, Since(70, 75), "fence.proxy.alias", ":", "fence.proxy.alias"),
    row(Pinned, CLUSTERS, "fence.proxy.async{,.global,.shared_cta=.shared::cta,.shared_cluster=.shared::cluster}", ":",
        "fence.proxy.async@1"),
    row(Pinned, Since(90, 83), "fence.proxy.tensormap_generic.release.{cta,cluster,gpu,sys}", ":",
        "fence.proxy.tensormap::generic.release.@1"),
    row(Pinned, Since(90, 83), "fence.proxy.tensormap_generic.acquire.{cta,cluster,gpu,sys}", ":pn",
        "fence.proxy.tensormap::generic.acquire.@1 [$0], $1"),
    row(Pinned, CLUSTERS, "fence.mbarrier_init.release.cluster", ":", "fence.mbarrier_init.release.cluster"),
    row(Pinned, Since(90, 86), "fence{,.proxy.async_generic=.proxy.async::generic}.acquire.sync_restrict.space.cluster.scope.cluster",
        ":", "fence@1.acquire.sync_restrict::shared::cluster.cluster"),
    row(Pinned, Since(90, 86), "fence{,.proxy.async_generic=.proxy.async::generic}.release.sync_restrict.space.cta.scope.cluster",
        ":", "fence@1.release.sync_restrict::shared::cta.cluster"),
    row(Pinned, SM_100, "clusterlaunchcontrol.try_cancel.async.shared", ":pp",
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [$0], [$1]"),
    row(BLACKWELL, SM_100, "clusterlaunchcontrol.try_cancel.async.multicast.shared", ":pp",
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [$0], [$1]"),
    row(Pure, SM_100, "clusterlaunchcontrol.query_cancel.is_canceled", "b:q",
        "{ .reg .b128 %x; mov.b128 %x, {$1, $2}; clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 $0, %x; }"),
    row(Pure, SM_100, "clusterlaunchcontrol.query_cancel.get_first_ctaid.{x,y,z}", "r:q",
        "{ .reg .b128 %x; mov.b128 %x, {$1, $2}; clusterlaunchcontrol.query_cancel.get_first_ctaid::@1.b32.b128 $0, %x; }"),
    row(Pinned, ALWAYS, "pm.event.mask", ":n", "pmevent.mask $0"),
    row(Pinned, HOPPER, "griddepcontrol.{wait,launch.dependents=launch_dependents}", ":", "griddepcontrol.@1"),
    row(Pinned, Since(70, 63), "nanosleep", ":k", "nanosleep.u32 $0"),
    row(Pinned, ALWAYS, "exit", ":", "exit"),

    // Across a warp
    row(Pinned, SYNC, "shfl.sync.{up,down,bfly,idx}.{i32,f32}", "w:kwkk", "shfl.sync.@1.b32 $0, $2, $3, $4, $1"),
    row(Pinned, SYNC, "shfl.sync.{up,down,bfly,idx}.{i32p,f32p}", "wb:kwkk", "shfl.sync.@1.b32 $0|$1, $3, $4, $5, $2"),
    row(Lockstep, Since(30, 32), "shfl.{up,down,bfly,idx}.{i32,f32}", "w:wkk", "shfl.@1.b32 $0, $1, $2, $3"),
    row(Lockstep, Since(30, 32), "shfl.{up,down,bfly,idx}.{i32p,f32p}", "wb:wkk", "shfl.@1.b32 $0|$1, $2, $3, $4"),
    row(Pinned, SYNC, "vote.{all,any,uni}.sync", "b:kb", "vote.sync.@1.pred $0, $2, $1"),
    row(Pinned, SYNC, "vote.ballot.sync", "r:kb", "vote.sync.ballot.b32 $0, $2, $1"),
    row(Lockstep, ALWAYS, "vote.{all,any,uni}", "b:b", "vote.@1.pred $0, $1"),
    row(Lockstep, ALWAYS, "vote.ballot", "r:b", "vote.ballot.b32 $0, $1"),
    row(Pinned, Since(70, 60), "match.any.sync.{i32,i64}", "r:kI", "match.any.sync.b$#2 $0, $2, $1"),
    row(Pinned, Since(70, 60), "match.all.sync.{i32p,i64p}", "rb:kI", "match.all.sync.b$#3 $0|$1, $3, $2"),
    row(Pinned, AMPERE, "redux.sync.{add=add.s,min=min.s,max=max.s,umin=min.u,umax=max.u,and=and.b,or=or.b,xor=xor.b}",
        "r:rk", "redux.sync.@132 $0, $1, $2"),
    row(DATA_CENTER, SM_100, "redux.sync.f{min,max}{,.abs}{,.NaN}", "f:fk", "redux.sync.@1@2@3.f32 $0, $1, $2"),
    row(Pinned, Since(30, 62), "activemask", "r:", "activemask.b32 $0"),
    row(Pinned, CLUSTERS, "elect.sync", "rb:k", "elect.sync $0|$1, $2"),

    // Memory
    row(ReadOnlyLoad, ALWAYS, "{ldg,ldu}.global.{i,f,p}", "?:pn", ""),
    row(SpaceCast, ALWAYS, "ptr.{global,shared,constant,local}.to.gen", "p:p", ""),
    row(SpaceCast, ALWAYS, "ptr.gen.to.{global,shared,constant,local}", "p:p", ""),
    row(Pure, ALWAYS, "isspacep.{global,shared,local,const}", "b:p", "isspacep.@1 $0, $1"),
    row(Pure, HOPPER, "isspacep.shared.cluster", "b:p", "isspacep.shared::cluster $0, $1"),
    row(Pure, HOPPER, "mapa{,.shared.cluster=.shared::cluster}", "p:pk", "mapa@1.u$#0 $0, $1, $2"),
    row(Pure, HOPPER, "getctarank{,.shared.cluster=.shared::cluster}", "r:p", "getctarank@1.u$#1 $0, $1"),
    row(Pinned, ALWAYS, "prefetch{,.global,.local}.{L1,L2}", ":p", "prefetch@1.@2 [$0]"),
    row(Pinned, ALWAYS, "prefetchu.L1", ":p", "prefetchu.L1 [$0]"),
    row(Pinned, Since(80, 74), "prefetch.global.L2.evict.{last,normal}", ":p", "prefetch.global.L2::evict_@1 [$0]"),
    row(Pinned, CLUSTERS, "prefetch.tensormap", ":p", "prefetch$@1.tensormap [$0]"),
    row(Pinned, Since(80, 74), "applypriority{,.global}.L2.evict.normal", ":pn", "applypriority@1.L2::evict_normal [$0], $1"),
    row(Pinned, Since(80, 74), "discard{,.global}.L2", ":pn", "discard@1.L2 [$0], $1"),
    row(Pinned, SM_100, "st.bulk{,.shared.cta=.shared::cta}", ":pln", "st.bulk@1 [$0], $1, $2"),
    row(Atomic(Some(RmwOp::FAdd)), ALWAYS, "atomic.load.add", "F:pF", "gpu"),
    row(Atomic(Some(RmwOp::UIncWrap)), ALWAYS, "atomic.load.inc.32", "r:pr", "gpu"),
    row(Atomic(Some(RmwOp::UDecWrap)), ALWAYS, "atomic.load.dec.32", "r:pr", "gpu"),
    row(Atomic(Some(RmwOp::FAdd)), ATOMIC_SCOPES, "atomic.add.gen.f.{cta,sys}", "F:pF", "@1"),
    row(Atomic(Some(RmwOp::Add)), ATOMIC_SCOPES, "atomic.add.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::Xchg)), ATOMIC_SCOPES, "atomic.exch.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::Max)), ATOMIC_SCOPES, "atomic.max.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::Min)), ATOMIC_SCOPES, "atomic.min.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::And)), ATOMIC_SCOPES, "atomic.and.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::Or)), ATOMIC_SCOPES, "atomic.or.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::Xor)), ATOMIC_SCOPES, "atomic.xor.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::UIncWrap)), ATOMIC_SCOPES, "atomic.inc.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(Some(RmwOp::UDecWrap)), ATOMIC_SCOPES, "atomic.dec.gen.i.{cta,sys}", "I:pI", "@1"),
    row(Atomic(None), ATOMIC_SCOPES, "atomic.cas.gen.i.{cta,sys}", "I:pII", "@1"),

    // Asynchronous copies and matrices
    row(Pinned, AMPERE, "cp.async.{commit.group=commit_group,wait.all=wait_all}", ":", "cp.async.@1"),
    row(Pinned, AMPERE, "cp.async.wait.group", ":n", "cp.async.wait_group $0"),
    row(Pinned, AMPERE, "cp.async.{ca,cg}.shared.global.{4,8,16}", ":pp", "cp.async.@1.shared.global [$0], [$1], @2"),
    row(Pinned, AMPERE, "cp.async.{ca,cg}.shared.global.{4,8,16}.s", ":ppk", "cp.async.@1.shared.global [$0], [$1], @2, $2"),
    row(Pinned, AMPERE, "cp.async.mbarrier.arrive{,.noinc}{,.shared}", ":p", "cp.async.mbarrier.arrive@1@2.b64 [$0]"),
    row(Pinned, CLUSTERS, "cp.async.bulk.commit.group", ":", "cp.async.bulk.commit_group"),
    row(Pinned, CLUSTERS, "cp.async.bulk.wait.group{,.read}", ":n", "cp.async.bulk.wait_group@1 $0"),
    row(Pinned, AMPERE, "mbarrier.init{,.shared}", ":pk", "mbarrier.init@1.b64 [$0], $1"),
    row(Pinned, AMPERE, "mbarrier.inval{,.shared}", ":p", "mbarrier.inval@1.b64 [$0]"),
    row(Pinned, AMPERE, "mbarrier.{arrive,arrive.drop=arrive_drop}{,.shared}", "l:p", "mbarrier.@1@2.b64 $0, [$1]"),
    row(Pinned, AMPERE, "mbarrier.{arrive,arrive.drop=arrive_drop}.noComplete{,.shared}", "l:pk",
        "mbarrier.@1.noComplete@2.b64 $0, [$1], $2"),
    row(Pinned, AMPERE, "mbarrier.test.wait{,.shared}", "b:pl", "mbarrier.test_wait@1.b64 $0, [$1], $2"),
    row(Pinned, CLUSTERS, "mbarrier.{expect,complete}.tx.scope.{cta,cluster}.space.{cta=,cluster=::cluster}", ":pk",
        "mbarrier.@1_tx.relaxed.@2.shared@3.b64 [$0], $1"),
    row(Pinned, CLUSTERS, "mbarrier.arrive{,.drop=_drop}{,.expect.tx=.expect_tx}.scope.{cta=,cluster=.release.cluster}.space.cta",
        "l:pk", "mbarrier.arrive@1@2@3.shared.b64 $0, [$1], $2"),
    row(Pinned, CLUSTERS, "mbarrier.arrive{,.drop=_drop}{,.expect.tx=.expect_tx}.scope.{cta=,cluster=.release.cluster}.space.cluster",
        ":pk", "mbarrier.arrive@1@2@3.shared::cluster.b64 _, [$0], $1"),
    row(Pinned, Since(90, 86), "mbarrier.arrive{,.drop=_drop}{,.expect.tx=.expect_tx}.relaxed.scope.{cta,cluster}.space.cta",
        "l:pk", "mbarrier.arrive@1@2.relaxed.@3.shared.b64 $0, [$1], $2"),
    row(Pinned, Since(90, 86), "mbarrier.arrive{,.drop=_drop}{,.expect.tx=.expect_tx}.relaxed.scope.{cta,cluster}.space.cluster",
        ":pk", "mbarrier.arrive@1@2.relaxed.@3.shared::cluster.b64 _, [$0], $1"),
    row(Pinned, AMPERE, "mbarrier.test.wait.scope.cta.space.cta", "b:pl", "mbarrier.test_wait.shared.b64 $0, [$1], $2"),
    row(Pinned, Since(80, 71), "mbarrier.test.wait.parity.scope.cta.space.cta", "b:pk",
        "mbarrier.test_wait.parity.shared.b64 $0, [$1], $2"),
    row(Pinned, CLUSTERS, "mbarrier.{test,try}.wait{,.parity}.scope.{cta=,cluster=.acquire.cluster}.space.cta", "b:pI",
        "mbarrier.@1_wait@2@3.shared.b64 $0, [$1], $2"),
    row(Pinned, Since(90, 86), "mbarrier.{test,try}.wait{,.parity}.relaxed.scope.{cta,cluster}.space.cta", "b:pI",
        "mbarrier.@1_wait@2.relaxed.@3.shared.b64 $0, [$1], $2"),
    row(Pinned, CLUSTERS, "mbarrier.try.wait{,.parity}.tl.scope.{cta=,cluster=.acquire.cluster}.space.cta", "b:pIk",
        "mbarrier.try_wait@1@2.shared.b64 $0, [$1], $2, $3"),
    row(Pinned, Since(90, 86), "mbarrier.try.wait{,.parity}.tl.relaxed.scope.{cta,cluster}.space.cta", "b:pIk",
        "mbarrier.try_wait@1.relaxed.@2.shared.b64 $0, [$1], $2, $3"),
    row(FROM_HOPPER, Since(90, 83), "tensormap.replace.{rank,global.address=global_address}", ":pI",
        "tensormap.replace.tile.@1$@2.b1024.b$#1 [$0], $1"),
    row(FROM_HOPPER, Since(90, 83),
        "tensormap.replace.{box.dim=box_dim,global.dim=global_dim,global.stride=global_stride,element.stride=element_stride}",
        ":pnI", "tensormap.replace.tile.@1$@3.b1024.b$#2 [$0], $1, $2"),
    row(FROM_HOPPER, Since(90, 83),
        "tensormap.replace.{elemtype,fill.mode=fill_mode,interleave.layout=interleave_layout,swizzle.mode=swizzle_mode}",
        ":pn", "tensormap.replace.tile.@1$@2.b1024.b32 [$0], $1"),
    row(BLACKWELL, SM_100, "tensormap.replace.swizzle.atomicity", ":pn",
        "tensormap.replace.tile.swizzle_atomicity$@2.b1024.b32 [$0], $1"),
    row(Pure, AMPERE, "mbarrier.pending.count", "r:l", "mbarrier.pending_count.b64 $0, $1"),
    row(Pinned, Since(75, 65), "ldmatrix.sync.aligned.m8n8.x1{,.trans}.b16", "r:p",
        "ldmatrix.sync.aligned.m8n8.x1@1$@2.b16 {$0}, [$1]"),
    row(Pinned, Since(75, 65), "ldmatrix.sync.aligned.m8n8.x2{,.trans}.b16", "rr:p",
        "ldmatrix.sync.aligned.m8n8.x2@1$@3.b16 {$0, $1}, [$2]"),
    row(Pinned, Since(75, 65), "ldmatrix.sync.aligned.m8n8.x4{,.trans}.b16", "rrrr:p",
        "ldmatrix.sync.aligned.m8n8.x4@1$@5.b16 {$0, $1, $2, $3}, [$4]"),
    row(Pinned, HOPPER, "stmatrix.sync.aligned.m8n8.x1{,.trans}.b16", ":pr",
        "stmatrix.sync.aligned.m8n8.x1@1$@2.b16 [$0], {$1}"),
    row(Pinned, HOPPER, "stmatrix.sync.aligned.m8n8.x2{,.trans}.b16", ":prr",
        "stmatrix.sync.aligned.m8n8.x2@1$@3.b16 [$0], {$1, $2}"),
    row(Pinned, HOPPER, "stmatrix.sync.aligned.m8n8.x4{,.trans}.b16", ":prrrr",
        "stmatrix.sync.aligned.m8n8.x4@1$@5.b16 [$0], {$1, $2, $3, $4}"),
    row(BLACKWELL, SM_100, "ldmatrix.sync.aligned.m8n16.x1.b8x16.{b4x16_p64,b6x16_p32}", "r:p",
        "ldmatrix.sync.aligned.m8n16.x1$@2.b8x16.@1 {$0}, [$1]"),
    row(BLACKWELL, SM_100, "ldmatrix.sync.aligned.{m8n16.x2,m16n16.x1.trans}.{b8,b8x16.b4x16_p64,b8x16.b6x16_p32}", "rr:p",
        "ldmatrix.sync.aligned.@1$@3.@2 {$0, $1}, [$2]"),
    row(BLACKWELL, SM_100, "ldmatrix.sync.aligned.{m8n16.x4,m16n16.x2.trans}.{b8,b8x16.b4x16_p64,b8x16.b6x16_p32}", "rrrr:p",
        "ldmatrix.sync.aligned.@1$@5.@2 {$0, $1, $2, $3}, [$4]"),
    row(BLACKWELL, SM_100, "stmatrix.sync.aligned.m16n8.x1.trans.b8", ":pr", "stmatrix.sync.aligned.m16n8.x1.trans$@2.b8 [$0], {$1}"),
    row(BLACKWELL, SM_100, "stmatrix.sync.aligned.m16n8.x2.trans.b8", ":prr",
        "stmatrix.sync.aligned.m16n8.x2.trans$@3.b8 [$0], {$1, $2}"),
    row(BLACKWELL, SM_100, "stmatrix.sync.aligned.m16n8.x4.trans.b8", ":prrrr",
        "stmatrix.sync.aligned.m16n8.x4.trans$@5.b8 [$0], {$1, $2, $3, $4}"),
    row(Only(TENSOR_MEMORY), SM_100, "tcgen05.wait.{ld,st}", ":", "tcgen05.wait::@1.sync.aligned"),
    row(Only(TENSOR_MEMORY), SM_100, "tcgen05.fence.{before,after}.thread.sync", ":", "tcgen05.fence::@1_thread_sync"),
    row(Only(TENSOR_MEMORY), SM_100, "tcgen05.alloc{,.shared=.shared::cta}.cg{1,2}", ":pk",
        "tcgen05.alloc.cta_group::@2.sync.aligned@1.b32 [$0], $1"),
    row(Only(TENSOR_MEMORY), SM_100, "tcgen05.relinq.alloc.permit.cg{1,2}", ":",
        "tcgen05.relinquish_alloc_permit.cta_group::@1.sync.aligned"),
    row(Only(TENSOR_MEMORY), SM_100, "tcgen05.commit{,.shared}.cg{1,2}", ":p",
        "tcgen05.commit.cta_group::@2.mbarrier::arrive::one.shared::cluster.b64 [$0]"),
    row(Only(TENSOR_MEMORY), SM_100, "tcgen05.commit.mc{,.shared}.cg{1,2}", ":ph",
        "tcgen05.commit.cta_group::@2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [$0], $1"),
    row(Only(&[90]), CLUSTERS, "wgmma.{fence,commit_group}.sync.aligned", ":", "wgmma.@1.sync.aligned"),
    row(Only(&[90]), CLUSTERS, "wgmma.wait_group.sync.aligned", ":n", "wgmma.wait_group.sync.aligned $0"),
    row(FROM_HOPPER, CLUSTERS, "setmaxnreg.{inc,dec}.sync.aligned.u32", ":n", "setmaxnreg.@1.sync.aligned.u32 $0"),

    // Textures and surfaces
    row(Handle, ALWAYS, "texsurf.handle.internal", "l:p", ""),
    row(Pinned, ALWAYS, "{txq,suq}.{width,height,depth,channel.order=channel_order,channel.data.type=channel_data_type}", "r:t",
        "@1.@2.b32 $0, [$^1]"),
    row(Pinned, Since(30, 41), "{txq,suq}.array.size", "r:t", "@1.array_size.b32 $0, [$^1]"),
    row(Pinned, Since(30, 41), "txq.num.{samples,mipmap.levels=mipmap_levels}", "r:t", "txq.num_@1.b32 $0, [$^1]"),
    row(Pinned, Since(30, 40), "istypep.{texture=tex,surface=surf,sampler}", "b:l", "istypep.@1ref $0, $1"),

    // Integers
    row(Pure, ALWAYS, "move.{i16,i32,i64}", "I:I", "mov.$!0 $0, $1"),
    row(Pure, ALWAYS, "move.ptr", "p:p", "mov.$!0 $0, $1"),
    row(Pure, ALWAYS, "mulhi.{s=s,i=s,ll=s,us=u,ui=u,ull=u}", "I:II", "mul.hi.@1$#0 $0, $1, $2"),
    row(Pure, ALWAYS, "mul24.{i=s,ui=u}", "r:rr", "mul24.lo.@132 $0, $1, $2"),
    row(Pure, ALWAYS, "sad.{s=s,i=s,ll=s,us=u,ui=u,ull=u}", "I:III", "sad.@1$#0 $0, $1, $2, $3"),
    row(Pure, ALWAYS, "{min,max}.{s=s,i=s,ll=s,us=u,ui=u,ull=u}", "I:II", "@1.@2$#0 $0, $1, $2"),
    row(Pure, ALWAYS, "abs.{i,ll}", "I:I", "abs.s$#0 $0, $1"),
    row(Pure, ALWAYS, "{clz,popc}.{i,ll}", "r:I", "@1.b$#1 $0, $1"),
    row(Pure, ALWAYS, "brev{32,64}", "I:I", "brev.b$#0 $0, $1"),
    row(Pure, ALWAYS, "flo.{s,u}", "r:I0", "bfind.@1$#1 $0, $1"),
    row(Pure, ALWAYS, "flo.{s,u}", "r:I1", "bfind.shiftamt.@1$#1 $0, $1"),
    row(Pure, ALWAYS, "prmt.{f4e,b4e}", "r:kkk", "prmt.b32.@1 $0, $1, $2, $3"),
    // After the row above, as `f4e` looks like a type.
    row(Pure, ALWAYS, "prmt", "r:kkk", "prmt.b32 $0, $1, $2, $3"),
    row(Pure, ALWAYS, "prmt.{rc8,ecl,ecr,rc16}", "r:kk", "prmt.b32.@1 $0, $1, 0, $2"),
    row(Pure, FUNNEL_SHIFT, "rotate.b32", "r:rk", "shf.l.wrap.b32 $0, $1, $1, $2"),
    row(Pure, FUNNEL_SHIFT, "{fshl=l,fshr=r}.clamp", "r:rrk", "shf.@1.clamp.b32 $0, $2, $1, $3"),
    row(Pure, ALWAYS, "rotate.b64", "l:lr", "{ .reg .b32 %n; .reg .b64 %x; and.b32 %n, $2, 63; shl.b64 %x, $1, %n; \
        sub.s32 %n, 64, %n; shr.u64 $0, $1, %n; or.b64 $0, $0, %x; }"),
    row(Pure, ALWAYS, "rotate.right.b64", "l:lr", "{ .reg .b32 %n; .reg .b64 %x; and.b32 %n, $2, 63; shr.u64 %x, $1, %n; \
        sub.s32 %n, 64, %n; shl.b64 $0, $1, %n; or.b64 $0, $0, %x; }"),
    row(Pure, ALWAYS, "swap.lo.hi.b64", "l:l", "{ .reg .b32 %a, %b; mov.b64 {%a, %b}, $1; mov.b64 $0, {%b, %a}; }"),
    row(Pure, SYNC, "fns", "r:kkk", "fns.b32 $0, $1, $2, $3"),
    row(Pure, Since(70, 76), "bmsk.{clamp,wrap}", "r:kk", "bmsk.@1.b32 $0, $1, $2"),
    row(Pure, Since(70, 76), "{sext=s,zext=u}.{clamp,wrap}", "r:kk", "szext.@2.@132 $0, $1, $2"),
    row(Pure, Since(61, 50), "idp4a.{s,u}.{s,u}", "r:rrr", "dp4a.@132.@232 $0, $1, $2, $3"),
    row(Pure, Since(61, 50), "idp2a.{s,u}.{s,u}", "r:rr0r", "dp2a.lo.@132.@232 $0, $1, $2, $4"),
    row(Pure, Since(61, 50), "idp2a.{s,u}.{s,u}", "r:rr1r", "dp2a.hi.@132.@232 $0, $1, $2, $4"),

    // Floats
    row(Pure, ALWAYS, "move.{float,double}", "F:F", "mov.$!0 $0, $1"),
    row(Pure, ALWAYS, "{add,mul,div}.{rn,rz,rm,rp}{.f=,.ftz.f=.ftz}", "f:ff", "@1.@2@3.f32 $0, $1, $2"),
    row(Pure, ALWAYS, "{add,mul,div}.{rn,rz,rm,rp}.d", "d:dd", "@1.@2.f64 $0, $1, $2"),
    row(Pure, ALWAYS, "add.{rn,rz,rm,rp}{,.ftz}.sat.f", "f:ff", "add.@1@2.sat.f32 $0, $1, $2"),
    row(Pure, ALWAYS, "fma.{rn,rz,rm,rp}{,.ftz}{,.sat}.f", "f:fff", "fma.@1@2@3.f32 $0, $1, $2, $3"),
    row(Pure, ALWAYS, "fma.{rn,rz,rm,rp}.d", "d:ddd", "fma.@1.f64 $0, $1, $2, $3"),
    row(Pure, Since(53, 42), "fma.rn{,.ftz}{,.sat}.{f16,f16x2}", "H:HHH", "fma.rn@1@2.$?0 $0, $1, $2, $3"),
    row(Pure, AMPERE, "fma.rn{,.ftz}.relu.{f16,f16x2}", "H:HHH", "fma.rn@1.relu.$?0 $0, $1, $2, $3"),
    row(Pure, AMPERE, "fma.rn{,.relu}.{bf16,bf16x2}", "B:BBB", "fma.rn@1.$?0 $0, $1, $2, $3"),
    row(Pure, ALWAYS, "div.{approx,full}{,.ftz}{,.f}", "f:ff", "div.@1@2.f32 $0, $1, $2"),
    row(Pure, ALWAYS, "{rcp,sqrt}.{rn,rz,rm,rp,approx}{,.ftz}.f", "f:f", "@1.@2@3.f32 $0, $1"),
    row(Pure, ALWAYS, "{rcp,sqrt}.{rn,rz,rm,rp}.d", "d:d", "@1.@2.f64 $0, $1"),
    row(Pure, ALWAYS, "sqrt.f", "f:f", "sqrt.rn$~0.f32 $0, $1"),
    row(Pure, ALWAYS, "rcp.approx.ftz.d", "d:d", "rcp.approx.ftz.f64 $0, $1"),
    row(Pure, Since(75, 70), "tanh.approx.f32", "f:f", "tanh.approx.f32 $0, $1"),
    row(Pure, ALWAYS, "rsqrt.approx.d", "d:d", "rsqrt.approx.f64 $0, $1"),
    row(Pure, Since(20, 40), "rsqrt.approx.ftz.d", "d:d", "rsqrt.approx.ftz.f64 $0, $1"),
    row(Pure, ALWAYS, "{rsqrt,sin,cos,lg2,ex2}.approx{,.ftz}{,.f}", "f:f", "@1.approx@2.f32 $0, $1"),
    row(Pure, Since(75, 70), "ex2.approx{,.f16x2}", "H:H", "ex2.approx.$?0 $0, $1"),
    row(Pure, HOPPER, "ex2.approx.ftz", "B:B", "ex2.approx.ftz.$?0 $0, $1"),
    row(Pure, ALWAYS, "fabs{,.ftz}{,.f}", "f:f", "abs@1.f32 $0, $1"),
    row(Pure, ALWAYS, "fabs{,.d}", "d:d", "abs.f64 $0, $1"),
    row(Pure, Since(53, 65), "fabs{,.ftz}", "H:H", "abs@1.$?0 $0, $1"),
    row(Pure, AMPERE, "{fabs=abs,abs,neg}{,.bf16x2}", "B:B", "@1.$?0 $0, $1"),
    row(Pure, ALWAYS, "f{min,max}{,.ftz}.f", "f:ff", "@1@2.f32 $0, $1, $2"),
    row(Pure, ALWAYS, "f{min,max}.d", "d:dd", "@1.f64 $0, $1, $2"),
    row(Pure, AMPERE, "f{min,max}{,.ftz}.nan.f", "f:ff", "@1@2.NaN.f32 $0, $1, $2"),
    row(Pure, AMPERE, "f{min,max}{,.ftz}{,.nan=.NaN}.{f16,f16x2}", "H:HH", "@1@2@3.$?0 $0, $1, $2"),
    row(Pure, AMPERE, "f{min,max}{,.nan=.NaN}.{bf16,bf16x2}", "B:BB", "@1@2.$?0 $0, $1, $2"),
    row(Pure, Since(86, 72), "f{min,max}{,.ftz}{,.nan=.NaN}.xorsign.abs.f", "f:ff", "@1@2@3.xorsign.abs.f32 $0, $1, $2"),
    row(Pure, Since(86, 72), "f{min,max}{,.ftz}{,.nan=.NaN}.xorsign.abs.{f16,f16x2}", "H:HH",
        "@1@2@3.xorsign.abs.$?0 $0, $1, $2"),
    row(Pure, Since(86, 72), "f{min,max}{,.nan=.NaN}.xorsign.abs.{bf16,bf16x2}", "B:BB", "@1@2.xorsign.abs.$?0 $0, $1, $2"),
    row(Pure, ALWAYS, "{floor=rmi,ceil=rpi,trunc=rzi,round=rni,saturate=sat}{,.ftz}.f", "f:f", "cvt@2.@1.f32.f32 $0, $1"),
    row(Pure, ALWAYS, "{floor=rmi,ceil=rpi,trunc=rzi,round=rni,saturate=sat}.d", "d:d", "cvt.@1.f64.f64 $0, $1"),

    // Conversions
    row(Pure, ALWAYS, "f2{i=s,ui=u,ll=s,ull=u}.{rn,rz,rm,rp}{,.ftz}", "I:f", "cvt.@2i@3.@1$#0.f32 $0, $1"),
    row(Pure, ALWAYS, "d2{i=s,ui=u,ll=s,ull=u}.{rn,rz,rm,rp}", "I:d", "cvt.@2i.@1$#0.f64 $0, $1"),
    row(Pure, ALWAYS, "{i=s,ui=u,ll=s,ull=u}2f.{rn,rz,rm,rp}", "f:I", "cvt.@2.f32.@1$#1 $0, $1"),
    row(Pure, ALWAYS, "{i=s,ui=u,ll=s,ull=u}2d.{rn,rz,rm,rp}", "d:I", "cvt.@2.f64.@1$#1 $0, $1"),
    row(Pure, ALWAYS, "d2f.{rn,rz,rm,rp}{,.ftz}", "f:d", "cvt.@1@2.f32.f64 $0, $1"),
    row(Pure, ALWAYS, "f2h.rn{,.ftz}", "h:f", "cvt.rn@1.f16.f32 $0, $1"),
    row(Pure, ALWAYS, "h2f", "f:h", "cvt.f32.f16 $0, $1"),
    row(Pure, AMPERE, "f2bf16.{rn,rz}{,.relu}", "B:f", "cvt.@1@2.$?0.f32 $0, $1"),
    row(Pure, AMPERE, "ff2f16x2.{rn,rz}{,.relu}", "w:ff", "cvt.@1@2.f16x2.f32 $0, $1, $2"),
    row(Pure, AMPERE, "ff2bf16x2.{rn,rz}{,.relu}", "w:ff", "cvt.@1@2.bf16x2.f32 $0, $1, $2"),
    row(Pure, AMPERE, "f2tf32.rna", "r:f", "cvt.rna.tf32.f32 $0, $1"),
    row(Pure, HOPPER, "f2tf32.{rn,rz}{,.relu}", "r:f", "cvt.@1@2.tf32.f32 $0, $1"),
    row(Pure, AMPERE, "f2f16.{rn,rz}{,.relu}", "H:f", "cvt.@1@2.$?0.f32 $0, $1"),
    row(Pure, Since(80, 81), "f2f16.{rn,rz}{,.relu}.satfinite", "H:f", "cvt.@1@2.satfinite.$?0.f32 $0, $1"),
    row(Pure, Since(80, 81), "f2bf16.{rn,rz}{,.relu}.satfinite", "B:f", "cvt.@1@2.satfinite.$?0.f32 $0, $1"),
    row(Pure, Since(80, 81), "ff2{f16x2,bf16x2}.{rn,rz}{,.relu}.satfinite", "w:ff", "cvt.@2@3.satfinite.@1.f32 $0, $1, $2"),
    row(Pure, Since(80, 81), "f2tf32.rna.satfinite", "r:f", "cvt.rna.satfinite.tf32.f32 $0, $1"),
    row(Pure, SM_100, "f2tf32.{rn,rz}{,.relu}.satfinite", "r:f", "cvt.@1@2.satfinite.tf32.f32 $0, $1"),
    row(DATA_CENTER, Since(100, 87), "ff2{f16x2,bf16x2}.rs{,.relu}{,.satfinite}", "w:ffr", "cvt.rs@2@3.@1.f32 $0, $1, $2, $3"),
    row(DATA_CENTER, Since(100, 87), "f32x4.to.{e4m3x4,e5m2x4,e2m3x4,e3m2x4}.rs{,.relu}.satfinite", "w:vr",
        "cvt.rs@2.satfinite.@1.f32 $0, {$1, $2, $3, $4}, $5"),
    row(DATA_CENTER, Since(100, 87), "f32x4.to.e2m1x4.rs{,.relu}.satfinite", "h:vr",
        "cvt.rs@1.satfinite.e2m1x4.f32 $0, {$1, $2, $3, $4}, $5"),
    row(BLACKWELL, SM_100, "ff.to.{e2m3x2,e3m2x2}.rn{,.relu}.satfinite", "h:ff", "cvt.rn.satfinite@2.@1.f32 $0, $1, $2"),
    row(BLACKWELL, SM_100, "{e2m3x2,e3m2x2}.to.f16x2.rn{,.relu}", "w:h", "cvt.rn@2.f16x2.@1 $0, $1"),
    row(BLACKWELL, SM_100, "ff.to.e2m1x2.rn{,.relu}.satfinite", "h:ff",
        "{ .reg .b8 %x; cvt.rn.satfinite@1.e2m1x2.f32 %x, $1, $2; cvt.u16.u8 $0, %x; }"),
    row(BLACKWELL, SM_100, "e2m1x2.to.f16x2.rn{,.relu}", "w:h",
        "{ .reg .b8 %x; cvt.u8.u16 %x, $1; cvt.rn@1.f16x2.e2m1x2 $0, %x; }"),
    row(BLACKWELL, SM_100, "ff.to.ue8m0x2.{rz,rp}{,.satfinite}", "h:ff", "cvt.@1@2.ue8m0x2.f32 $0, $1, $2"),
    row(BLACKWELL, SM_100, "bf16x2.to.ue8m0x2.{rz,rp}{,.satfinite}", "h:w", "cvt.@1@2.ue8m0x2.bf16x2 $0, $1"),
    row(BLACKWELL, SM_100, "ue8m0x2.to.bf16x2", "w:h", "cvt.rn.bf16x2.ue8m0x2 $0, $1"),
    row(Pure, Since(89, 81), "ff.to.{e4m3x2,e5m2x2}.rn{,.relu}", "h:ff", "cvt.rn.satfinite@2.@1.f32 $0, $1, $2"),
    row(Pure, Since(89, 81), "f16x2.to.{e4m3x2,e5m2x2}.rn{,.relu}", "h:w", "cvt.rn.satfinite@2.@1.f16x2 $0, $1"),
    row(Pure, Since(89, 81), "{e4m3x2,e5m2x2}.to.f16x2.rn{,.relu}", "w:h", "cvt.rn@2.f16x2.@1 $0, $1"),
    row(Pure, ALWAYS, "lohi.i2d", "d:rr", "mov.b64 $0, {$1, $2}"),
    row(Pure, ALWAYS, "d2i.lo", "r:d", "{ .reg .b32 %x; mov.b64 {$0, %x}, $1; }"),
    row(Pure, ALWAYS, "d2i.hi", "r:d", "{ .reg .b32 %x; mov.b64 {%x, $0}, $1; }"),
    row(Pure, ALWAYS, "bitcast.{f2i,i2f}", "w:w", "mov.b32 $0, $1"),
    row(Pure, ALWAYS, "bitcast.d2ll", "l:d", "mov.b64 $0, $1"),
    row(Pure, ALWAYS, "bitcast.ll2d", "d:l", "mov.b64 $0, $1"),
];
