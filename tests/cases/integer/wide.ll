; Arithmetic on integers that take several registers.
; CALL: mix_65(-1, 3) = 4611686018427393669
; CALL: mix_65(-18446744073709551611, 18446744073709551613) = 13510798883277596
; CALL: mix_65(-6904241814130421090, 281444313) = 14005859500946607194
; CALL: mix_128(-1, 3) = 42535295865117307932921825928971032440
; CALL: mix_128(-170141183460469231731687303715884105723, 170141183460469231731687303715884105725) = -42535295865117307932921825928970966220
; CALL: mix_128(-55306405846637160096169395455480262083, 4784237070293900377) = -42056677191397401599299917948747532738
; CALL: mix_200(-1, 3) = 200867255532373784442745261542645325315275374222849104418680
; CALL: mix_200(-803469022129495137770981046170581301261101496891396417650683, 803469022129495137770981046170581301261101496891396417650685) = 124615129827395403819929946632022812
; CALL: mix_200(-737746112891492293353884999874743221097151404384354444494612, 513109564589468148234566391413) = 527377841360873621721209752030523797680076290494788325617757
define i65 @mix_65(i65 %a, i65 %b) {
  %by = urem i65 %b, 65
  %less = icmp slt i65 %a, %b
  %add = add i65 %a, %b
  %sub = sub i65 %a, %b
  %mul = mul i65 %a, %b
  %udiv = udiv i65 %a, %b
  %sdiv = sdiv i65 %a, %b
  %srem = srem i65 %a, %b
  %shl = shl i65 %a, %by
  %lshr = lshr i65 %a, %by
  %ashr = ashr i65 %a, %by
  %min = select i1 %less, i65 %a, i65 %b
  %before.sub = mul i65 %add, 3
  %with.sub = add i65 %before.sub, %sub
  %before.mul = mul i65 %with.sub, 3
  %with.mul = add i65 %before.mul, %mul
  %before.udiv = mul i65 %with.mul, 3
  %with.udiv = add i65 %before.udiv, %udiv
  %before.sdiv = mul i65 %with.udiv, 3
  %with.sdiv = add i65 %before.sdiv, %sdiv
  %before.srem = mul i65 %with.sdiv, 3
  %with.srem = add i65 %before.srem, %srem
  %before.shl = mul i65 %with.srem, 3
  %with.shl = add i65 %before.shl, %shl
  %before.lshr = mul i65 %with.shl, 3
  %with.lshr = add i65 %before.lshr, %lshr
  %before.ashr = mul i65 %with.lshr, 3
  %with.ashr = add i65 %before.ashr, %ashr
  %before.min = mul i65 %with.ashr, 3
  %with.min = add i65 %before.min, %min
  ret i65 %with.min
}

define i128 @mix_128(i128 %a, i128 %b) {
  %by = urem i128 %b, 128
  %less = icmp slt i128 %a, %b
  %add = add i128 %a, %b
  %sub = sub i128 %a, %b
  %mul = mul i128 %a, %b
  %udiv = udiv i128 %a, %b
  %sdiv = sdiv i128 %a, %b
  %srem = srem i128 %a, %b
  %shl = shl i128 %a, %by
  %lshr = lshr i128 %a, %by
  %ashr = ashr i128 %a, %by
  %min = select i1 %less, i128 %a, i128 %b
  %before.sub = mul i128 %add, 3
  %with.sub = add i128 %before.sub, %sub
  %before.mul = mul i128 %with.sub, 3
  %with.mul = add i128 %before.mul, %mul
  %before.udiv = mul i128 %with.mul, 3
  %with.udiv = add i128 %before.udiv, %udiv
  %before.sdiv = mul i128 %with.udiv, 3
  %with.sdiv = add i128 %before.sdiv, %sdiv
  %before.srem = mul i128 %with.sdiv, 3
  %with.srem = add i128 %before.srem, %srem
  %before.shl = mul i128 %with.srem, 3
  %with.shl = add i128 %before.shl, %shl
  %before.lshr = mul i128 %with.shl, 3
  %with.lshr = add i128 %before.lshr, %lshr
  %before.ashr = mul i128 %with.lshr, 3
  %with.ashr = add i128 %before.ashr, %ashr
  %before.min = mul i128 %with.ashr, 3
  %with.min = add i128 %before.min, %min
  ret i128 %with.min
}

define i200 @mix_200(i200 %a, i200 %b) {
  %by = urem i200 %b, 200
  %less = icmp slt i200 %a, %b
  %add = add i200 %a, %b
  %sub = sub i200 %a, %b
  %mul = mul i200 %a, %b
  %udiv = udiv i200 %a, %b
  %sdiv = sdiv i200 %a, %b
  %srem = srem i200 %a, %b
  %shl = shl i200 %a, %by
  %lshr = lshr i200 %a, %by
  %ashr = ashr i200 %a, %by
  %min = select i1 %less, i200 %a, i200 %b
  %before.sub = mul i200 %add, 3
  %with.sub = add i200 %before.sub, %sub
  %before.mul = mul i200 %with.sub, 3
  %with.mul = add i200 %before.mul, %mul
  %before.udiv = mul i200 %with.mul, 3
  %with.udiv = add i200 %before.udiv, %udiv
  %before.sdiv = mul i200 %with.udiv, 3
  %with.sdiv = add i200 %before.sdiv, %sdiv
  %before.srem = mul i200 %with.sdiv, 3
  %with.srem = add i200 %before.srem, %srem
  %before.shl = mul i200 %with.srem, 3
  %with.shl = add i200 %before.shl, %shl
  %before.lshr = mul i200 %with.shl, 3
  %with.lshr = add i200 %before.lshr, %lshr
  %before.ashr = mul i200 %with.lshr, 3
  %with.ashr = add i200 %before.ashr, %ashr
  %before.min = mul i200 %with.ashr, 3
  %with.min = add i200 %before.min, %min
  ret i200 %with.min
}
