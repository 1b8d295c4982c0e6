fn main() {
    let thrown = std::thread::spawn(|| table::throw_sum(&[7; 6])).join().unwrap_err();
    println!("{} {}", env!("WORD"), thrown.downcast_ref::<u32>().unwrap());
}
