//! Where each state space lies among generic addresses.
//!
//! Only a global address is also its own generic address, so a missing or a surplus `cvta` faults.

use super::syntax::Space;
use crate::memory::AddressSpace;

const WINDOW_BYTES: u64 = 1 << 24;
/// Local addresses below this are invalid, so that a null pointer faults.
pub const STACK_START: u64 = 256;
pub const STACK_BYTES: u64 = 512 << 10;
/// A function's parameters are on the stack. The kernel's share the local window, from here on.
pub const KERNEL_PARAMETERS: u64 = WINDOW_BYTES / 2;
pub const DYNAMIC_SHARED: u64 = 1 << 10;
const STATIC_SHARED: u64 = 1 << 19;
const FIRST_FUNCTION: u64 = 0x0800_0000;
const FUNCTION_STRIDE: u64 = 16;

#[derive(Clone, Copy)]
pub struct Layout {
    pub address_bits: u32,
}

impl Layout {
    /// What `cvta` adds to an address in `space`.
    #[inline]
    pub fn window(self, space: Space) -> u64 {
        let high = if self.address_bits == 64 { 0x7f00 << 32 } else { 0 };
        match space {
            Space::Shared => high | 0x1000_0000,
            Space::Local | Space::Parameter => high | 0x1400_0000,
            Space::Constant => high | 0x1800_0000,
            Space::Global | Space::Generic | Space::Register => 0,
        }
    }

    /// The space that a generic address points into, and the address there.
    #[inline]
    pub fn resolve(self, generic: u64) -> (Space, u64) {
        for space in [Space::Shared, Space::Local, Space::Constant] {
            let address = generic.wrapping_sub(self.window(space));
            if address < WINDOW_BYTES {
                let is_parameter = space == Space::Local && address >= KERNEL_PARAMETERS;
                return (if is_parameter { Space::Parameter } else { space }, address);
            }
        }
        (Space::Global, generic)
    }

    pub fn empty_memory(self) -> Memory {
        Memory {
            global: match self.address_bits {
                64 => AddressSpace::new(0x7e00 << 32, 1 << 33, 1 << 16),
                _ => AddressSpace::new(0x8000_0000, 0x7000_0000, 1 << 12),
            },
            constant: AddressSpace::new(1 << 12, WINDOW_BYTES - (1 << 12), 256),
            shared: AddressSpace::new(STATIC_SHARED, WINDOW_BYTES - STATIC_SHARED, 1 << 10),
            parameters: AddressSpace::new(KERNEL_PARAMETERS, WINDOW_BYTES - KERNEL_PARAMETERS, 256),
        }
    }
}

pub fn function_address(index: usize) -> u64 {
    FIRST_FUNCTION + index as u64 * FUNCTION_STRIDE
}

pub fn function_at(address: u64) -> Option<usize> {
    let offset = address.checked_sub(FIRST_FUNCTION)?;
    offset.is_multiple_of(FUNCTION_STRIDE).then_some((offset / FUNCTION_STRIDE) as usize)
}

/// All memory but the threads' stacks.
#[derive(Clone)]
pub struct Memory {
    pub global: AddressSpace,
    pub constant: AddressSpace,
    pub shared: AddressSpace,
    pub parameters: AddressSpace,
}

impl Memory {
    #[inline]
    pub fn space(&mut self, space: Space) -> &mut AddressSpace {
        match space {
            Space::Constant => &mut self.constant,
            Space::Shared => &mut self.shared,
            Space::Parameter => &mut self.parameters,
            _ => &mut self.global,
        }
    }
}
