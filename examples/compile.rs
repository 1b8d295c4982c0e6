//! Compiles a module to assembly text, and says where an error lies.

use tercet::{Compiler, Options};

fn main() -> Result<(), tercet::Error> {
    let mut options = Options::default();
    options.triple = Some("aarch64-linux-gnu".into());
    let compiler = Compiler::new(options);

    let output = compiler.compile(b"define i32 @seven() { ret i32 7 }")?;
    print!("{}", String::from_utf8_lossy(&output.bytes));

    if let Err(error) = compiler.compile(b"define i32 @eight() { ret i32 %eight }") {
        println!("{}:{}: {error}", error.line().unwrap_or(0), error.column().unwrap_or(0));
    }
    Ok(())
}
