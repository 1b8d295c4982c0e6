//! Branches that reach further than their instructions can. The functions are too long to keep as files.

use libtest_mimic::Trial;

use crate::file::TestFile;
use crate::target::AARCH64;
use crate::trial;

/// Each computes `%c` from `%x`, with a value for which it is true and one for which it is false.
const BIT_SET: (&str, u64, u64) = ("%bit = and i64 %x, 1099511627776\n  %c = icmp ne i64 %bit, 0", 1 << 40, 5);
const NEGATIVE: (&str, u64, u64) = ("%c = icmp slt i64 %x, 0", 1 << 63, 5);
const ZERO: (&str, u64, u64) = ("%c = icmp eq i64 %x, 0", 0, 5);
const ABOVE: (&str, u64, u64) = ("%c = icmp ugt i64 %x, 100", 101, 100);

pub fn trials() -> Vec<Trial> {
    let tests = [
        ("bit-set-past-32-KiB", BIT_SET, 33 << 10),
        ("negative-past-32-KiB", NEGATIVE, 33 << 10),
        ("zero-past-1-MiB", ZERO, 1030 << 10),
        ("above-past-1-MiB", ABOVE, 1030 << 10),
    ];
    let mut trials =
        Vec::from(tests.map(|(name, condition, bytes)| generated(name, move || far_loop(condition, bytes))));
    trials.push(generated("around-32-KiB", chain_across_the_limit));
    trials
}

fn generated(name: &str, source: impl FnOnce() -> String + Send + 'static) -> Trial {
    trial(format!("aarch64::far-branches/{name}"), |scratch| {
        scratch.write("far.ll", source())?;
        TestFile::read(&scratch.path("far.ll"))?.check(scratch, &AARCH64)
    })
}

/// At least so many bytes of code. Loops that never repeat keep its blocks apart, for llc is slow on a long one.
fn filler(label: &str, bytes: usize) -> String {
    let stores = "  store volatile i64 %x, ptr %sink\n".repeat(128);
    let block = |number| {
        let name = format!("{label}{number}");
        format!(
            "{name}:\n{stores}  %{name}.seen = load volatile i64, ptr %sink
  %{name}.odd = icmp ne i64 %{name}.seen, %x
  br i1 %{name}.odd, label %{name}, label %{label}{}\n",
            number + 1
        )
    };
    format!("  br label %{label}0\n{}{label}{}:\n", (0..bytes / 512).map(block).collect::<String>(), bytes / 512)
}

/// Skips a long body or runs it twice, so that wherever the blocks are placed a conditional branch is far.
fn far_loop((condition, when_true, when_false): (&str, u64, u64), bytes: usize) -> String {
    let (again, filler) = (condition.replace("%c", "%again").replace("%bit", "%bit2"), filler("body", bytes));
    format!(
        "; CALL: far({when_false}, {when_false}) = 0
; CALL: far({when_true}, {when_false}) = 1
; CALL: far({when_true}, {when_true}) = 2
@sink = global i64 0
define i64 @far(i64 %x, i64 %second) {{
entry:
  %slot = alloca ptr
  store volatile ptr @sink, ptr %slot
  %sink = load volatile ptr, ptr %slot
  {condition}
  br i1 %c, label %body, label %done
body:
  %y = phi i64 [%second, %entry], [{when_false}, %latch]
  %count = phi i64 [0, %entry], [%counted, %latch]
{filler}  br label %latch
latch:
  %counted = add i64 %count, 1
  {}
  br i1 %again, label %body, label %done
done:
  %result = phi i64 [0, %entry], [%counted, %latch]
  store volatile i64 %result, ptr %sink
  ret i64 %result
}}
",
        again.replace("%x", "%y")
    )
}

/// Bit tests whose distances straddle the limit, so that lengthening some pushes others out of range.
fn chain_across_the_limit() -> String {
    const TESTS: u64 = 60;
    let mut text: String =
        (0..TESTS).map(|bit| format!("; CALL: chain({}) = {}\n", 1u64 << bit, TESTS - bit)).collect();
    text += &format!("; CALL: chain(0) = {TESTS}\ndefine i64 @chain(i64 %x) {{\n  %sink = alloca i64\n");
    text += "  %count = alloca i64\n  store volatile i64 0, ptr %count\n";
    for bit in 0..TESTS {
        text += &format!("  %b{bit} = and i64 %x, {}\n  %c{bit} = icmp ne i64 %b{bit}, 0\n", 1u64 << bit);
        text += &format!("  br i1 %c{bit}, label %land{bit}, label %next{bit}\nnext{bit}:\n");
    }
    text += &filler("gap", 30 << 10);
    for bit in 0..TESTS {
        text += &format!("  br label %land{bit}\nland{bit}:\n  %old{bit} = load volatile i64, ptr %count\n");
        text += &format!("  %new{bit} = add i64 %old{bit}, 1\n  store volatile i64 %new{bit}, ptr %count\n");
        text += &"  store volatile i64 %x, ptr %sink\n".repeat(4);
    }
    text + "  %result = load volatile i64, ptr %count\n  ret i64 %result\n}\n"
}
