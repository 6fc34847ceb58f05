//! MLIR's parser and printer, as the custom syntax of a declared op sees them.

use crate::ir::ffi::{self, Brand};
use crate::ir::{Attribute, Op, TypeRef, Value};
use mlir_sys::*;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;

type Raw = *mut c_void;

unsafe extern "C" {
    fn opsmithParseToken(parse: Raw, token: MlirStringRef) -> bool;
    fn opsmithParseOperand(parse: Raw) -> c_int;
    fn opsmithParseType(parse: Raw, found: &mut MlirType) -> c_int;
    fn opsmithParseAttribute(parse: Raw, of: MlirType, found: &mut MlirAttribute) -> c_int;
    fn opsmithParseDictionary(parse: Raw) -> c_int;
    fn opsmithParseRegion(parse: Raw, region: usize) -> c_int;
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
    fn opsmithPrintRegion(printer: Raw, region: MlirRegion);
    fn opsmithPrintAttribute(printer: Raw, attribute: MlirAttribute, with_type: bool);
}

/// An error that MLIR has been told of.
pub struct Reported;

/// Reads one op. Each method that reads takes nothing from the text if its piece is not next.
pub struct Parser<'f> {
    raw: Raw,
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

fn found(outcome: c_int) -> Result<bool, Reported> {
    if outcome < 0 {
        return Err(Reported);
    }
    Ok(outcome > 0)
}

impl<'f> Parser<'f> {
    pub(super) fn wrap(raw: Raw) -> Self {
        Self {
            raw,
            operands: 0,
            regions: 0,
            brand: PhantomData,
        }
    }

    pub fn token(&mut self, token: &str) -> bool {
        call!(self.opsmithParseToken(ffi::string(token)))
    }

    /// Returns a number for [`add_operand`](Self::add_operand).
    pub fn operand(&mut self) -> Result<Option<usize>, Reported> {
        let number = found(call!(self.opsmithParseOperand()))?.then_some(self.operands);
        self.operands += usize::from(number.is_some());
        Ok(number)
    }

    pub fn r#type(&mut self) -> Result<Option<TypeRef<'f>>, Reported> {
        let mut raw = ffi::NO_TYPE;
        found(call!(self.opsmithParseType(&mut raw)))?;
        Ok(TypeRef::optional(raw))
    }

    /// A number is taken to have the type `of`, if there is one.
    pub fn attribute(
        &mut self,
        of: Option<TypeRef<'f>>,
    ) -> Result<Option<Attribute<'f>>, Reported> {
        let (of, mut raw) = (of.map_or(ffi::NO_TYPE, |of| of.raw), ffi::NO_ATTRIBUTE);
        found(call!(self.opsmithParseAttribute(of, &mut raw)))?;
        Ok(Attribute::optional(raw))
    }

    pub fn dictionary(&mut self) -> Result<bool, Reported> {
        found(call!(self.opsmithParseDictionary()))
    }

    pub fn add_region(&mut self) {
        self.regions += 1;
        call!(self.opsmithParseAddRegion());
    }

    pub fn region(&mut self, region: usize) -> Result<bool, Reported> {
        assert!(region < self.regions);
        found(call!(self.opsmithParseRegion(region)))
    }

    pub fn add_operand(&mut self, operand: usize, of: TypeRef<'f>) -> Result<(), Reported> {
        assert!(operand < self.operands);
        if !call!(self.opsmithParseAddOperand(operand, of.raw)) {
            return Err(Reported);
        }
        Ok(())
    }

    pub fn add_result(&mut self, of: TypeRef<'f>) {
        call!(self.opsmithParseAddResult(of.raw));
    }

    pub fn add_attribute(&mut self, name: &str, value: Attribute<'f>) {
        call!(self.opsmithParseAddAttribute(ffi::string(name), value.raw));
    }

    /// The attributes that have been read.
    pub fn attributes(&mut self) -> Vec<(&'f str, Attribute<'f>)> {
        Attribute::wrap(call!(self.opsmithParseAttributes())).entries()
    }

    pub fn error(&mut self, message: &str) -> Reported {
        call!(self.opsmithParseError(ffi::string(message), false));
        Reported
    }

    pub fn error_at_name(&mut self, message: &str) -> Reported {
        call!(self.opsmithParseError(ffi::string(message), true));
        Reported
    }
}

/// Writes one op.
pub struct Printer<'f> {
    raw: Raw,
    brand: Brand<'f>,
}

impl<'f> Printer<'f> {
    pub(super) fn wrap(raw: Raw) -> Self {
        Self {
            raw,
            brand: PhantomData,
        }
    }

    pub fn text(&mut self, text: &str) {
        call!(self.opsmithPrintText(ffi::string(text)));
    }

    /// Writes all of `op`, in the generic form.
    pub fn generic(&mut self, op: Op<'f>) {
        call!(self.opsmithPrintGeneric(op.raw));
    }

    pub fn newline(&mut self) {
        call!(self.opsmithPrintNewline());
    }

    pub fn operand(&mut self, value: Value<'f>) {
        call!(self.opsmithPrintOperand(value.raw));
    }

    pub fn r#type(&mut self, of: TypeRef<'f>) {
        call!(self.opsmithPrintType(of.raw));
    }

    pub fn attribute(&mut self, attribute: Attribute<'f>, with_type: bool) {
        call!(self.opsmithPrintAttribute(attribute.raw, with_type));
    }

    pub fn region(&mut self, op: Op<'f>, region: usize) {
        if let Some(region) = op.region(region) {
            call!(self.opsmithPrintRegion(region));
        }
    }
}
