//! Turns the text of a formula into its tree, by precedence climbing. Names are not looked up here.

use std::ops::Range;

use super::function::{Function, NamedFunction};
use super::syntax::{Expression, Formula, Syntax};
use super::token::{Token, tokens};
use crate::{Error, Result};

/// This bounds the stack that the parser needs.
const DEEPEST_NESTING: usize = 50;
/// It is below the precedence of every operator.
const LOWEST_PRECEDENCE: u8 = 0;

impl Formula {
    /// Reads a formula. An error has the span of the mistake.
    pub fn parse(text: &str) -> Result<Self> {
        let mut unread = tokens(text)?;
        unread.reverse();
        let mut parser = Parser { unread, depth: 0 };
        let root = parser.expression(LOWEST_PRECEDENCE)?;
        match parser.next() {
            (Token::End, _) => Ok(Self { root, text: text.into() }),
            (Token::Close, span) => Err(Error::new("this `)` closes nothing").span(span)),
            (token, span) => Err(missing_operator(&token).span(span)),
        }
    }
}

/// The error for a token that stands where an operator is due.
fn missing_operator(found: &Token) -> Error {
    match found {
        Token::Comma => Error::new("this comma separates nothing")
            .help("write decimals with a point, and thousands with no sign: 0.45, 6000"),
        _ => Error::new("an operator is missing before this")
            .help("write `*` for a product, and backticks round a name with spaces"),
    }
}

struct Parser {
    /// The tokens are in reverse, so that the next is the last. The first is `End`, and is never removed.
    unread: Vec<(Token, Range<usize>)>,
    /// How many expressions are open.
    depth: usize,
}

impl Parser {
    fn peek(&self) -> &Token {
        let (token, _) = &self.unread[self.unread.len() - 1];
        token
    }

    fn next(&mut self) -> (Token, Range<usize>) {
        if self.unread.len() > 1 { self.unread.remove(self.unread.len() - 1) } else { self.unread[0].clone() }
    }

    /// Parses operands, and the operators between them that bind more tightly than `outer_precedence`.
    fn expression(&mut self, outer_precedence: u8) -> Result<Expression> {
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(Error::new(format!("the formula is nested more than {DEEPEST_NESTING} deep")));
        }
        let mut left = self.operand()?;
        // After a comparison, this is its right side. It is the middle of `a < b < c`, which means
        // `a < b and b < c`.
        let mut last_compared: Option<Expression> = None;
        while let &Token::Infix(function) = self.peek()
            && function.precedence() > outer_precedence
        {
            let (_, span) = self.next();
            // The exponent of a power takes in further powers and a sign: `2^3^2` is `2^(3^2)`.
            let binds_like = if function == Function::Power { Function::Multiply } else { function };
            let right = self.expression(binds_like.precedence())?;
            if !matches!(function, Function::Compare(_)) {
                last_compared = None;
                left = Expression::infix(function, left, right);
                continue;
            }
            left = match last_compared.replace(right.clone()) {
                None => Expression::infix(function, left, right),
                // The middle is copied, so chains inside chains would double the tree at each level.
                Some(middle) if middle.has_comparison() => {
                    return Err(
                        Error::new("a chain of comparisons cannot have a comparison inside").span(span)
                    );
                }
                Some(middle) => {
                    Expression::infix(Function::And, left, Expression::infix(function, middle, right))
                }
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        let (token, span) = self.next();
        match token {
            Token::Infix(Function::Subtract) => self.prefixed(Function::Negate, span.start),
            Token::Not => self.prefixed(Function::Not, span.start),
            Token::Infix(Function::Add) => self.expression(Function::Negate.precedence()),
            Token::Operand(Syntax::Name(name)) if matches!(self.peek(), Token::Open) => {
                self.call(&name, span)
            }
            Token::Operand(syntax) => Ok(Expression { syntax, span }),
            Token::Open => {
                let inner = self.expression(LOWEST_PRECEDENCE)?;
                Ok(Expression { syntax: inner.syntax, span: span.start..self.close(span)? })
            }
            Token::End => Err(Error::new("the formula ends where a number or a name is due").span(span)),
            _ => Err(Error::new("a number or a name is due here").span(span)),
        }
    }

    /// Parses the operand of a `-` or a `not` that stands at the byte `start`.
    fn prefixed(&mut self, function: Function, start: usize) -> Result<Expression> {
        let operand = self.expression(function.precedence())?;
        let span = start..operand.span.end;
        let syntax = match operand.syntax {
            // The sign belongs to the number: -5 °F is not the opposite of 5 °F in any other unit.
            Syntax::Amount(value, unit) if function == Function::Negate => Syntax::Amount(-value, unit),
            _ => Syntax::Apply(function, vec![operand]),
        };
        Ok(Expression { syntax, span })
    }

    /// Takes the bracket that closes the one at `open`, and returns where it ends.
    fn close(&mut self, open: Range<usize>) -> Result<usize> {
        match self.next() {
            (Token::Close, span) => Ok(span.end),
            (Token::End, _) => Err(Error::new("this `(` is never closed").help("add a `)`").span(open)),
            (token, span) => Err(missing_operator(&token).span(span)),
        }
    }

    /// Parses the brackets and the arguments after the name of a function.
    fn call(&mut self, name: &str, name_span: Range<usize>) -> Result<Expression> {
        let named = NamedFunction::find(name).map_err(|error| error.span(name_span.clone()))?;
        let (_, open) = self.next();
        let mut arguments = vec![self.expression(LOWEST_PRECEDENCE)?];
        while matches!(self.peek(), Token::Comma) {
            self.next();
            arguments.push(self.expression(LOWEST_PRECEDENCE)?);
        }
        let span = name_span.start..self.close(open)?;
        named.check_arguments(name, arguments.len()).map_err(|error| error.span(span.clone()))?;
        Ok(Expression { syntax: Syntax::Apply(named.function, arguments), span })
    }
}
