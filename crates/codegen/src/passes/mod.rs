//! The passes that any target may put in its list.

mod combine;
pub(crate) mod division;
mod hoist;
mod merge_bytes;
mod merge_tails;
pub mod neighbours;
mod placement;
mod share_slots;
mod shrink_wrap;
mod sink;
mod split_conditions;
mod split_offsets;

pub use combine::{KnownBits, combine};
pub use hoist::hoist;
pub use merge_bytes::merge_bytes;
pub use merge_tails::merge_tails;
pub use placement::{keep_order, place_blocks, skip_empty_blocks};
pub use share_slots::share_slots;
pub use shrink_wrap::{FrameRegion, find_frame_region};
pub use sink::sink;
pub use split_conditions::split_conditions;
pub use split_offsets::split_offsets;

#[derive(Default)]
pub(crate) struct Buffers {
    combine: combine::Buffers,
    hoist: hoist::Buffers,
    merge_tails: merge_tails::Buffers,
    sink: sink::Buffers,
    placement: placement::Buffers,
    share_slots: share_slots::Buffers,
}
