//! Bad input: the message, and its place, which `‸` marks.

use crate::read_all;

fn check(marked: &str, message: &str) {
    let error = read_all(marked.replace('‸', "").as_bytes()).expect_err(marked);
    assert!(error.message().contains(message), "{marked}\ngave: {}", error.message());
    assert_eq!(Some(error.position().0 as usize), marked.find('‸'), "{marked}");
}

fn check_bodies(cases: &[(&str, &str)]) {
    for (body, message) in cases {
        check(&format!("define void @f(i32 %i, ptr %p, i1 %c) personality ptr @f {{\n{body}\nret void\n}}"), message);
    }
}

#[test]
fn module_syntax() {
    for (text, message) in [
        ("‸int main() {}", "expected a definition or a declaration, found `int`"),
        ("define void @f() { ret void } ‸}", "expected a definition or a declaration"),
        ("define void @f() ‸{ ret void", "this `{` is never closed"),
        ("define void @f()‸\n@g = global i8 0", "expected `{`"),
        ("@g = global [1 x i8] c‸\"a", "this string is never closed"),
        ("@g = global i8 0 ‸@g = global i8 1", "@g is defined twice"),
        ("!0 = !{} !0 = ‸!{}", "!0 is defined twice"),
        ("@g = global ptr ‸@h", "@h is not defined"),
        ("@g = external global ‸%t", "%t is not defined"),
        ("@g = global i8 0, ‸comdat", "$g is not defined"),
        ("!llvm.module.flags = !{‸!3}", "!3 is not defined"),
        ("‸%a = type { %b } %b = type [1 x %a]", "the type %a contains itself"),
        ("@g = external global ‸i8388609", "an integer type from i1 to i8388608"),
        ("@g = external global ‸<0 x i8>", "past the limits"),
        ("@g = external global [2 x ‸void]", "a value cannot have type void"),
        ("@g = global i8 0, align ‸3", "a power of two"),
        ("@g = global [2 x i8] ‸[i8 1]", "too few members"),
        ("@g = global [1 x i8] [i8 1, ‸i8 2]", "too many members"),
        ("@g = global { i8 } { ‸i16 1 }", "this member has type i16, but i8 is expected"),
        ("@g = global [2 x i8] ‸c\"abc\"", "this string has type [3 x i8]"),
        ("@g = global float ‸0x3FB999999999999A", "is not exactly a float"),
        ("@g = global float ‸1", "expected a constant of type float"),
        ("@g = global half ‸+nan(0x200)", "expected a constant of type half"),
        ("@g = global i32 ‸null", "expected a constant of type i32"),
        ("declare ‸futurecc void @f()", "the calling convention futurecc is not supported"),
        ("‸target datalayout = \"E\"", "big-endian"),
    ] {
        check(text, message);
    }
}

#[test]
fn globals() {
    for (text, message) in [
        ("‸@a = alias i8, ptr @b @b = alias i8, getelementptr (i8, ptr @a, i64 1)", "in @a: aliases form a cycle"),
        ("@x = external global i8 ‸@a = alias i8, ptr @x", "must lead to a definition"),
        ("‸@a = alias i8, ptr null", "needs a global or an expression"),
        ("%t = type opaque ‸@g = global %t undef", "which has no size"),
        ("‸@g = common global i8 1", "a common variable must be zero"),
        ("@x = addrspace(1) global i8 0 ‸@g = global ptr @x", "has type ptr addrspace(1), but ptr is expected"),
        ("@g = global i64 ‸trunc (i8 1 to i64)", "this cast cannot turn i8 into i64"),
        ("declare void @f() ‸@g = global ptr blockaddress(@f, %a)", "blockaddress needs a defined function"),
        ("define void @f() { ret void } @g = global ptr blockaddress(@f, ‸%a)", "%a is not defined"),
        ("declare internal void ‸@f()", "a declaration must be external"),
        ("declare void ‸@f(i32 byval(i8))", "must be a pointer"),
        ("define void @f(‸<vscale x 1 x i8> %v) { ret void }", "scalable vectors are not supported"),
    ] {
        check(text, message);
    }
}

#[test]
fn body_syntax() {
    check_bodies(&[
        ("call void %p()\n‸stor i32 0, ptr %p", "expected an instruction, found `stor`"),
        ("%x = add i32 %i ‸1", "expected `,`, found `1`"),
        ("%x = and ‸nsw i32 %i, 1", "expected a type, found `nsw`"),
        ("%x = add i32 ‸%y, 1", "%y is not defined"),
        ("%x = add i64 ‸%i, 1", "%i has type i32, but i64 is expected"),
        ("br label ‸%x\n%x = freeze i1 %c", "%x has type i1, but label is expected"),
        ("‸%i = freeze i1 %c", "%i is defined twice"),
        ("%5 = freeze i1 %c ‸%2 = freeze i1 %c", "the next free number is %6"),
        ("‸%x = store i32 0, ptr %p", "cannot have a name"),
        ("freeze i1 %c ‸next:", "a block must end with a terminator"),
        ("%x = extractvalue { i8 } undef, ‸1", "{ i8 } has no member 1"),
    ]);
}

