//! Parses Toy, a language of `f64` tensors, structs of them, and functions that take any shape.

use std::iter::Peekable;
use std::vec::IntoIter;

/// A line and a column.
pub type Place = (u32, u32);

#[derive(Debug)]
pub struct Mistake(pub Place, pub String);

#[derive(Debug, Default)]
pub struct Program {
    pub structs: Vec<(String, Vec<Variable>)>,
    pub functions: Vec<Function>,
}

#[derive(Debug)]
pub struct Function {
    pub place: Place,
    pub name: String,
    pub parameters: Vec<Variable>,
    pub body: Vec<Statement>,
}

/// A tensor, unless it names a struct.
#[derive(Debug)]
pub struct Variable {
    pub place: Place,
    pub name: String,
    pub structure: Option<String>,
    pub shape: Option<Vec<usize>>,
}

#[derive(Debug)]
pub enum Statement {
    Let(Variable, Expression),
    Return(Place, Option<Expression>),
    Evaluate(Expression),
}

#[derive(Debug)]
pub struct Expression(pub Place, pub Kind);

#[derive(Debug)]
pub enum Kind {
    /// A shape and its numbers.
    Tensor(Vec<usize>, Vec<f64>),
    Struct(Vec<Expression>),
    Name(String),
    Field(Box<Expression>, String),
    /// Also an operator, whose name is its symbol.
    Call(String, Vec<Expression>),
}

/// Deeper brackets could overflow the stack.
const DEEPEST: usize = 100;

fn tokens(text: &str) -> Vec<(Place, &str)> {
    let mut all = Vec::new();
    for (line, whole) in (1..).zip(text.lines()) {
        let code = whole.split('#').next().unwrap_or_default();
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let goes_on = |it: char| {
                it.is_ascii_alphanumeric() || it == '_' || it == '.' && first.is_ascii_digit()
            };
            let length = rest
                .find(|it| !goes_on(it))
                .unwrap_or(rest.len())
                .max(first.len_utf8());
            all.push((
                (line, (code.len() - rest.len() + 1) as u32),
                &rest[..length],
            ));
            rest = rest[length..].trim_start();
        }
    }
    all
}

struct Parser<'t> {
    tokens: Peekable<IntoIter<(Place, &'t str)>>,
    end: Place,
    depth: usize,
}

type Parsed<T> = Result<T, Mistake>;

pub fn parse(text: &str) -> Parsed<Program> {
    let (tokens, end) = (
        tokens(text).into_iter().peekable(),
        (text.lines().count() as u32, 1),
    );
    let (mut parser, mut program) = (
        Parser {
            tokens,
            end,
            depth: 0,
        },
        Program::default(),
    );
    while parser.tokens.peek().is_some() {
        if parser.eat("struct") {
            let name = parser.name()?;
            program
                .structs
                .push((name, parser.block(Parser::variable)?));
        } else {
            let place = parser.place();
            parser.expect("def")?;
            let name = parser.name()?;
            let parameters = parser.list(["(", ")"], Parser::variable)?;
            let body = parser.block(Parser::statement)?;
            program.functions.push(Function {
                place,
                name,
                parameters,
                body,
            });
        }
    }
    Ok(program)
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

impl Parser<'_> {
    fn place(&mut self) -> Place {
        self.tokens.peek().map_or(self.end, |&(place, _)| place)
    }

    fn sees(&mut self, wanted: &str) -> bool {
        self.tokens
            .peek()
            .is_some_and(|&(_, token)| token == wanted)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.tokens.next_if(|&(_, token)| token == wanted).is_some()
    }

    /// What `read` makes of the next token.
    fn next<T>(&mut self, what: &str, read: impl Fn(&str) -> Option<T>) -> Parsed<T> {
        let (place, found) = (self.place(), self.tokens.next());
        found
            .and_then(|(_, token)| read(token))
            .ok_or_else(|| Mistake(place, format!("expected {what}")))
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        self.next(&format!("`{wanted}`"), |token| {
            (token == wanted).then_some(())
        })
    }

    fn name(&mut self) -> Parsed<String> {
        self.next("a name", |token| is_name(token).then(|| token.into()))
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn block<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            if !self.eat(";") {
                items.push(item(self)?);
                self.expect(";")?;
            }
        }
        Ok(items)
    }

    /// Whether two names follow, as in `var a` or `Pair p`.
    fn sees_declaration(&self) -> bool {
        self.tokens
            .clone()
            .take(2)
            .filter(|(_, token)| is_name(token))
            .count()
            == 2
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let place = self.place();
        let kind = self.sees_declaration().then(|| self.name()).transpose()?;
        let name = self.name()?;
        let size = |parser: &mut Self| {
            parser.next("a size above 0", |token| {
                token.parse().ok().filter(|&size| size > 0)
            })
        };
        let shape = self
            .sees("<")
            .then(|| self.list(["<", ">"], size))
            .transpose()?;
        Ok(Variable {
            place,
            name,
            structure: kind.filter(|kind| kind != "var"),
            shape,
        })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let place = self.place();
        if self.eat("return") {
            let value = (!self.sees(";")).then(|| self.expression()).transpose()?;
            return Ok(Statement::Return(place, value));
        }
        if !self.sees_declaration() {
            return self.expression().map(Statement::Evaluate);
        }
        let variable = self.variable()?;
        self.expect("=")?;
        Ok(Statement::Let(variable, self.expression()?))
    }

    fn expression(&mut self) -> Parsed<Expression> {
        if self.depth == DEEPEST {
            return Err(Mistake(self.place(), "this is nested too deeply".into()));
        }
        self.depth += 1;
        let sum = self.chain("+", |parser| parser.chain("*", Self::access));
        self.depth -= 1;
        sum
    }

    fn chain(
        &mut self,
        operator: &str,
        item: impl Fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Expression> {
        let (mut items, place) = (vec![item(self)?], self.place());
        while self.eat(operator) {
            items.push(item(self)?);
        }
        Ok(if items.len() == 1 {
            items.remove(0)
        } else {
            Expression(place, Kind::Call(operator.into(), items))
        })
    }

    fn access(&mut self) -> Parsed<Expression> {
        let mut whole = self.primary()?;
        while self.eat(".") {
            whole = Expression(self.place(), Kind::Field(whole.into(), self.name()?));
        }
        Ok(whole)
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let place = self.place();
        let kind = match self.tokens.peek().map_or("", |&(_, token)| token) {
            "(" => {
                self.expect("(")?;
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            "{" => Kind::Struct(self.list(["{", "}"], Self::expression)?),
            "[" => stack(self.list(["[", "]"], Self::expression)?).ok_or_else(|| {
                Mistake(
                    place,
                    "a tensor lists numbers, or tensors of one shape".into(),
                )
            })?,
            token if is_name(token) => match self.name()? {
                name if self.sees("(") => {
                    Kind::Call(name, self.list(["(", ")"], Self::expression)?)
                }
                name => Kind::Name(name),
            },
            _ => Kind::Tensor(
                Vec::new(),
                vec![self.next("an expression", |token| token.parse().ok())?],
            ),
        };
        Ok(Expression(place, kind))
    }
}

fn stack(rows: Vec<Expression>) -> Option<Kind> {
    let (count, mut inner, mut all) = (rows.len(), None, Vec::new());
    for Expression(_, row) in rows {
        match row {
            Kind::Tensor(shape, numbers) if *inner.get_or_insert(shape.clone()) == shape => {
                all.extend(numbers)
            }
            _ => return None,
        }
    }
    Some(Kind::Tensor([vec![count], inner?].concat(), all))
}
