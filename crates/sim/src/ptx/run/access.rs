//! Checked loads, stores and atomic updates.

use super::warp::Warp;
use super::{Fault, Machine};
use crate::memory;
use crate::ptx::code::{Access, Atomic, Destination, Source, lanes};
use crate::ptx::layout::{KERNEL_PARAMETERS, Memory, STACK_START};
use crate::ptx::syntax::Space;
use crate::ptx::types::Type;

/// The greatest number of elements in one access.
const MAX_ELEMENTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Write,
    Update,
}

impl Warp<'_> {
    /// The `size` bytes at an address that must be a multiple of `size`, and the space that they are in.
    #[inline(always)]
    pub fn locate<'m>(
        &'m mut self,
        memory: &'m mut Memory,
        lane: usize,
        (space, address): (Space, u64),
        size: usize,
        purpose: Purpose,
    ) -> Result<(&'m mut [u8], Space), Fault> {
        let (space, address) = match space {
            Space::Generic => self.module.layout.resolve(address),
            Space::Parameter if address < KERNEL_PARAMETERS => (Space::Local, address),
            _ => (space, address),
        };
        let fault = |problem: &str, detail: String| Fault {
            lane,
            cause: format!("{problem}: {size} byte(s) at {} address {address:#x}{detail}", space.name()),
        };
        if address & (size as u64 - 1) != 0 {
            return Err(fault("misaligned", String::new()));
        }
        match (space, purpose) {
            (Space::Constant | Space::Parameter, Purpose::Write | Purpose::Update) => {
                Err(fault("read-only", String::new()))
            }
            (Space::Local, Purpose::Update) => Err(fault("atomics need global or shared memory", String::new())),
            (Space::Local, _) => {
                let stack = &mut self.stacks[lane];
                let top = stack.len();
                let bytes = stack.get_mut(address as usize..).and_then(|rest| rest.get_mut(..size));
                let outside = || fault("out of bounds", format!(", and the stack is {STACK_START:#x}..{top:#x}"));
                Ok((bytes.filter(|_| address >= STACK_START).ok_or_else(outside)?, space))
            }
            _ => {
                let objects = memory.space(space);
                match objects.find(address, size) {
                    Some(place) => Ok((objects.bytes(place), space)),
                    None => Err(fault("out of bounds", format!(", {}", objects.describe(address)))),
                }
            }
        }
    }

    /// As [`Self::locate`], for the instructions that reach only shared memory.
    pub fn locate_shared<'m>(
        &'m mut self,
        machine: &'m mut Machine,
        lane: usize,
        address: (Space, u64),
        size: usize,
    ) -> Result<&'m mut [u8], Fault> {
        match self.locate(&mut machine.memory, lane, address, size, Purpose::Read)? {
            (bytes, Space::Shared) => Ok(bytes),
            (_, space) => {
                Err(Fault { lane, cause: format!("the address is in {} memory, not in shared memory", space.name()) })
            }
        }
    }

    #[inline]
    pub fn address(&self, frame: usize, access: &Access, lane: usize) -> (Space, u64) {
        (access.space, self.row(frame, access.base)[lane].wrapping_add(access.offset) & access.address_mask)
    }

    fn elements(&self, frame: usize, sources: &[Source], lane: usize) -> [u64; MAX_ELEMENTS] {
        let mut elements = [0; MAX_ELEMENTS];
        elements.iter_mut().zip(sources).for_each(|(element, &source)| *element = self.row(frame, source)[lane]);
        elements
    }

    pub fn load(
        &mut self,
        machine: &mut Machine,
        frame: usize,
        access: &Access,
        results: &[Destination],
        active: u32,
    ) -> Result<(), Fault> {
        let size = access.element.bytes() as usize;
        let element = Type { bits: access.element.width(), ..access.element };
        // llc's `va_arg` reads `.local` through a generic address, so a device function may do that.
        let lenient = access.space == Space::Local && !self.frames[frame].function.kernel;
        let mut values = [0; MAX_ELEMENTS];
        for lane in lanes(active) {
            let mut address = self.address(frame, access, lane);
            if lenient && let resolved @ (Space::Local, _) = self.module.layout.resolve(address.1) {
                address = resolved;
            }
            let (bytes, _) = self.locate(&mut machine.memory, lane, address, size * access.count, Purpose::Read)?;
            for (index, value) in values[..access.count].iter_mut().enumerate() {
                *value = element.extend(memory::read(&bytes[index * size..][..size]));
            }
            results.iter().zip(&values).for_each(|(&result, &value)| self.set(frame, result, lane, value));
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        machine: &mut Machine,
        frame: usize,
        access: &Access,
        values: &[Source],
        active: u32,
    ) -> Result<(), Fault> {
        let size = access.element.bytes() as usize;
        for lane in lanes(active) {
            let (address, values) = (self.address(frame, access, lane), self.elements(frame, values, lane));
            let (bytes, _) = self.locate(&mut machine.memory, lane, address, size * access.count, Purpose::Write)?;
            for (index, &value) in values[..access.count].iter().enumerate() {
                memory::write(&mut bytes[index * size..][..size], value);
            }
        }
        Ok(())
    }

    pub fn atomic(&mut self, machine: &mut Machine, frame: usize, atomic: &Atomic, active: u32) -> Result<(), Fault> {
        let Atomic { access, results, operands, expected, combine } = atomic;
        let (size, compared) = (access.element.bytes() as usize, expected.len());
        for lane in lanes(active) {
            let (operands, expected) = (self.elements(frame, operands, lane), self.elements(frame, expected, lane));
            let address = self.address(frame, access, lane);
            let (bytes, space) =
                self.locate(&mut machine.memory, lane, address, size * access.count, Purpose::Update)?;
            let mut old = [0; MAX_ELEMENTS];
            old.iter_mut().zip(bytes.chunks(size)).for_each(|(old, element)| *old = memory::read(element));
            if old[..compared] == expected[..compared] {
                for (index, element) in bytes.chunks_mut(size).enumerate() {
                    memory::write(element, combine(old[index], operands[index], space));
                }
            }
            results.iter().zip(old).for_each(|(&result, value)| self.set(frame, result, lane, value));
        }
        Ok(())
    }
}
