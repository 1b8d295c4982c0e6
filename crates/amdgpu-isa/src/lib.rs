//! The AMDGPU instruction table, from which encoding, decoding, printing and parsing follow.
//!
//! Internal to tercet, and dependent only on `tercet-mir`. The rows are in `table/`, and are expanded into constants
//! when the crate is built. The table says what can be encoded. Limits that the bits do not impose, such as the
//! constant bus and the alignment of tuples, are for its users to keep.
//!
//! ```
//! use tercet_amdgpu_isa::{Encoding, Instruction, Isa, Op, Operand::*, Processor};
//!
//! let isa = Isa { processor: Processor::named("fiji").unwrap(), wave_size: 64 };
//! let add = Instruction::new(Op::V_ADD_F32, Encoding::E32, &[Vector(1), Scalar(2), Vector(3)]);
//! assert_eq!(isa.display(&add).to_string(), "v_add_f32_e32 v1, s2, v3");
//! let code = isa.encode(&add).unwrap();
//! assert_eq!(code.bytes(), [2, 6, 2, 2]);
//! assert_eq!(isa.decode(code.bytes()).unwrap().first, add);
//! assert_eq!(isa.parse("v_add_f32 v1, s2, v3"), Ok(add));
//! ```

mod decode;
mod encode;
mod hint;
mod image;
mod instruction;
mod layout;
mod matrix;
mod opcode;
mod operand;
mod parse;
mod print;
mod processor;
mod row;
mod scaled;
mod wait;

pub use decode::Decoded;
pub use encode::Code;
pub use image::Dimension;
pub use instruction::{Encoding, Instruction, Modifier, Slot};
pub use matrix::MatrixUnit;
pub use opcode::{Addressing, INFO, Place, Variant, op};
pub use operand::{Operand, reg};
pub use print::Assembly;
pub use processor::{Features, Generation, Isa, PROCESSORS, Processor};
pub use row::{Format, Op, ROWS, Row, Traits, Type};
pub use wait::WaitCounts;
