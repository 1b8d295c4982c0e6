//! The special registers that keep their value while a thread runs.

use crate::Launch;

pub struct Thread<'a> {
    pub launch: &'a Launch,
    pub block: [u32; 3],
    /// The thread's place in its block, counted along x first.
    pub number: u32,
}

impl Thread<'_> {
    fn lane_bit(&self) -> u32 {
        1 << (self.number % 32)
    }
}

#[derive(Clone, Copy)]
pub struct Special {
    read: fn(&Thread, usize) -> u32,
    axis: usize,
}

impl Special {
    /// The machine has one multiprocessor, and each block is a cluster of its own.
    pub fn parse(name: &str) -> Option<Self> {
        let (base, axis) = match name.split_once('.') {
            Some((base, axis)) => (base, Some(["x", "y", "z", "w"].iter().position(|&name| name == axis)?)),
            None => (name, None),
        };
        let read: fn(&Thread, usize) -> u32 = match (base, axis) {
            ("%tid" | "%ntid" | "%ctaid" | "%nctaid", Some(3)) => |_, _| 0,
            (_, Some(3)) => return None,
            ("%tid", Some(_)) => |thread, axis| thread.launch.thread_index(thread.number)[axis],
            ("%ntid", Some(_)) => |thread, axis| thread.launch.block[axis],
            ("%ctaid" | "%clusterid", Some(_)) => |thread, axis| thread.block[axis],
            ("%nctaid" | "%nclusterid", Some(_)) => |thread, axis| thread.launch.grid[axis],
            ("%laneid", None) => |thread, _| thread.number % 32,
            ("%warpid", None) => |thread, _| thread.number / 32,
            ("%nwarpid", None) => |_, _| 64,
            ("%lanemask_eq", None) => |thread, _| thread.lane_bit(),
            ("%lanemask_lt", None) => |thread, _| thread.lane_bit() - 1,
            ("%lanemask_le", None) => |thread, _| thread.lane_bit() | (thread.lane_bit() - 1),
            ("%lanemask_ge", None) => |thread, _| !(thread.lane_bit() - 1),
            ("%lanemask_gt", None) => |thread, _| !(thread.lane_bit() - 1) << 1,
            ("%dynamic_smem_size", None) => |thread, _| thread.launch.shared_bytes,
            ("%cluster_nctaid", Some(_)) | ("%nsmid" | "%gridid" | "%cluster_nctarank", None) => |_, _| 1,
            ("%cluster_ctaid", Some(_)) | ("%smid" | "%cluster_ctarank" | "%is_explicit_cluster", None) => |_, _| 0,
            (_, None) if base.strip_prefix("%envreg")?.parse::<u8>().ok()? < 32 => |_, _| 0,
            _ => return None,
        };
        Some(Self { read, axis: axis.unwrap_or(0) })
    }

    pub fn read(self, thread: &Thread) -> u64 {
        (self.read)(thread, self.axis).into()
    }
}
