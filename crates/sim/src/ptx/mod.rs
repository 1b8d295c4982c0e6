//! PTX: text is parsed into `syntax`, decoded once into `code`, and interpreted by `run`.

mod code;
mod decode;
mod layout;
mod lexer;
mod link;
mod matrix;
mod order;
mod parser;
mod run;
mod special;
mod syntax;
mod types;

pub use code::Module;
pub use run::run;

pub fn load(text: &str) -> Result<Module, crate::Error> {
    link::link(&parser::parse(text)?)
}
