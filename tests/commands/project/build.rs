fn main() {
    println!("cargo::rustc-env=WORD=caught");
}
