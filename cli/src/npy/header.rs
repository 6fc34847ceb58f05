//! The header of a `.npy` file, in any spelling that NumPy reads.

use ndarray::Order;
use opsmith_builder::model::Element;
use py_literal::Value;
use regex_lite::Regex;
use std::error::Error;

/// A plain array's header has two. A few more let an error name a type of records.
const MOST_BRACKETS: usize = 8;

/// What Python reads and `py_literal` does not: a prefix of a string, the `L` that Python 2 puts
/// after a number, a comment and a line break. The groups hold what is to be kept.
const EXTRAS: &str =
    r#"[uUrR]?('[^']*'|"[^"]*")|\b(\d[\dA-Fa-f_oOxX]*)\s*L\b|#[^\r\n]*|\\?[\r\n]+"#;

/// Each of NumPy's types that has an element: its code, its letters and its names. C's `long` is
/// taken to have 64 bits.
const TYPES: [(&str, &str, &[&str]); 14] = [
    ("b1", "?", &["bool", "bool_"]),
    ("i1", "b", &["int8", "byte"]),
    ("i2", "h", &["int16", "short"]),
    ("i4", "i", &["int32", "intc"]),
    (
        "i8",
        "lqnp",
        &["int64", "int", "int_", "intp", "long", "longlong"],
    ),
    ("u1", "B", &["uint8", "ubyte"]),
    ("u2", "H", &["uint16", "ushort"]),
    ("u4", "I", &["uint32", "uintc"]),
    (
        "u8",
        "LQNP",
        &["uint64", "uint", "uintp", "ulong", "ulonglong"],
    ),
    ("f2", "e", &["float16", "half"]),
    ("f4", "f", &["float32", "single"]),
    ("f8", "d", &["float64", "float", "double"]),
    ("c8", "F", &["complex64", "csingle"]),
    ("c16", "D", &["complex128", "complex", "cdouble"]),
];

/// The mark of this machine's byte order.
pub const NATIVE_ORDER: char = if cfg!(target_endian = "big") {
    '>'
} else {
    '<'
};

/// One of NumPy's types of elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Dtype {
    pub code: &'static str,
    pub name: &'static str,
}

impl Dtype {
    /// The type in which `element` travels.
    pub fn of(element: Element) -> Self {
        let element = match element {
            Element::BF16 => Element::F32,
            Element::Index => Element::I64,
            other => other,
        };
        let kind = match element {
            Element::Bool => 'b',
            _ if element.is_complex() => 'c',
            _ if element.is_float() => 'f',
            _ if element.is_unsigned() => 'u',
            _ => 'i',
        };
        Self::parse(&format!("{kind}{}", element.bytes())).expect("the table has each element")
    }

    fn parse(descriptor: &str) -> Option<Self> {
        let bare = descriptor.strip_prefix(['<', '>', '=', '|']);
        let bare = bare.unwrap_or(descriptor);
        let (kind, width) = bare.split_at_checked(1)?;
        let plain = width.parse::<u8>().map(|width| format!("{kind}{width}"));
        let (code, _, names) = TYPES.iter().find(|(code, letters, names)| {
            plain.as_deref() == Ok(code)
                || width.is_empty() && letters.contains(kind)
                || names.contains(&descriptor)
        })?;
        Some(Self {
            code,
            name: names[0],
        })
    }
}

pub struct Header {
    descriptor: Value,
    pub order: Order,
    pub shape: Vec<usize>,
}

impl Header {
    /// Takes the header off `data`.
    pub fn take(data: &mut &[u8]) -> Result<Self, Box<dyn Error>> {
        let (length, rest) = match data.strip_prefix(b"\x93NUMPY") {
            Some(
                &[1, 0, low, high, ref rest @ ..] | &[2 | 3, 0, low, high, 0, 0, ref rest @ ..],
            ) => (u16::from_le_bytes([low, high]), rest),
            _ => return Err("it does not start with a header".into()),
        };
        let text;
        (text, *data) = (rest.split_at_checked(length.into())).ok_or("its header is cut short")?;
        let text = String::from_utf8_lossy(text);
        let text = Regex::new(EXTRAS)?.replace_all(&text, "$1$2 ");
        // The parser takes exponential time on brackets.
        if text.matches(['(', '[', '{']).count() > MOST_BRACKETS {
            return Err("its header is not that of a plain array".into());
        }
        Self::from_literal(&text.trim().parse()?)
    }

    fn from_literal(literal: &Value) -> Result<Self, Box<dyn Error>> {
        const KEYS: [&str; 3] = ["descr", "fortran_order", "shape"];
        let mut values = [None; KEYS.len()];
        for (key, value) in literal.as_dict().ok_or("its header is no dictionary")? {
            let is_key = |known: &&str| key.as_string().is_some_and(|key| key == known);
            let position = KEYS.iter().position(is_key);
            let position = position.ok_or_else(|| format!("its header has the key {key}"))?;
            values[position] = Some(value);
        }
        let [Some(descriptor), Some(is_fortran), Some(shape)] = values else {
            return Err(format!("its header lacks one of {KEYS:?}").into());
        };
        let size = |size: &Value| size.as_integer()?.try_into().ok();
        let sizes = shape
            .as_tuple()
            .and_then(|all| all.iter().map(size).collect());
        Ok(Self {
            descriptor: descriptor.clone(),
            order: match is_fortran.as_boolean() {
                Some(true) => Order::ColumnMajor,
                Some(false) => Order::RowMajor,
                None => return Err(format!("{is_fortran} is neither True nor False").into()),
            },
            shape: sizes.ok_or_else(|| format!("{shape} is no shape"))?,
        })
    }

    /// The type of its elements, or else what it says in the place of one.
    pub fn dtype(&self) -> Result<Dtype, &Value> {
        let text = self.descriptor.as_string();
        text.and_then(|text| Dtype::parse(text))
            .ok_or(&self.descriptor)
    }

    /// `<` or `>`.
    pub fn byte_order(&self) -> char {
        let mark = self
            .descriptor
            .as_string()
            .and_then(|text| text.chars().next());
        mark.filter(|mark| ['<', '>'].contains(mark))
            .unwrap_or(NATIVE_ORDER)
    }
}
