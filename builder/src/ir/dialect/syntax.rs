//! MLIR's parser and printer, as the custom syntax of a declared op sees them.

use crate::ir::ffi::{self, Brand};
use crate::ir::{Attribute, Block, Op, TypeRef, Value};
use mlir_sys::*;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;

type Raw = *mut c_void;

unsafe extern "C" {
    fn opsmithParseToken(parse: Raw, token: MlirStringRef) -> bool;
    fn opsmithParseOperand(parse: Raw, may_have_number: bool) -> c_int;
    fn opsmithParseType(parse: Raw, found: &mut MlirType) -> c_int;
    fn opsmithParseAttribute(
        parse: Raw,
        of: MlirType,
        is_required: bool,
        found: &mut MlirAttribute,
    ) -> c_int;
    fn opsmithParseIsNext(parse: Raw, text: MlirStringRef) -> bool;
    fn opsmithParseInteger(parse: Raw, found: &mut i64) -> c_int;
    fn opsmithParseKeyword(parse: Raw) -> MlirAttribute;
    fn opsmithParseDimensions(parse: Raw, ends_with_cross: bool) -> MlirAttribute;
    fn opsmithParseDictionary(parse: Raw) -> c_int;
    fn opsmithParseRegion(
        parse: Raw,
        region: usize,
        names: *const usize,
        types: *const TypeRef,
        count: usize,
    ) -> c_int;
    fn opsmithParseSuccessor(parse: Raw) -> bool;
    fn opsmithParseFunction(parse: Raw) -> bool;
    fn opsmithParseAddRegion(parse: Raw);
    fn opsmithParseAddResult(parse: Raw, of: MlirType);
    fn opsmithParseAddAttribute(parse: Raw, name: MlirStringRef, value: MlirAttribute);
    fn opsmithParseAttributes(parse: Raw) -> MlirAttribute;
    fn opsmithParseAddOperand(parse: Raw, operand: usize, of: MlirType) -> bool;
    fn opsmithParseError(parse: Raw, message: MlirStringRef, at_name: bool);
    fn opsmithPrintText(printer: Raw, text: MlirStringRef);
    fn opsmithPrintGeneric(printer: Raw, op: MlirOperation);
    fn opsmithPrintNewline(printer: Raw);
    fn opsmithPrintOperand(printer: Raw, value: MlirValue);
    fn opsmithPrintType(printer: Raw, of: MlirType);
    fn opsmithPrintRegion(printer: Raw, region: MlirRegion, with_arguments: bool);
    fn opsmithPrintSuccessor(printer: Raw, block: MlirBlock);
    fn opsmithPrintFunction(printer: Raw, op: MlirOperation);
    fn opsmithPrintAttribute(printer: Raw, attribute: MlirAttribute, with_type: bool);
}

/// An error that MLIR has been told of.
pub struct Reported;

/// Reads one op, type or attribute. Each method that reads takes nothing from the text if its piece is not next.
pub struct Parser<'f> {
    raw: Raw,
    is_op: bool,
    operands: usize,
    regions: usize,
    brand: Brand<'f>,
}

/// Calls a function of the shim on the live parser or printer that `$self` wraps.
macro_rules! call {
    ($self:ident.$function:ident($($argument:expr),*)) => {
        // SAFETY: The hook that made `$self` is still running, each handle is live, and each
        // position is checked against a count that `$self` keeps.
        unsafe { $function($self.raw, $($argument),*) }
    };
}

/// The same, for a function that only the parser or printer of an op has.
macro_rules! call_on_op {
    ($self:ident.$($call:tt)*) => {{
        assert!($self.is_op);
        call!($self.$($call)*)
    }};
}

fn found(outcome: c_int) -> Result<bool, Reported> {
    if outcome < 0 {
        return Err(Reported);
    }
    Ok(outcome > 0)
}

impl<'f> Parser<'f> {
    pub(super) fn of_op(raw: Raw) -> Self {
        Self {
            is_op: true,
            ..Self::of_parameters(raw)
        }
    }

