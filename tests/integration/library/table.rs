//! Every op: how a user writes it for stock MLIR, and the same call in Rust.

use opsmith::dialects::linalg;
use opsmith::prelude::*;

/// Which element types an op is tried at.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// Floats, all of one type.
    Float,
    /// Integers, all of one type.
    Integer,
    /// Floats or integers, all of one type.
    Same,
    /// The inputs are converted to the type of the output.
    Converting,
    /// The same, for integers only.
    ConvertingIntegers,
}

pub struct Case {
    pub name: &'static str,
    pub family: Family,
    /// A word for each operand, with a letter for each [`size`]. `-` has no dimensions, `?` starts
    /// a condition, `$` is a scalar of the input type, and `$i32` one of that type.
    pub operands: &'static str,
    /// What follows the name. `@` stands for the operands, and `!` for the result type.
    pub syntax: String,
    /// Emits it on these operands, as the named op or as a generic.
    pub emit: for<'f> fn(&Builder<'f>, &[Value<'f>], bool) -> Result<Value<'f>>,
    /// Whether an op matches, with its own inputs and the right attributes.
    pub matches: for<'f> fn(Op<'f>) -> bool,
}

/// Capitals are the sizes of a window's input, which has some elements to spare.
pub fn size(letter: char) -> usize {
    match letter {
        'n' | 'd' | 'z' => 2,
        'c' | 'h' | 'x' => 3,
        'w' | 'm' | 'y' => 4,
        'f' | 'k' => 5,
        'g' => 6,
        'D' => 7,
        'H' => 17,
        'W' => 18,
        _ => panic!("no size is called {letter}"),
    }
}

macro_rules! case {
    ($name:ident, $family:ident, $operands:expr, $syntax:expr, [$($input:ident)*], $call:expr, $($field:ident = $value:expr),*) => {
        Case {
            name: stringify!($name),
            family: Family::$family,
            operands: $operands,
            syntax: $syntax.to_string(),
            emit: |f, operands, is_named| {
                let &[$($input,)* output] = operands else { panic!("{operands:?}") };
                let call = $call.into(output);
                f.emit(if is_named { call.named() } else { call })
            },
            matches: |op| {
                op.fields::<linalg::$name>().is_some_and(|found| {
                    op.operands().starts_with(&[$(found.$input),*]) $(&& found.$field == $value)*
                })
            },
        }
    };
}

macro_rules! plain {
    ($family:ident $inputs:tt: $($name:ident $operands:literal)*) => {
        vec![$(plain!(@ $name $family $operands $inputs)),*]
    };
    (@ $name:ident $family:ident $operands:literal [$($input:ident)*]) => {
        case!($name, $family, $operands, "@ -> !", [$($input)*], linalg::$name($($input),*),)
    };
}

/// No two are equal, in one list or at one position.
const STRIDES: [usize; 3] = [2, 3, 4];
const DILATIONS: [usize; 3] = [3, 1, 2];

fn first<const N: usize>(steps: [usize; 3]) -> [usize; N] {
    *steps.first_chunk().unwrap()
}

macro_rules! windowed {
    ($family:ident $rank:literal $inputs:tt: $($name:ident $operands:literal)*) => {
        vec![$(windowed!(@ $name $family $rank $operands $inputs)),*]
    };
    (@ $name:ident $family:ident $rank:literal $operands:literal [$($input:ident)*]) => {
        case!(
            $name,
            $family,
            $operands,
            format!(
                "{{strides = dense<{:?}> : tensor<{2}xi64>, dilations = dense<{:?}> : tensor<{2}xi64>}} @ -> !",
                &STRIDES[..$rank], &DILATIONS[..$rank], $rank
            ),
            [$($input)*],
            linalg::$name($($input),*).strides(first(STRIDES)).dilations(first(DILATIONS)),
            strides = first::<$rank>(STRIDES),
            dilations = first::<$rank>(DILATIONS)
        )
    };
}

