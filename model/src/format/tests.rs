//! A format is taken only if what it prints can be read back.

use super::*;

const PARTS: [Named; 3] = [
    Named {
        name: "input",
        part: Part::Operand(0),
        count: Count::One,
        is_implied: false,
    },
    Named {
        name: "bias",
        part: Part::Operand(1),
        count: Count::Optional,
        is_implied: true,
    },
    Named {
        name: "result",
        part: Part::Result(0),
        count: Count::One,
        is_implied: true,
    },
];

#[test]
fn a_format_is_read_piece_by_piece() -> Result<()> {
    let (input, bias) = (vec![Part::Operand(0)], vec![Part::Operand(1)]);
    let expected = [
        Piece::Parts(input.clone()),
        Piece::Group {
            anchor: bias.clone(),
            then: vec![Piece::Token("plus".into()), Piece::Parts(bias)],
            otherwise: Vec::new(),
        },
        Piece::Dictionary { keyword: false },
        Piece::Token(":".into()),
        Piece::Types(input),
    ];
    assert_eq!(
        parse("$input (`plus` $bias^)? attr-dict `:` type($input)", &PARTS)?,
        expected
    );
    Ok(())
}

#[test]
fn a_format_that_would_lose_something_names_it() {
    for (format, culprit) in [
        ("$input attr-dict `:` type($input)", "bias"),
        ("$input (`plus` $bias^)? attr-dict", "input"),
        ("$input (`plus` $bias^)? `:` type($input)", "attr-dict"),
        (
            "$inputs (`plus` $bias^)? attr-dict `:` type($input)",
            "inputs",
        ),
    ] {
        let error = parse(format, &PARTS).unwrap_err();
        assert!(error.to_string().contains(culprit), "{format}: {error}");
    }
}