    pub(super) fn of_parameters(raw: Raw) -> Self {
        Self {
            raw,
            is_op: false,
            operands: 0,
            regions: 0,
            brand: PhantomData,
        }
    }

    pub(crate) fn is_op(&self) -> bool {
        self.is_op
    }

    pub(crate) fn token(&mut self, token: &str) -> bool {
        call!(self.opsmithParseToken(ffi::string(token)))
    }

    pub(crate) fn require(&mut self, token: &str) -> Result<(), Reported> {
        if !self.token(token) {
            return Err(self.error(&format!("expected `{token}`")));
        }
        Ok(())
    }

    /// Returns a number for [`add_operand`](Self::add_operand).
    pub(crate) fn operand(&mut self) -> Result<Option<usize>, Reported> {
        self.name(true)
    }

    /// Reads `%name`, or also `%name#1` if it `may_have_number`.
    pub(crate) fn name(&mut self, may_have_number: bool) -> Result<Option<usize>, Reported> {
        let is_there = found(call_on_op!(self.opsmithParseOperand(may_have_number)))?;
        let number = is_there.then_some(self.operands);
        self.operands += usize::from(is_there);
        Ok(number)
    }

    /// Whether the text goes on with `start`, which has no zero.
    pub(crate) fn is_next(&self, start: &str) -> bool {
        call!(self.opsmithParseIsNext(ffi::string(start)))
    }

    pub(crate) fn integer(&mut self) -> Result<Option<i64>, Reported> {
        let mut number = 0;
        Ok(found(call!(self.opsmithParseInteger(&mut number)))?.then_some(number))
    }

    pub(crate) fn keyword(&mut self) -> Option<String> {
        Some(
            Attribute::optional(call!(self.opsmithParseKeyword()))?
                .as_text()?
                .into_owned(),
        )
    }

    /// Reads `2x?x4`, and one more `x` if it `ends_with_cross`. A `?` is negative.
    pub(crate) fn dimensions(&mut self, ends_with_cross: bool) -> Result<Vec<i64>, Reported> {
        let sizes = Attribute::optional(call!(self.opsmithParseDimensions(ends_with_cross)));
        sizes.and_then(Attribute::as_integers).ok_or(Reported)
    }