macro_rules! kinds {
    ($family:ident $operands:literal $maps:literal $loops:tt $arity:ident: $($kind:ident $text:literal)*) => {
        vec![$(Case {
            name: "elementwise",
            family: Family::$family,
            operands: $operands,
            syntax: format!("kind = #linalg.elementwise_kind<{}> {} @ -> !", $text, maps("m, n", $maps)),
            emit: |f, operands, is_named| {
                let (output, inputs) = operands.split_last().unwrap();
                let call = linalg::elementwise($arity::$kind, inputs, kinds!(@ $loops)).into(*output);
                f.emit(if is_named { call.named() } else { call })
            },
            matches: |op| {
                op.fields::<linalg::elementwise>().is_some_and(|found| {
                    found.kind == opsmith::model::Function::$kind
                        && op.operands().starts_with(&found.inputs)
                        && found.indexing_maps == kinds!(@ $loops)
                })
            },
        }),*]
    };
    (@ [$($map:tt),*]) => { [$(Vec::<usize>::from($map)),*] };
}

fn maps(loops: &str, results: &str) -> String {
    let map = |result| format!("affine_map<({loops}) -> ({result})>");
    let maps: Vec<_> = results.split(';').map(map).collect();
    format!("indexing_maps = [{}]", maps.join(", "))
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    fn contraction() -> [Vec<usize>; 3] { [vec![2, 0, 3], vec![3, 1, 2], vec![1, 0]] }
    [
        plain!(Converting [input]: copy "mk mk"),
        plain!(Same [value]: fill "$ mk"),
        plain!(Float [min max seed]: fill_rng_2d "$f64 $f64 $i32 mk"),
        plain!(Float [input]: exp "mk mk" log "k k" abs "nmk nmk" ceil "mk mk" floor "mk mk" negf "- -"
            reciprocal "mk mk" round "mk mk" sqrt "mk mk" rsqrt "mk mk" square "mk mk" tanh "mk mk" erf "mk mk"),
        plain!(Same [lhs rhs]: add "mk mk mk" sub "k k k" mul "nmk nmk nmk" div "mk mk mk" max "mk mk mk" min "mk mk mk"),
        plain!(Integer [lhs rhs]: div_unsigned "mk mk mk"),
        plain!(Float [lhs rhs]: powf "mk mk mk"),
        plain!(Same [condition lhs rhs]: select "?mk mk mk mk"),
        plain!(Converting [a b]: dot "k k -" matvec "mk k m" vecmat "k km m" matmul "mk kc mc"
            batch_matvec "nmk nk nm" batch_vecmat "nk nkm nm" batch_matmul "nmk nkc nmc"
            batch_reduce_matmul "nmk nkc mc" mmt4d "mkng ckdg mcnd" batch_mmt4d "zmkng zckxg zmcnx"),
        plain!(Converting [a b a_zero b_zero]: quantized_matmul "mk kc $i32 $i32 mc"
            quantized_batch_matmul "nmk nkc $i32 $i32 nmc"),
        plain!(Converting [input filter]: conv_1d "W w x" conv_2d "HW hw yx" conv_3d "DHW dhw zyx"),
        windowed!(Converting 1 [input filter]: conv_1d_nwc_wcf "nWc wcf nxf" conv_1d_ncw_fcw "ncW fcw nfx"
            depthwise_conv_1d_nwc_wc "nWc wc nxc" depthwise_conv_1d_ncw_cw "ncW cw ncx"
            depthwise_conv_1d_nwc_wcm "nWc wcm nxcm"),
        windowed!(Converting 2 [input filter]: conv_2d_nhwc_hwcf "nHWc hwcf nyxf" conv_2d_nhwc_fhwc "nHWc fhwc nyxf"
            conv_2d_nchw_fchw "ncHW fchw nfyx" conv_2d_ngchw_fgchw "ngcHW fgchw ngfyx"
            conv_2d_ngchw_gfchw "ngcHW gfchw ngfyx" conv_2d_nhwgc_gfhwc "nHWgc gfhwc nyxgf"
            depthwise_conv_2d_nhwc_hwc "nHWc hwc nyxc" depthwise_conv_2d_nchw_chw "ncHW chw ncyx"
            depthwise_conv_2d_nhwc_hwcm "nHWc hwcm nyxcm"),
        windowed!(Converting 3 [input filter]: conv_3d_ndhwc_dhwcf "nDHWc dhwcf nzyxf"
            conv_3d_ncdhw_fcdhw "ncDHW fcdhw nfzyx" depthwise_conv_3d_ndhwc_dhwc "nDHWc dhwc nzyxc"
            depthwise_conv_3d_ncdhw_cdhw "ncDHW cdhw nczyx" depthwise_conv_3d_ndhwc_dhwcm "nDHWc dhwcm nzyxcm"),
        windowed!(Converting 2 [input filter input_zero filter_zero]:
            conv_2d_nhwc_hwcf_q "nHWc hwcf $i32 $i32 nyxf" conv_2d_nhwc_fhwc_q "nHWc fhwc $i32 $i32 nyxf"
            conv_2d_nchw_fchw_q "ncHW fchw $i32 $i32 nfyx" conv_2d_ngchw_gfchw_q "ngcHW gfchw $i32 $i32 ngfyx"
            conv_2d_nhwgc_gfhwc_q "nHWgc gfhwc $i32 $i32 nyxgf" depthwise_conv_2d_nhwc_hwc_q "nHWc hwc $i32 $i32 nyxc"
            depthwise_conv_2d_nhwc_hwcm_q "nHWc hwcm $i32 $i32 nyxcm"),
        windowed!(Converting 3 [input filter input_zero filter_zero]: conv_3d_ndhwc_dhwcf_q "nDHWc dhwcf $i32 $i32 nzyxf"),
        windowed!(Converting 1 [input window]: pooling_nwc_sum "nWc w nxc" pooling_nwc_max "nWc w nxc"
            pooling_nwc_min "nWc w nxc" pooling_ncw_sum "ncW w ncx" pooling_ncw_max "ncW w ncx"),
        windowed!(Converting 2 [input window]: pooling_nhwc_sum "nHWc hw nyxc" pooling_nhwc_max "nHWc hw nyxc"
            pooling_nhwc_min "nHWc hw nyxc" pooling_nchw_sum "ncHW hw ncyx" pooling_nchw_max "ncHW hw ncyx"),
        windowed!(Converting 3 [input window]: pooling_ndhwc_sum "nDHWc dhw nzyxc"
            pooling_ndhwc_max "nDHWc dhw nzyxc" pooling_ndhwc_min "nDHWc dhw nzyxc"),
        windowed!(ConvertingIntegers 1 [input window]: pooling_nwc_max_unsigned "nWc w nxc" pooling_nwc_min_unsigned "nWc w nxc"),
        windowed!(ConvertingIntegers 2 [input window]: pooling_nhwc_max_unsigned "nHWc hw nyxc"
            pooling_nhwc_min_unsigned "nHWc hw nyxc"),
        vec![
            case!(transpose, Same, "nmk mkn", "@ permutation = [1, 2, 0]", [input],
                linalg::transpose(input, [1, 2, 0]), permutation = [1, 2, 0]),
            case!(broadcast, Same, "mk nmck", "@ dimensions = [0, 2]", [input],
                linalg::broadcast(input, [0, 2]), dimensions = [0, 2]),
            case!(broadcast, Same, "- mk", "@ dimensions = [0, 1]", [input],
                linalg::broadcast(input, [0, 1]), dimensions = [0, 1]),
            case!(contract, Converting, "kmc cnk nm", maps("m, n, k, c", "k, m, c; c, n, k; n, m") + " @ -> !", [a b],
                linalg::contract(a, b, contraction()), indexing_maps = contraction()),
        ],
        kinds!(Float "km mk" "n, m; m, n" [[1, 0], [0, 1]] UnaryFn: Exp "exp" Ln "log" Abs "abs" Ceil "ceil"
            Floor "floor" Neg "negf" Recip "reciprocal" Round "round" Sqrt "sqrt" Rsqrt "rsqrt" Square "square"
            Tanh "tanh" Erf "erf"),
        kinds!(Same "mk k km" "m, n; n; n, m" [[0, 1], [1], [1, 0]] BinaryFn: Add "add" Sub "sub" Mul "mul"
            Div "div" Max "max_signed" Min "min_signed"),
        kinds!(Integer "mk m mk" "m, n; m; m, n" [[0, 1], [0], [0, 1]] BinaryFn: DivUnsigned "div_unsigned"
            MaxUnsigned "max_unsigned" MinUnsigned "min_unsigned"),
        kinds!(Float "mk - mk" "m, n; ; m, n" [[0, 1], [], [0, 1]] BinaryFn: Powf "powf"),
        kinds!(Same "?k mk km mk" "n; m, n; n, m; m, n" [[1], [0, 1], [1, 0], [0, 1]] TernaryFn: Select "select"),
    ]
    .into_iter()
    .flatten()
    .collect()
}
