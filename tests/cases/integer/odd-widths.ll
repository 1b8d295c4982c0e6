; Arithmetic at widths that no register has, where the bits above the value hold anything.
; CALL: mix_7(-1, 3) = 21
; CALL: mix_7(-59, 61) = 8
; CALL: mix_7(30, 5) = -63
; CALL: mix_24(-1, 3) = 2103160
; CALL: mix_24(-8388603, 8388605) = 1637372
; CALL: mix_24(-7646565, 535) = -3422699
; CALL: mix_33(-1, 3) = 1073747589
; CALL: mix_33(-4294967291, 4294967293) = -4294906814
; CALL: mix_33(-2706021980, 39579) = -2371047600
define i7 @mix_7(i7 %a, i7 %b) {
  %by = urem i7 %b, 7
  %less = icmp slt i7 %a, %b
  %add = add i7 %a, %b
  %sub = sub i7 %a, %b
  %mul = mul i7 %a, %b
  %udiv = udiv i7 %a, %b
  %sdiv = sdiv i7 %a, %b
  %srem = srem i7 %a, %b
  %shl = shl i7 %a, %by
  %lshr = lshr i7 %a, %by
  %ashr = ashr i7 %a, %by
  %min = select i1 %less, i7 %a, i7 %b
  %before.sub = mul i7 %add, 3
  %with.sub = add i7 %before.sub, %sub
  %before.mul = mul i7 %with.sub, 3
  %with.mul = add i7 %before.mul, %mul
  %before.udiv = mul i7 %with.mul, 3
  %with.udiv = add i7 %before.udiv, %udiv
  %before.sdiv = mul i7 %with.udiv, 3
  %with.sdiv = add i7 %before.sdiv, %sdiv
  %before.srem = mul i7 %with.sdiv, 3
  %with.srem = add i7 %before.srem, %srem
  %before.shl = mul i7 %with.srem, 3
  %with.shl = add i7 %before.shl, %shl
  %before.lshr = mul i7 %with.shl, 3
  %with.lshr = add i7 %before.lshr, %lshr
  %before.ashr = mul i7 %with.lshr, 3
  %with.ashr = add i7 %before.ashr, %ashr
  %before.min = mul i7 %with.ashr, 3
  %with.min = add i7 %before.min, %min
  ret i7 %with.min
}

define i24 @mix_24(i24 %a, i24 %b) {
  %by = urem i24 %b, 24
  %less = icmp slt i24 %a, %b
  %add = add i24 %a, %b
  %sub = sub i24 %a, %b
  %mul = mul i24 %a, %b
  %udiv = udiv i24 %a, %b
  %sdiv = sdiv i24 %a, %b
  %srem = srem i24 %a, %b
  %shl = shl i24 %a, %by
  %lshr = lshr i24 %a, %by
  %ashr = ashr i24 %a, %by
  %min = select i1 %less, i24 %a, i24 %b
  %before.sub = mul i24 %add, 3
  %with.sub = add i24 %before.sub, %sub
  %before.mul = mul i24 %with.sub, 3
  %with.mul = add i24 %before.mul, %mul
  %before.udiv = mul i24 %with.mul, 3
  %with.udiv = add i24 %before.udiv, %udiv
  %before.sdiv = mul i24 %with.udiv, 3
  %with.sdiv = add i24 %before.sdiv, %sdiv
  %before.srem = mul i24 %with.sdiv, 3
  %with.srem = add i24 %before.srem, %srem
  %before.shl = mul i24 %with.srem, 3
  %with.shl = add i24 %before.shl, %shl
  %before.lshr = mul i24 %with.shl, 3
  %with.lshr = add i24 %before.lshr, %lshr
  %before.ashr = mul i24 %with.lshr, 3
  %with.ashr = add i24 %before.ashr, %ashr
  %before.min = mul i24 %with.ashr, 3
  %with.min = add i24 %before.min, %min
  ret i24 %with.min
}

define i33 @mix_33(i33 %a, i33 %b) {
  %by = urem i33 %b, 33
  %less = icmp slt i33 %a, %b
  %add = add i33 %a, %b
  %sub = sub i33 %a, %b
  %mul = mul i33 %a, %b
  %udiv = udiv i33 %a, %b
  %sdiv = sdiv i33 %a, %b
  %srem = srem i33 %a, %b
  %shl = shl i33 %a, %by
  %lshr = lshr i33 %a, %by
  %ashr = ashr i33 %a, %by
  %min = select i1 %less, i33 %a, i33 %b
  %before.sub = mul i33 %add, 3
  %with.sub = add i33 %before.sub, %sub
  %before.mul = mul i33 %with.sub, 3
  %with.mul = add i33 %before.mul, %mul
  %before.udiv = mul i33 %with.mul, 3
  %with.udiv = add i33 %before.udiv, %udiv
  %before.sdiv = mul i33 %with.udiv, 3
  %with.sdiv = add i33 %before.sdiv, %sdiv
  %before.srem = mul i33 %with.sdiv, 3
  %with.srem = add i33 %before.srem, %srem
  %before.shl = mul i33 %with.srem, 3
  %with.shl = add i33 %before.shl, %shl
  %before.lshr = mul i33 %with.shl, 3
  %with.lshr = add i33 %before.lshr, %lshr
  %before.ashr = mul i33 %with.lshr, 3
  %with.ashr = add i33 %before.ashr, %ashr
  %before.min = mul i33 %with.ashr, 3
  %with.min = add i33 %before.min, %min
  ret i33 %with.min
}
