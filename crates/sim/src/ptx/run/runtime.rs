//! The functions that NVIDIA's driver supplies to a module.

use super::access::Purpose;
use super::printf::{self, Arguments};
use super::warp::Warp;
use super::{Fault, Machine};
use crate::memory;
use crate::ptx::code::Call;
use crate::ptx::layout::Memory;
use crate::ptx::syntax::Space;

const HEAP_BLOCK: &str = "a block from malloc";
/// The size of the driver's heap unless a program asks for another.
pub const HEAP_BYTES: u64 = 8 << 20;

/// Reads through generic addresses, as one thread.
struct Reader<'r, 'a> {
    warp: &'r mut Warp<'a>,
    memory: &'r mut Memory,
    lane: usize,
    next_argument: u64,
}

impl Reader<'_, '_> {
    fn read(&mut self, address: u64, size: usize) -> Result<u64, String> {
        let found = self.warp.locate(self.memory, self.lane, (Space::Generic, address), size, Purpose::Read);
        found.map(|(bytes, _)| memory::read(bytes)).map_err(|fault| fault.cause)
    }
}

impl Arguments for Reader<'_, '_> {
    fn pointer_size(&self) -> usize {
        self.warp.module.layout.address_bits as usize / 8
    }

    fn next(&mut self, size: usize) -> Result<u64, String> {
        let address = self.next_argument.checked_next_multiple_of(size as u64).unwrap_or(0);
        self.next_argument = address.wrapping_add(size as u64);
        self.read(address, size)
    }

    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, String> {
        let bytes = (0..limit as u64).map(|index| self.read(address.wrapping_add(index), 1).map(|byte| byte as u8));
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }
}

impl Warp<'_> {
    pub fn call_runtime(
        &mut self,
        machine: &mut Machine,
        name: &str,
        call: &Call,
        frame: usize,
        lane: usize,
    ) -> Result<(), Fault> {
        let arguments: Vec<_> = call.arguments.iter().map(|&slot| self.read_slot(frame, slot, lane)).collect();
        let value = self.runtime_function(machine, name, &arguments, lane).map_err(|cause| Fault { lane, cause })?;
        call.results.iter().for_each(|&slot| self.write_slot(frame, slot, lane, value));
        Ok(())
    }

    fn runtime_function(
        &mut self,
        machine: &mut Machine,
        name: &str,
        arguments: &[u64],
        lane: usize,
    ) -> Result<u64, String> {
        let mut reader = Reader { warp: self, memory: &mut machine.memory, lane, next_argument: 0 };
        match (name, arguments) {
            ("vprintf", [0, _]) => Ok(u64::MAX),
            ("vprintf", &[format, list]) => {
                reader.next_argument = list;
                let (text, count) = printf::format(&reader.string(format, usize::MAX)?, &mut reader)?;
                machine.output.write_all(&text).map_err(|error| format!("cannot print: {error}"))?;
                Ok(count)
            }
            ("__assertfail", &[message, file, line, _, _]) => {
                let mut text =
                    |address| reader.string(address, usize::MAX).map(|it| String::from_utf8_lossy(&it).into_owned());
                Err(format!("the assertion `{}` failed at {}:{line}", text(message)?, text(file)?))
            }
            ("malloc", &[size]) if size > machine.heap_left => Ok(0),
            ("malloc", &[size]) => {
                let Ok(block) = machine.memory.global.allocate(HEAP_BLOCK.into(), size, 16) else { return Ok(0) };
                machine.noise.fill(&mut block.bytes);
                machine.heap_left -= size;
                Ok(block.start)
            }
            ("free", [0]) => Ok(0),
            ("free", &[address]) => {
                let objects = &mut machine.memory.global.objects;
                let index = objects.binary_search_by_key(&address, |object| object.start).ok();
                let index = index.filter(|&index| objects[index].name == HEAP_BLOCK);
                let block = objects.remove(index.ok_or_else(|| format!("{address:#x} is not {HEAP_BLOCK}"))?);
                machine.heap_left += block.bytes.len() as u64;
                Ok(0)
            }
            _ => Err(format!("`{name}` is declared, but not defined in this module")),
        }
    }
}
