//! Runs the instructions in which a whole warp works on a matrix.

use super::access::Purpose;
use super::warp::Warp;
use super::{Fault, Machine};
use crate::float::F64;
use crate::memory;
use crate::ptx::code::{Access, Destination, Source, WARP_SIZE};
use crate::ptx::matrix::{Element, Fragment, Matrix, Placement, Product, Registers};
use crate::ptx::syntax::Space;
use crate::ptx::types::ones;

/// The bytes in a row of a square. Each row of a tile must start at a multiple of this too.
const ROW_BYTES: usize = 16;

/// Eight by eight halfwords, placed as the sums of a product are.
fn square() -> Fragment {
    Fragment::new(8, 8, Element::Unsigned(16), Placement::Sums)
}

impl Warp<'_> {
    /// The bits of the elements, row by row.
    fn gather(&self, frame: usize, fragment: &Fragment, sources: &[Source]) -> Vec<u64> {
        let (mut elements, bits) = (vec![0; fragment.rows * fragment.columns], fragment.element.bits());
        for (register, &source) in sources.iter().enumerate() {
            for (lane, value) in self.row(frame, source).iter().enumerate() {
                for part in 0..fragment.element.per_register() {
                    let (row, column) = fragment.position(lane, register, part);
                    elements[row * fragment.columns + column] = value >> (part as u32 * bits) & ones(bits);
                }
            }
        }
        elements
    }

    fn scatter(
        &mut self,
        frame: usize,
        fragment: &Fragment,
        results: &[Destination],
        element: impl Fn(usize, usize) -> u64,
    ) {
        for (register, &result) in results.iter().enumerate() {
            for lane in 0..WARP_SIZE {
                let parts = (0..fragment.element.per_register()).map(|part| {
                    let (row, column) = fragment.position(lane, register, part);
                    element(row, column) << (part as u32 * fragment.element.bits())
                });
                self.set(frame, result, lane, parts.sum());
            }
        }
    }

    pub fn matrix(&mut self, machine: &mut Machine, frame: usize, matrix: &Matrix, active: u32) -> Result<(), Fault> {
        if active != u32::MAX {
            let cause = format!("a matrix instruction needs all 32 lanes, but {:#010x} are elsewhere", !active);
            return Err(Fault { lane: active.trailing_zeros() as usize, cause });
        }
        match matrix {
            Matrix::Product(product) => self.multiply(frame, product),
            Matrix::Transpose { result, source } => {
                let elements = self.gather(frame, &square(), &[*source]);
                self.scatter(frame, &square(), &[*result], |row, column| elements[8 * column + row]);
            }
            Matrix::Squares { access, transposes, registers } => {
                return self.squares(machine, frame, access, *transposes, registers);
            }
            Matrix::Tile { access, fragment, by_columns, stride, registers } => {
                let place = |lane| (self.address(frame, access, lane), self.row(frame, *stride)[lane]);
                if let Some(lane) = (0..WARP_SIZE).find(|&lane| place(lane) != place(0)) {
                    return Err(Fault { lane, cause: "the address or the stride differs from that of lane 0".into() });
                }
                let place = place(0);
                return self.tile(machine, frame, fragment, *by_columns, place, registers);
            }
        }
        Ok(())
    }

    fn multiply(&mut self, frame: usize, product: &Product) {
        let [a, b, c] = product.inputs.each_ref().map(|(fragment, sources)| {
            self.gather(frame, fragment, sources).into_iter().map(|raw| fragment.element.value(raw)).collect::<Vec<_>>()
        });
        let ((sums, results), depth) = (&product.result, product.inputs[0].0.columns);
        self.scatter(frame, sums, results, |row, column| {
            let pairs = (0..depth).map(|k| (a[row * depth + k], b[k * sums.columns + column]));
            let sum = pairs.fold(c[row * sums.columns + column], |sum, (a, b)| match sums.element.bits() {
                64 => F64.multiply_add(a, b, sum, product.rounding),
                _ if product.counts_differences => sum + f64::from(u8::from(a != b)),
                _ => sum + a * b,
            });
            sums.element.encode(sum, product.saturates)
        });
    }

    fn squares(
        &mut self,
        machine: &mut Machine,
        frame: usize,
        access: &Access,
        transposes: bool,
        registers: &Registers,
    ) -> Result<(), Fault> {
        // A result may be the register that holds the addresses.
        let addresses: [_; WARP_SIZE] = std::array::from_fn(|lane| self.address(frame, access, lane));
        let index = |row: usize, column: usize| if transposes { 8 * column + row } else { 8 * row + column };
        match registers {
            Registers::Loaded(results) => {
                for (&result, first) in results.iter().zip((0..).step_by(8)) {
                    let mut elements = Vec::with_capacity(64);
                    for (lane, &address) in addresses.iter().enumerate().skip(first).take(8) {
                        elements
                            .extend(self.locate_shared(machine, lane, address, ROW_BYTES)?.chunks(2).map(memory::read));
                    }
                    self.scatter(frame, &square(), &[result], |row, column| elements[index(row, column)]);
                }
            }
            Registers::Stored(sources) => {
                for (&source, first) in sources.iter().zip((0..).step_by(8)) {
                    let elements = self.gather(frame, &square(), &[source]);
                    for row in 0..8 {
                        let halfwords =
                            self.locate_shared(machine, first + row, addresses[first + row], ROW_BYTES)?.chunks_mut(2);
                        halfwords
                            .enumerate()
                            .for_each(|(column, bytes)| memory::write(bytes, elements[index(row, column)]));
                    }
                }
            }
        }
        Ok(())
    }

    fn tile(
        &mut self,
        machine: &mut Machine,
        frame: usize,
        fragment: &Fragment,
        by_columns: bool,
        ((space, start), stride): ((Space, u64), u64),
        registers: &Registers,
    ) -> Result<(), Fault> {
        let bits = u64::from(fragment.element.bits());
        if !start.is_multiple_of(ROW_BYTES as u64) || !(stride * bits).is_multiple_of(8 * ROW_BYTES as u64) {
            let cause = format!("misaligned: a matrix at {start:#x} with a stride of {stride} elements");
            return Err(Fault { lane: 0, cause });
        }
        let (mut elements, purpose) = match registers {
            Registers::Loaded(_) => (vec![0; fragment.rows * fragment.columns], Purpose::Read),
            Registers::Stored(sources) => (self.gather(frame, fragment, sources), Purpose::Write),
        };
        for (index, element) in elements.iter_mut().enumerate() {
            let (row, column) = ((index / fragment.columns) as u64, (index % fragment.columns) as u64);
            let bit = bits * if by_columns { column * stride + row } else { row * stride + column };
            let address = (space, start.wrapping_add(bit / 8));
            let (bytes, _) = self.locate(&mut machine.memory, 0, address, bits.div_ceil(8) as usize, purpose)?;
            match purpose {
                Purpose::Read => *element = memory::read(bytes) >> (bit % 8) & ones(bits as u32),
                _ => memory::write(bytes, *element),
            }
        }
        if let Registers::Loaded(results) = registers {
            self.scatter(frame, fragment, results, |row, column| elements[row * fragment.columns + column]);
        }
        Ok(())
    }
}
