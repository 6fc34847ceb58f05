#!/usr/bin/env python3
"""Show how the time to differentiate grows: for each shape of function, time one size and ten times that size."""

from compile_growth import BRANCHES, ELEMENTWISE, RECURRENCE, Shapes, function, functions, nest, repeated, report


def stencil(count: int, kind: str = "parallel") -> str:
    """One body with `count` reads, each of whose gradients needs all the others."""
    wide, narrow = f"tensor<32x{32 + count}xf32>", "!t" if kind == "parallel" else "tensor<32xf32>"
    maps = [f"affine_map<(i, j) -> (i, j + {shift})>" for shift in range(1, count + 1)]
    maps += ["affine_map<(i, j) -> (i, j)>", f"affine_map<(i, j) -> ({'i, j' if kind == 'parallel' else 'i'})>"]
    arguments = "".join(f"%a{read}: f32, " for read in range(count))
    steps = "".join(f"%p{i} = arith.mulf %s{i}, %a{i} : f32\n%s{i + 1} = math.sin %p{i} : f32\n" for i in range(count))
    return f"""func.func @main(%x: {wide}, %w: !t, %y: {narrow}) -> {narrow} {{
%z = linalg.generic {{indexing_maps = [{", ".join(maps)}], iterator_types = ["parallel", "{kind}"]}}
ins({"%x, " * count}%w : {f"{wide}, " * count}!t) outs(%y : {narrow}) {{
^each({arguments}%s0: f32, %old: f32):
{steps}%new = arith.addf %old, %s{count} : f32
linalg.yield %new : f32 }} -> {narrow}
return %z : {narrow} }}"""


def choices(depth: int) -> str:
    body = f"%y{depth} = math.sin %x{depth} : !t\n"
    for level in reversed(range(depth)):
        body = f"""%k{level} = arith.constant {level} : index
%p{level} = arith.cmpi ult, %k{level}, %n : index
%y{level} = scf.if %p{level} -> !t {{
%x{level + 1} = arith.mulf %x{level}, %x0 : !t
{body}%z{level} = math.sin %y{level + 1} : !t
scf.yield %z{level} : !t }} else {{ scf.yield %x{level} : !t }}\n"""
    return function(body, "%y0")


def exits(count: int) -> str:
    step = """%k{new} = arith.constant {new} : index
%p{new} = arith.cmpi ult, %k{new}, %n : index
%x{new} = arith.mulf %x{old}, %x0 : !t
cf.cond_br %p{new}, ^more{new}, ^end(%x{new} : !t)
^more{new}:\n"""
    body = "".join(step.format(old=old, new=old + 1) for old in range(count))
    return function(f"{body}cf.br ^end(%x0 : !t)\n^end(%y: !t):\n", "%y")


def slices(depth: int) -> str:
    """Nested loops that each work on a slice of dynamic size."""
    body = f"%y{depth} = math.sin %x{depth} : !t\n"
    for level in reversed(range(depth)):
        part = f"[0, 0] [1, %i{level}] [1, 1]"
        body = f"""%y{level} = scf.for %i{level} = %c0 to %n step %c1 iter_args(%x{level + 1} = %x{level}) -> !t {{
{body}%r{level} = tensor.extract_slice %y{level + 1}{part} : !t to tensor<?xf32>
%s{level} = math.sin %r{level} : tensor<?xf32>
%z{level} = tensor.insert_slice %s{level} into %y{level + 1}{part} : tensor<?xf32> into !t
scf.yield %z{level} : !t }}\n"""
    return function(body, "%y0")


SHAPES: Shapes = {
    "elementwise": (repeated(ELEMENTWISE), 500),
    "recurrence": (repeated(RECURRENCE), 200),
    "functions": (functions, 200),
    "reads": (stencil, 200),
    "summed_reads": (lambda count: stencil(count, "reduction"), 200),
    "branches": (repeated(BRANCHES), 200),
    "nested_branches": (choices, 19),
    "exits": (exits, 200),
    "nest": (nest, 1),
    "nest_of_slices": (slices, 1),
}

if __name__ == "__main__":
    report(__doc__, SHAPES, ["--differentiate"])
