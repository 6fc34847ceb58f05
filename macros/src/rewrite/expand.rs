//! Expands each rule to nested tests that end in its right side, and to the shape of its pattern.

use super::pattern::{OpPattern, Pattern, Place};
use super::{Rule, RuleSet, branches, mentions};
use crate::syntax::bare;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

/// A name that the user's code cannot see.
fn hidden(name: &str) -> syn::Ident {
    syn::Ident::new(name, Span::mixed_site())
}

/// `local`, which rustc's messages then show at `span`.
fn placed(local: &syn::Ident, span: Span) -> syn::Ident {
    syn::Ident::new(&local.to_string(), local.span().located_at(span))
}

/// Tokens as rustfmt would space them, near enough for a message.
pub fn text(tokens: impl ToTokens) -> String {
    let text = tokens
        .to_token_stream()
        .to_string()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    [
        (" :: ", "::"),
        (" ,", ","),
        (" (", "("),
        ("( ", "("),
        (" )", ")"),
        (" :", ":"),
        (" . ", "."),
        (",)", ")"),
        ("& ", "&"),
        ("! ", "!"),
    ]
    .iter()
    .fold(text, |text, (from, to)| text.replace(from, to))
    .replace("&&", "&& ")
}

/// The items of the user's function, and the array of its rules.
pub fn rules(set: &RuleSet) -> (TokenStream, TokenStream) {
    let (items, rules) = (set.items, set.rules.iter().map(|each| rule(set, each)));
    (quote!(#(#items)*), quote!([#(#rules),*]))
}

fn rule(set: &RuleSet, rule: &Rule) -> TokenStream {
    let pattern = text(rule.written);
    // Only the compiler's spans have a place, and those of a unit test have none.
    let span = proc_macro::is_available().then(|| rule.written.span().unwrap());
    let (line, column, attempt, subject) = (
        span.map_or(0, |span| span.line() as u32),
        span.map_or(0, |span| span.column() as u32),
        hidden("attempt"),
        &set.op.pat,
    );
    let mut steps = 0;
    let alternatives = rule.alternatives.iter().map(|pattern| {
        Matcher {
            set,
            rule,
            steps: &mut steps,
            bound: Vec::new(),
            found: Vec::new(),
            count: 0,
        }
        .root(pattern)
    });
    let (alternatives, shapes): (Vec<_>, _) =
        (alternatives.collect(), rule.alternatives.iter().map(shape));
    let binds_more = mentions(rule.guard.to_token_stream(), &|word| word == "let").is_some();
    let promise =
        (!binds_more && only_constructs(rule.body)).then(|| quote!(.using_only_matched_values()));
    let premises = &rule.premises;
    let (root, conditions, lints) = (hidden("root"), &rule.conditions, &rule.lints);
    quote! {
        #(#conditions)*
        __rewrite::Rule::with_matcher(#pattern, const { &[#(#shapes),*] }, {
            #[allow(clippy::all, clippy::pedantic)]
            #(#lints)*
            fn run<'f>(#attempt: &mut __rewrite::Attempt<'f>, #root: __opsmith::Op<'f>) -> __opsmith::Result<bool> {
                #[allow(unused_variables)]
                let #subject = #root;
                #(#alternatives)*
                ::std::result::Result::Ok(false)
            }
            // As a pointer, so that the constructor is compiled once and not for each rule.
            run as for<'f> fn(&mut __rewrite::Attempt<'f>, __opsmith::Op<'f>) -> __opsmith::Result<bool>
        })
        .at(::std::file!(), #line, #column)
        .with_premises(const { #premises })
        #promise
    }
}

/// Whether a right side is only constructors around names and literals.
fn only_constructs(body: &syn::Expr) -> bool {
    match bare(body) {
        syn::Expr::Path(_) | syn::Expr::Lit(_) => true,
        syn::Expr::Call(call) => {
            matches!(&*call.func, syn::Expr::Path(op) if op.path.segments.len() > 1 || call.args.is_empty())
                && call.args.iter().all(only_constructs)
        }
        _ => false,
    }
}

fn as_pattern(path: &syn::Path) -> TokenStream {
    quote_spanned!(path.span()=> <#path as __rewrite::Pattern>)
}

fn shape(pattern: &Pattern) -> TokenStream {
    match pattern {
        Pattern::Bind(name, inner) => {
            let (name, inner) = (name.unraw().to_string(), shape(inner));
            quote!(__rewrite::Shape::Bind(#name, &#inner))
        }
        Pattern::Some(inner) => shape(inner),
        Pattern::List {
            before,
            rest,
            after,
        } => {
            let (items, has_rest) = (before.iter().chain(after).map(shape), rest.is_some());
            quote!(__rewrite::Shape::List(&[#(#items),*], #has_rest))
        }
        Pattern::Literal(syn::ExprLit {
            lit: number @ (syn::Lit::Int(_) | syn::Lit::Float(_)),
            ..
        }) => {
            let number = if let syn::Lit::Int(whole) = number {
                whole.base10_parse::<f64>()
            } else {
                syn::parse2::<syn::LitFloat>(number.to_token_stream())
                    .and_then(|float| float.base10_parse())
            };
            number.ok().filter(|number| number.is_finite()).map_or(
                quote!(__rewrite::Shape::Any),
                |number| quote!(__rewrite::Shape::Number(#number)),
            )
        }
        Pattern::Op(op) => {
            let part = |(place, part): &(Place, Pattern)| match (place, shape(part)) {
                (Place::Position(position), shape) => {
                    Some(quote!((__rewrite::Slot::Position(#position), #shape)))
                }
                (Place::Field(syn::Member::Named(name)), shape) => Some(name.unraw().to_string())
                    .map(|name| quote!((__rewrite::Slot::Name(#name), #shape))),
                (Place::FromEnd(position), shape) => {
                    Some(quote!((__rewrite::Slot::FromEnd(#position), #shape)))
                }
                _ => None,
            };
            let (of, parts) = (as_pattern(&op.path), op.parts.iter().filter_map(part));
            let whole = quote!(__rewrite::Shape::Op(#of::DESCRIPTION, &[#(#parts),*]));
            match op.result {
                0 => whole,
                result => quote!(__rewrite::Shape::Result(#result, &#whole)),
            }
        }
        Pattern::Literal(syn::ExprLit {
            lit: syn::Lit::Str(string),
            ..
        }) => word(string.value()),
        Pattern::Literal(literal) => word(text(literal)),
        Pattern::Plain(plain) => word(text(plain)),
        Pattern::Any => quote!(__rewrite::Shape::Any),
    }
}

fn word(text: String) -> TokenStream {
    quote!(__rewrite::Shape::Word(#text))
}

/// `local`, to be compared with what stands at `span`. If it is an operand, rustc says what to write.
fn compared(local: &syn::Ident, span: Span) -> TokenStream {
    quote_spanned!(span=> *(&#local).as_compared().part())
}

/// The sign of the one part of `op`, if that is a literal which shows it: `-1`, or `true`.
fn literal_sign(op: &OpPattern) -> Option<bool> {
    let [(_, Pattern::Literal(literal))] = &op.parts[..] else {
        return None;
    };
    match &literal.lit {
        syn::Lit::Int(whole) => whole.base10_digits().starts_with('-').then_some(true),
        syn::Lit::Bool(_) => Some(false),
        _ => None,
    }
}

/// Writes the tests of one alternative.
struct Matcher<'a> {
    set: &'a RuleSet<'a>,
    rule: &'a Rule<'a>,
    /// How many tests the rule has so far, in all its alternatives.
    steps: &'a mut usize,
    /// Each of the user's names, the local that holds its value, and whether it is repeated.
    bound: Vec<(syn::Ident, syn::Ident, bool)>,
    found: Vec<syn::Ident>,
    count: usize,
}

/// A pattern that is still to be tested, the local to test, and what to call that in a message.
type Pending<'p> = Vec<(&'p Pattern, syn::Ident, String)>;

impl Matcher<'_> {
    fn local(&mut self) -> syn::Ident {
        self.count += 1;
        format_ident!("value{}", self.count, span = Span::mixed_site())
    }

    /// Notes why the rule stops if it gets no further than here.
    fn step(&mut self, reason: String) -> TokenStream {
        let (attempt, step) = (hidden("attempt"), *self.steps);
        *self.steps += 1;
        quote!(#attempt.reach(#step, #reason);)
    }

    fn root(mut self, mut pattern: &Pattern) -> TokenStream {
        let root = hidden("root");
        while let Pattern::Bind(name, inner) = pattern {
            self.bound.push((name.clone(), root.clone(), false));
            pattern = inner;
        }
        let Pattern::Op(op) = pattern else {
            let found = self.local();
            self.found.push(found.clone());
            let (step, rest) = (self.step("it has effects".into()), self.tests(Vec::new()));
            return quote!(#step if let ::std::option::Option::Some(#found) = &__rewrite::Found::any(#root) { #rest });
        };
        let (of, step) = (
            as_pattern(&op.path),
            self.step(format!(
                "it is not `{}`, or it has effects that the rule does not name",
                text(&op.path)
            )),
        );
        let parts = self.parts(
            op,
            quote!(__rewrite::Found::root(#of::DESCRIPTION, #root)),
            Vec::new(),
        );
        quote!(#step #parts)
    }

    /// For each of `ways`, takes the op apart and goes on with its parts and then `pending`.
    fn parts<'p>(
        &mut self,
        op: &'p OpPattern,
        ways: TokenStream,
        mut pending: Pending<'p>,
    ) -> TokenStream {
        let (of, span, found, whole) = (
            as_pattern(&op.path),
            op.written.span(),
            self.local(),
            self.local(),
        );
        self.found.push(found.clone());
        let ways = match literal_sign(op) {
            Some(signed) => quote!(__rewrite::Found::for_literal(#ways, #signed)),
            None => ways,
        };
        let locals: Vec<_> = op.parts.iter().map(|_| self.local()).collect();
        let mut items = Vec::new();
        for ((place, part), local) in op.parts.iter().zip(&locals).rev() {
            let (item, what) = match place {
                Place::Field(member) => {
                    let local = placed(local, member.span());
                    (quote!(#member: #local), format!("`{}`", text(member)))
                }
                Place::Position(position) => (quote!(#local), format!("operand {position}")),
                Place::FromEnd(position) => {
                    (quote!(#local), format!("operand {position} from the end"))
                }
            };
            items.insert(0, item);
            pending.push((
                part,
                local.clone(),
                format!("{what} of `{}`", text(&op.path)),
            ));
        }
        op.rest
            .inspect(|&position| items.insert(position, quote_spanned!(span=> ..)));
        let delimited = match &op.written {
            syn::Pat::Struct(written) => {
                quote_spanned!(written.brace_token.span.join()=> { #(#items),* })
            }
            syn::Pat::TupleStruct(written) => {
                quote_spanned!(written.paren_token.span.join()=> (#(#items,)*))
            }
            _ => TokenStream::new(),
        };
        // rustc checks the names and the number of the parts, at the user's pattern.
        let (read, apart) = match (op.is_struct, op.rest, &items[..]) {
            (true, ..) => {
                let (path, alias) = (&op.path, format_ident!("Fields{}", self.count, span = span));
                let fields =
                    quote_spanned!(path.span()=> <#path<'f> as __rewrite::Pattern<'f>>::Fields);
                (
                    quote!(fields),
                    quote_spanned!(span=> type #alias<'f> = #fields; let #alias #delimited = #whole;),
                )
            }
            (false, Some(_), [_]) => (quote!(operands), quote!(let _ = #whole;)),
            (false, ..) => {
                let (listed, has_rest) = (op.parts.len(), op.rest.is_some());
                let whole = placed(&whole, delimited.span());
                let checked =
                    quote_spanned!(span=> __rewrite::listing::<#listed, #has_rest, _>(#whole));
                (
                    quote!(operands),
                    quote_spanned!(span=> let #delimited = #checked;),
                )
            }
        };
        let rest = self.tests(pending);
        quote!(for #found in &#ways { if let ::std::option::Option::Some(#whole) = #of::#read(#found) { #apart #rest } })
    }

    fn tests(&mut self, mut pending: Pending) -> TokenStream {
        let Some((pattern, local, what)) = pending.pop() else {
            return self.finish();
        };
        match pattern {
            Pattern::Any => self.tests(pending),
            Pattern::Bind(name, inner) => {
                pending.push((inner, local.clone(), what.clone()));
                let Some((_, first, repeated)) =
                    self.bound.iter_mut().find(|(bound, ..)| bound == name)
                else {
                    self.bound.push((name.clone(), local, false));
                    return self.tests(pending);
                };
                *repeated = true;
                let test = quote_spanned!(name.span()=> #local == #first);
                self.test(
                    test,
                    format!("{what} is not the same as the other `{name}`"),
                    pending,
                )
            }
            Pattern::Op(op) => {
                let (of, result) = (as_pattern(&op.path), op.result);
                let step = self.step(format!(
                    "{what} is not from `{}`, or that op has effects",
                    text(&op.path)
                ));
                let operand = placed(&local, op.written.span());
                let parts = self.parts(
                    op,
                    quote!(__rewrite::Found::nested(#of::DESCRIPTION, #operand, #result)),
                    pending,
                );
                quote!(#step #parts)
            }
            Pattern::Some(inner) => {
                let item = self.local();
                pending.push((inner, item.clone(), what.clone()));
                self.test(quote!(let ::std::option::Option::Some(#item) = ::std::clone::Clone::clone(&#local)), format!("{what} is absent"), pending)
            }
            Pattern::List {
                before,
                rest,
                after,
            } => {
                let items: Vec<_> = before
                    .iter()
                    .chain(after)
                    .map(|item| (item, self.local(), format!("an item of {what}")))
                    .collect();
                let mut patterns: Vec<_> = items.iter().map(|(_, item, _)| quote!(#item)).collect();
                let mut owned: Vec<_> = items
                    .iter()
                    .map(|(_, item, _)| quote!(let #item = ::std::clone::Clone::clone(#item);))
                    .collect();
                if let Some(rest) = rest {
                    let middle = self.local();
                    patterns.insert(before.len(), quote!(#middle @ ..));
                    owned.push(quote!(let #middle = #middle.to_vec();));
                    pending.push((rest, middle, format!("the rest of {what}")));
                }
                pending.extend(items.into_iter().rev());
                let (step, rest) = (
                    self.step(format!("{what} has another length")),
                    self.tests(pending),
                );
                quote!(#step if let [#(#patterns),*] = &#local[..] { #(#owned)* #rest })
            }
            Pattern::Literal(literal) => self.test(
                {
                    let part = compared(&local, literal.span());
                    quote_spanned!(literal.span()=> #part == #literal)
                },
                format!("{what} is not {}", text(literal)),
                pending,
            ),
            Pattern::Plain(plain) => self.test(
                {
                    let part = compared(&local, plain.span());
                    quote!(let #plain = #part)
                },
                format!("{what} is not `{}`", text(plain)),
                pending,
            ),
        }
    }

    fn test(&mut self, condition: TokenStream, reason: String, pending: Pending) -> TokenStream {
        let (step, rest) = (self.step(reason), self.tests(pending));
        quote!(#step if #condition { #rest })
    }

    /// The user's names, the guard and the right side.
    fn finish(&mut self) -> TokenStream {
        let names = self.bound.iter().map(|(name, local, repeated)| {
            let used = repeated.then(|| quote!(let _ = &#name;));
            quote!(let #name = ::std::clone::Clone::clone(&#local); #used)
        });
        let (names, attempt, body, found): (Vec<_>, _, _, _) = (
            names.collect(),
            hidden("attempt"),
            self.rule.body,
            &self.found,
        );
        let builder = self.set.builder.map_or_else(
            || quote!(_),
            |builder| quote!(#[allow(unused_variables)] #builder),
        );
        let united = branches::unite(body);
        // A branch may diverge, or be a block.
        let allowed = united
            .as_ref()
            .map(|_| quote!(#[allow(unreachable_code, unused_braces)]));
        let span = body.span();
        // A body that only declines has no type of its own.
        let body = if text(body) == "decline()" {
            quote_spanned!(body.span()=> ::std::convert::identity::<__opsmith::Result<()>>(#body))
        } else {
            united.as_ref().unwrap_or(body).to_token_stream()
        };
        let result = hidden("result");
        let replace = quote_spanned!(span=> #attempt.replace(&[#(#found),*], |#builder| { #allowed let #result = #body; ::std::result::Result::Ok(#result) }));
        let apply = quote!(if #replace? { return ::std::result::Result::Ok(true); });
        let agree = quote!(#attempt.agree(&[#(#found),*]));
        let signs = self.step("its ops read one value with different signs".into());
        match self.rule.guard {
            Some(guard) => {
                let step = self.step(format!("the guard `{}` does not hold", text(guard)));
                let is_builder = |name: &syn::Ident| Some(name) == self.set.builder;
                let inquirer = mentions(guard.to_token_stream(), &is_builder)
                    .map(|name| quote!(let #name = #attempt.inquirer();));
                quote!(#(#names)* #signs if #agree { #step #inquirer if #guard { #apply } })
            }
            None => quote!(#(#names)* #signs if #agree { #apply }),
        }
    }
}