#[test]
fn operand_types() {
    check_bodies(&[
        ("‸add float 1.0, 2.0", "takes integers, not float"),
        ("‸fmul i32 %i, %i", "takes floats, not i32"),
        ("‸fcmp oeq ptr %p, %p", "fcmp takes floats"),
        ("‸zext i32 %i to i32", "cannot turn i32 into i32"),
        ("‸bitcast ptr %p to i64", "cannot turn ptr into i64"),
        ("‸select i32 %i, i8 1, i8 2", "the condition has type i32"),
        ("‸select i1 %c, i8 1, i16 2", "the first choice has type i8"),
        ("‸load i8, i32 %i", "the address must be a pointer"),
        ("‸alloca token", "which has no size"),
        ("‸getelementptr { i8 }, ptr %p, i32 0, i32 %i", "must be a constant i32"),
        ("‸getelementptr { i8 }, ptr %p, i32 0, i32 1", "has no member 1"),
        ("‸getelementptr i8, ptr %p, i32 0, i32 0", "cannot index into i8"),
        ("‸insertvalue { i8 } undef, i32 %i, 0", "the member has type i32"),
        ("‸extractelement i32 %i, i32 0", "takes a vector"),
        ("‸shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4>", "lanes below 4"),
        ("‸call void (i32) %p()", "has 0 arguments, but its type has 1"),
        ("‸call void (i32) %p(ptr %p)", "an argument has type ptr"),
        ("‸call void %p(metadata !{})", "only an intrinsic can take metadata"),
        ("‸load atomic i24, ptr %p acquire, align 4", "an atomic value must be"),
        ("‸load atomic i32, ptr %p release, align 4", "a load cannot release"),
        ("‸store atomic i32 0, ptr %p acquire, align 4", "a store cannot acquire"),
        ("‸cmpxchg ptr %p, i32 0, i32 1 seq_cst release", "a failed cmpxchg cannot release"),
        ("‸atomicrmw fadd ptr %p, i32 1 seq_cst", "cannot take i32"),
        ("‸fence monotonic", "a fence must acquire or release"),
        ("‸ret i32 0", "the returned value has type i32, but void is expected"),
    ]);
}

#[test]
fn control_flow() {
    const PAD: &str = "pad: landingpad i8 cleanup";
    check_bodies(&[
        ("‸br i32 %i, label %a, label %a a:", "the condition has type i32"),
        ("‸br label %0", "the entry block cannot be a branch's target"),
        ("‸switch i8 0, label %a [i8 255, label %a i8 -1, label %a] a:", "two cases with the same value"),
        ("‸switch i128 0, label %a [i128 1, label %a i128 1, label %a] a:", "two cases with the same value"),
        ("‸switch i32 0, label %a [i32 %i, label %a] a:", "must be a constant integer"),
        ("br label %a a: freeze i1 %c ‸phi i8 [0, %0]", "a phi must come before"),
        ("br i1 %c, label %a, label %a a: ‸phi i8 [0, %0]", "has 1 inputs, but 2 edges"),
        ("br label %a a: ‸phi i8 [0, %a]", "not the predecessors"),
        ("br i1 %c, label %a, label %a a: ‸phi i8 [0, %0], [1, %0]", "different values for one predecessor"),
        ("%x = ‸add i32 %x, 1", "does not dominate"),
        ("br i1 %c, label %a, label %b a: %x = freeze i1 %c br label %b b: ‸freeze i1 %x", "does not dominate"),
        ("br label %b a: %x = freeze i1 %c br label %b b: ‸phi i1 [%x, %0], [%x, %a]", "does not dominate"),
        ("‸invoke void %p() to label %a unwind label %b a: unreachable b:", "must unwind to a block that starts with"),
        (&format!("‸br label %pad {PAD}"), "only the unwind edge"),
        ("br label %a a: freeze i1 %c ‸landingpad i8 cleanup", "must be the first instruction"),
        (&format!("%x = invoke i8 %p() to label %a unwind label %pad a: ret void {PAD} ‸freeze i8 %x"), "not dominate"),
        (
            &format!("%x = invoke i8 %p() to label %a unwind label %pad {PAD} br label %a a: ‸freeze i8 %x"),
            "not dominate",
        ),
    ]);
}

#[test]
fn utf16_is_named() {
    let text = "\u{feff}; empty";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for input in [&little, &big, &little[2..], &big[2..]] {
        assert!(read_all(input).unwrap_err().message().contains("UTF-16"));
    }
}

#[test]
fn nesting_is_bounded() {
    let nest =
        |open: &str, middle: &str, close: &str| format!("{}{middle}{}", open.repeat(20_000), close.repeat(20_000));
    for text in [
        format!("@g = external global {}", nest("[1 x ", "i8", "]")),
        format!("%t = type {}", nest("void (", "i8", ")")),
        format!("@g = global i8 {}", nest("add (i8 1, i8 ", "1", ")")),
        (0..20_000).map(|n| format!("@a{n} = alias i8, ptr @a{}\n", n + 1)).collect::<String>()
            + "@a20000 = global i8 0",
    ] {
        assert!(read_all(text.as_bytes()).unwrap_err().message().contains("deep"));
    }
}