    pub(crate) fn r#type(&mut self) -> Result<Option<TypeRef<'f>>, Reported> {
        let mut raw = ffi::NO_TYPE;
        found(call!(self.opsmithParseType(&mut raw)))?;
        Ok(TypeRef::optional(raw))
    }

    /// A number is taken to have the type `of`, if there is one.
    pub(crate) fn attribute(
        &mut self,
        of: Option<TypeRef<'f>>,
    ) -> Result<Option<Attribute<'f>>, Reported> {
        let (of, mut raw) = (of.map_or(ffi::NO_TYPE, |of| of.raw), ffi::NO_ATTRIBUTE);
        // MLIR does not look for these where an attribute may be absent.
        let is_required = ["array<", "array <", "strided<", "strided <", "distinct["]
            .iter()
            .any(|start| self.is_next(start));
        found(call!(self.opsmithParseAttribute(of, is_required, &mut raw)))?;
        Ok(Attribute::optional(raw))
    }

    pub(crate) fn dictionary(&mut self) -> Result<bool, Reported> {
        found(call_on_op!(self.opsmithParseDictionary()))
    }

    /// Reads the next successor of the op.
    pub(crate) fn successor(&mut self) -> Result<(), Reported> {
        call_on_op!(self.opsmithParseSuccessor())
            .then_some(())
            .ok_or(Reported)
    }

    /// Reads all of a function, as `func.func` has it.
    pub(crate) fn function(&mut self) -> Result<(), Reported> {
        call_on_op!(self.opsmithParseFunction())
            .then_some(())
            .ok_or(Reported)
    }

    pub(crate) fn add_region(&mut self) {
        self.regions += 1;
        call_on_op!(self.opsmithParseAddRegion());
    }

    /// Its first block gets `arguments`, which have been read as names.
    pub(crate) fn region(
        &mut self,
        region: usize,
        arguments: &[(usize, TypeRef<'f>)],
    ) -> Result<bool, Reported> {
        let (names, types): (Vec<_>, Vec<_>) = arguments.iter().copied().unzip();
        assert!(region < self.regions && names.iter().all(|&name| name < self.operands));
        found(call_on_op!(self.opsmithParseRegion(
            region,
            names.as_ptr(),
            types.as_ptr(),
            names.len()
        )))
    }

    pub(crate) fn add_operand(&mut self, operand: usize, of: TypeRef<'f>) -> Result<(), Reported> {
        assert!(operand < self.operands);
        if !call_on_op!(self.opsmithParseAddOperand(operand, of.raw)) {
            return Err(Reported);
        }
        Ok(())
    }

    pub(crate) fn add_result(&mut self, of: TypeRef<'f>) {
        call_on_op!(self.opsmithParseAddResult(of.raw));
    }

    pub(crate) fn add_attribute(&mut self, name: &str, value: Attribute<'f>) {
        call_on_op!(self.opsmithParseAddAttribute(ffi::string(name), value.raw));
    }

    /// The attributes that have been read.
    pub(crate) fn attributes(&mut self) -> Vec<(&'f str, Attribute<'f>)> {
        Attribute::wrap(call_on_op!(self.opsmithParseAttributes())).entries()
    }

    pub(crate) fn error(&mut self, message: &str) -> Reported {
        call!(self.opsmithParseError(ffi::string(message), false));
        Reported
    }

    pub(crate) fn error_at_name(&mut self, message: &str) -> Reported {
        call!(self.opsmithParseError(ffi::string(message), true));
        Reported
    }
}

/// Writes one op, type or attribute.
pub struct Printer<'f> {
    raw: Raw,
    is_op: bool,
    brand: Brand<'f>,
}

impl<'f> Printer<'f> {
    pub(super) fn of_op(raw: Raw) -> Self {
        Self {
            is_op: true,
            ..Self::of_parameters(raw)
        }
    }

    pub(super) fn of_parameters(raw: Raw) -> Self {
        Self {
            raw,
            is_op: false,
            brand: PhantomData,
        }
    }

    pub(crate) fn text(&mut self, text: &str) {
        call!(self.opsmithPrintText(ffi::string(text)));
    }

    /// Writes all of `op`, in the generic form.
    pub(crate) fn generic(&mut self, op: Op<'f>) {
        call_on_op!(self.opsmithPrintGeneric(op.raw));
    }

    pub(crate) fn successor(&mut self, block: Block<'f>) {
        call_on_op!(self.opsmithPrintSuccessor(block.raw));
    }

    /// Writes a function that verifies, after its name.
    pub(crate) fn function(&mut self, op: Op<'f>) {
        assert!(op.is_function());
        call_on_op!(self.opsmithPrintFunction(op.raw));
    }

    pub(crate) fn newline(&mut self) {
        call_on_op!(self.opsmithPrintNewline());
    }

    pub(crate) fn operand(&mut self, value: Value<'f>) {
        call_on_op!(self.opsmithPrintOperand(value.raw));
    }

    pub(crate) fn r#type(&mut self, of: TypeRef<'f>) {
        call!(self.opsmithPrintType(of.raw));
    }

    pub(crate) fn attribute(&mut self, attribute: Attribute<'f>, with_type: bool) {
        call!(self.opsmithPrintAttribute(attribute.raw, with_type));
    }

    pub(crate) fn region(&mut self, op: Op<'f>, region: usize, with_arguments: bool) {
        if let Some(region) = op.region(region) {
            call_on_op!(self.opsmithPrintRegion(region, with_arguments));
        }
    }
}
