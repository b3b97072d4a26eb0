//! From the text of a formula to its tree. Names are not looked up here.

use std::ops::Range;

use super::token::{Token, token};
use crate::{Error, Result, Unit};

/// These bound the depth of the tree, and so the stack that every walk over it needs.
const MOST_TOKENS: usize = 1000;
const DEEPEST_NESTING: usize = 50;

#[derive(Clone, Debug)]
pub struct Formula {
    pub(super) root: Expression,
    pub(super) text: String,
}

#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub syntax: Syntax,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Number(f64),
    /// A number with a unit.
    Amount(f64, Unit),
    Text(String),
    Name(String),
    /// An operator or a function, and its arguments.
    Apply(Function, Vec<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Negate,
    Compare(Comparison),
    And,
    Or,
    Not,
    Abs,
    Sqrt,
    Exp,
    Ln,
    Log10,
    Sin,
    Cos,
    Tan,
    Atan,
    Floor,
    Ceil,
    Round,
    Min,
    Max,
    If,
    Missing,
    Coalesce,
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

/// Each function's name, with the fewest and the most arguments that it takes.
const FUNCTIONS: &[(&str, Function, usize, usize)] = &[
    ("abs", Function::Abs, 1, 1),
    ("sqrt", Function::Sqrt, 1, 1),
    ("pow", Function::Power, 2, 2),
    ("exp", Function::Exp, 1, 1),
    ("ln", Function::Ln, 1, 1),
    ("log10", Function::Log10, 1, 1),
    ("sin", Function::Sin, 1, 1),
    ("cos", Function::Cos, 1, 1),
    ("tan", Function::Tan, 1, 1),
    ("atan", Function::Atan, 1, 1),
    ("floor", Function::Floor, 1, 1),
    ("ceil", Function::Ceil, 1, 1),
    ("round", Function::Round, 1, 2),
    ("min", Function::Min, 2, usize::MAX),
    ("max", Function::Max, 2, usize::MAX),
    ("if", Function::If, 3, 3),
    ("missing", Function::Missing, 1, 1),
    ("coalesce", Function::Coalesce, 2, usize::MAX),
    ("number", Function::Number, 1, 1),
];

/// How tightly an operator binds.
fn strength(function: Function) -> u8 {
    match function {
        Function::Or => 1,
        Function::And => 2,
        Function::Not => 3,
        Function::Compare(_) => 4,
        Function::Add | Function::Subtract => 5,
        Function::Multiply | Function::Divide => 6,
        Function::Negate => 7,
        _ => 8,
    }
}

struct Parser {
    /// In reverse, so that the next is the last. The first is always `End`.
    tokens: Vec<(Token, Range<usize>)>,
    depth: usize,
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self> {
        let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
        while let Some(first) = rest.chars().next() {
            let start = text.len() - rest.len();
            if tokens.len() == MOST_TOKENS {
                return Err(Error::new(format!(
                    "the formula has more than {MOST_TOKENS} names, numbers and signs"
                )));
            }
            let (token, length) = token(rest).map_err(|error| error.span(start..start + first.len_utf8()))?;
            tokens.push((token, start..start + length));
            rest = rest[length..].trim_start();
        }
        tokens.push((Token::End, tokens.last().map_or(0..0, |(_, span)| span.clone())));
        tokens.reverse();
        let mut parser = Parser { tokens, depth: 0 };
        let expression = parser.expression(0)?;
        match parser.next() {
            (Token::End, _) => Ok(Self { root: expression, text: text.into() }),
            (Token::Close, span) => Err(Error::new("this `)` closes nothing").span(span)),
            (token, span) => Err(missing_operator(&token).span(span)),
        }
    }
}

fn missing_operator(found: &Token) -> Error {
    match found {
        Token::Comma => Error::new("this comma separates nothing")
            .help("write decimals with a point, and thousands with no sign: 0.45, 6000"),
        _ => Error::new("an operator is missing before this")
            .help("write `*` for a product, and backticks round a name with spaces"),
    }
}

fn apply(function: Function, left: Expression, right: Expression) -> Expression {
    Expression { span: left.span.start..right.span.end, syntax: Syntax::Apply(function, vec![left, right]) }
}

impl Parser {
    fn peek(&self) -> &Token {
        &self.tokens[self.tokens.len() - 1].0
    }

    fn next(&mut self) -> (Token, Range<usize>) {
        if self.tokens.len() > 1 { self.tokens.remove(self.tokens.len() - 1) } else { self.tokens[0].clone() }
    }

    /// Parses operators that bind more tightly than `weakest`.
    fn expression(&mut self, weakest: u8) -> Result<Expression> {
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(Error::new(format!("the formula is nested more than {DEEPEST_NESTING} deep")));
        }
        let mut left = self.operand()?;
        // The middle of `a < b < c`, which means `a < b and b < c`.
        let mut middle: Option<Expression> = None;
        while let &Token::Infix(function) = self.peek() {
            if strength(function) <= weakest {
                break;
            }
            let (_, span) = self.next();
            let binds = if function == Function::Power { Function::Multiply } else { function };
            let right = self.expression(strength(binds))?;
            let compares = matches!(function, Function::Compare(_));
            // The middle is copied, so chains inside chains would double the tree at each level.
            if compares && middle.as_ref().is_some_and(Expression::compares) {
                return Err(Error::new("a chain of comparisons cannot have a comparison inside").span(span));
            }
            left = match std::mem::replace(&mut middle, compares.then(|| right.clone())) {
                Some(middle) if compares => apply(Function::And, left, apply(function, middle, right)),
                _ => apply(function, left, right),
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        let (token, span) = self.next();
        let mut prefix = |function| {
            let operand = self.expression(strength(function))?;
            let span = span.start..operand.span.end;
            Ok(match operand.syntax {
                Syntax::Amount(value, unit) if function == Function::Negate => {
                    Expression { span, syntax: Syntax::Amount(-value, unit) }
                }
                _ => Expression { span, syntax: Syntax::Apply(function, vec![operand]) },
            })
        };
        match token {
            Token::Infix(Function::Subtract) => prefix(Function::Negate),
            Token::Not => prefix(Function::Not),
            Token::Infix(Function::Add) => self.expression(strength(Function::Negate)),
            Token::Operand(Syntax::Name(name)) if matches!(self.peek(), Token::Open) => {
                self.call(&name, span)
            }
            Token::Operand(syntax) => Ok(Expression { syntax, span }),
            Token::Open => {
                let inner = self.expression(0)?;
                Ok(Expression { syntax: inner.syntax, span: span.start..self.close(span)? })
            }
            Token::End => Err(Error::new("the formula ends where a number or a name is due").span(span)),
            _ => Err(Error::new("a number or a name is due here").span(span)),
        }
    }

    /// Takes the bracket that closes the one at `open`, and returns where it ends.
    fn close(&mut self, open: Range<usize>) -> Result<usize> {
        match self.next() {
            (Token::Close, span) => Ok(span.end),
            (Token::End, _) => Err(Error::new("this `(` is never closed").help("add a `)`").span(open)),
            (token, span) => Err(missing_operator(&token).span(span)),
        }
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Result<Expression> {
        let Some(&(_, function, fewest, most)) = FUNCTIONS.iter().find(|f| f.0.eq_ignore_ascii_case(name))
        else {
            let error = Error::new(format!("there is no function `{name}`")).span(span);
            return Err(match name.eq_ignore_ascii_case("log") {
                true => error.help("write `ln` or `log10`"),
                false => error.suggest(name, FUNCTIONS.iter().map(|function| function.0)),
            });
        };
        let (_, open) = self.next();
        let mut arguments = vec![self.expression(0)?];
        while matches!(self.peek(), Token::Comma) {
            self.next();
            arguments.push(self.expression(0)?);
        }
        let span = span.start..self.close(open)?;
        if !(fewest..=most).contains(&arguments.len()) {
            let due = match most {
                usize::MAX => format!("{fewest} arguments or more"),
                _ if fewest < most => format!("{fewest} or {most} arguments"),
                _ => crate::names::count(most, "argument"),
            };
            return Err(Error::new(format!("`{name}` takes {due}, not {}", arguments.len())).span(span));
        }
        Ok(Expression { syntax: Syntax::Apply(function, arguments), span })
    }
}

impl Expression {
    fn compares(&self) -> bool {
        let Syntax::Apply(function, arguments) = &self.syntax else { return false };
        matches!(function, Function::Compare(_)) || arguments.iter().any(Self::compares)
    }

    fn names<'a>(&'a self, found: &mut Vec<&'a str>) {
        match &self.syntax {
            Syntax::Name(name) if !found.contains(&name.as_str()) => found.push(name),
            Syntax::Apply(_, arguments) => arguments.iter().for_each(|argument| argument.names(found)),
            _ => {}
        }
    }
}

impl Formula {
    /// The names that the formula uses, each once, in the order in which they first appear. The constants
    /// `pi`, `true` and `false` are left out.
    pub fn names(&self) -> Vec<&str> {
        let mut found = Vec::new();
        self.root.names(&mut found);
        found.retain(|name| !matches!(*name, "pi" | "true" | "false"));
        found
    }
}
