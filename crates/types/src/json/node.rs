//! A jsonb as a tree: its one spelling, its order, and containment.

use std::borrow::Cow;
use std::collections::HashSet;
use std::iter::repeat_n;

use cohort_wire::{Result, pace};

use super::raw::next_token;
use super::{Raw, deeper, write_string};
use crate::key::{self, Order};
use crate::text::into_string;
use crate::value::make_room;
use crate::{Numeric, Type, Value};

/// To look for more elements than this, an array's scalars are put in a set.
const FEW_ELEMENTS: usize = 8;

/// `==` is SQL's equality, so `1.0` equals `1`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Node<'a> {
    #[default]
    Null,
    String(Cow<'a, str>),
    Number(Numeric),
    Bool(bool),
    Array(Vec<Self>),
    /// Sorted by [`key_order`], with no key twice.
    Object(Vec<Member<'a>>),
}

type Member<'a> = (Cow<'a, str>, Node<'a>);

fn key_order(key: &str) -> (usize, &str) {
    (key.len(), key)
}

impl<'a> Node<'a> {
    /// Reads valid JSON text.
    pub(crate) fn parse(mut text: &'a str) -> Result<Self> {
        Self::read::<true>(next_token(&mut text), &mut text, 0)
    }

    /// Only if `PACED` can it be interrupted.
    fn read<const PACED: bool>(first: &'a str, rest: &mut &'a str, depth: usize) -> Result<Self> {
        if PACED {
            pace::step(rest.len())?;
        }
        let next = |rest: &mut &'a str| match next_token(rest) {
            "," | ":" => Some(next_token(rest)),
            "]" | "}" | "" => None,
            token => Some(token),
        };
        Ok(match first {
            "[" => {
                let (mut items, depth) = (Vec::new(), deeper(depth)?);
                while let Some(token) = next(rest) {
                    items.push(Self::read::<PACED>(token, rest, depth)?);
                }
                Self::Array(items)
            }
            "{" => {
                let (mut members, depth) = (Vec::new(), deeper(depth)?);
                while let Some(key) = next(rest)
                    && let Some(token) = next(rest)
                {
                    members.push((Raw(key).unquoted()?, Self::read::<PACED>(token, rest, depth)?));
                }
                Self::object(members)
            }
            "null" => Self::Null,
            "true" | "false" => Self::Bool(first == "true"),
            _ if first.starts_with('"') => Self::String(Raw(first).unquoted()?),
            _ => Self::Number(Numeric::parse(first)?),
        })
    }

    /// Of equal keys, the last counts.
    pub(crate) fn object(mut members: Vec<Member<'a>>) -> Self {
        members.reverse();
        members.sort_by(|a, b| key_order(&a.0).cmp(&key_order(&b.0)));
        members.dedup_by(|a, b| a.0 == b.0);
        Self::Object(members)
    }

    /// Where a key is among an object's members, or else where it would go.
    pub(crate) fn search(members: &[Member], key: &str) -> Result<usize, usize> {
        members.binary_search_by(|member| key_order(&member.0).cmp(&key_order(key)))
    }

    pub(crate) fn is_scalar(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Object(_))
    }

    /// `@>`: every member or element of `part` is contained in one here, at the same depth.
    pub(crate) fn contains(&self, part: &Self) -> Result<bool> {
        match (self, part) {
            (Self::Object(members), Self::Object(wanted)) => {
                for (key, value) in wanted {
                    if !Self::search(members, key).map_or(Ok(false), |at| members[at].1.contains(value))? {
                        return Ok(false);
                    }
                }
            }
            (Self::Array(items), Self::Array(wanted)) => {
                let scalars = (wanted.len() > FEW_ELEMENTS).then(|| {
                    items.iter().filter(|item| item.is_scalar()).map(Self::key).collect::<HashSet<_>>()
                });
                for value in wanted {
                    pace::step(items.len() * wanted.len())?;
                    let mut answers = items.iter().map(|item| item.contains(value));
                    let is_found = match &scalars {
                        Some(scalars) if value.is_scalar() => scalars.contains(&value.key()),
                        _ => answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))?,
                    };
                    if !is_found {
                        return Ok(false);
                    }
                }
            }
            _ => return Ok(self == part),
        }
        Ok(true)
    }

    pub(crate) fn to_value(&self) -> Result<Value> {
        self.to_text(false)
    }

    /// If `pretty`, each element has an indented line of its own.
    pub(crate) fn to_text(&self, pretty: bool) -> Result<Value> {
        let mut out = Vec::new();
        self.write(&mut out, 0, pretty)?;
        Ok(into_string(out).into())
    }

    fn write(&self, out: &mut Vec<u8>, depth: usize, pretty: bool) -> Result<()> {
        let new_line = |out: &mut Vec<u8>, depth: usize| {
            if pretty {
                out.push(b'\n');
                out.extend(repeat_n(b' ', 4 * depth));
            }
        };
        let (brackets, items, members): (_, &[Self], &[Member]) = match self {
            Self::Array(items) => (b"[]", items, &[]),
            Self::Object(members) => (b"{}", &[], members),
            scalar => {
                match scalar {
                    Self::String(text) => write_string(out, text.as_bytes()),
                    Self::Number(number) => number.write_text(out),
                    Self::Bool(truth) => out.extend(truth.to_string().bytes()),
                    _ => out.extend(b"null"),
                }
                return make_room(out.len());
            }
        };
        let inner = deeper(depth)?;
        out.push(brackets[0]);
        let children = items.iter().map(|item| (None, item));
        for (index, (key, child)) in children.chain(members.iter().map(|m| (Some(&m.0), &m.1))).enumerate() {
            if index > 0 {
                out.extend(if pretty { "," } else { ", " }.bytes());
            }
            new_line(out, inner);
            if let Some(key) = key {
                write_string(out, key.as_bytes());
                out.extend(b": ");
            }
            child.write(out, inner, pretty)?;
        }
        new_line(out, depth);
        out.push(brackets[1]);
        Ok(())
    }

    /// Bytes that sort as the jsonb does. An empty array comes before everything, but only at the top.
    pub(crate) fn sort_key(mut text: &str) -> Vec<u8> {
        if text == "[]" {
            return vec![1];
        }
        Node::read::<false>(next_token(&mut text), &mut text, 0).unwrap_or_default().key()
    }

    fn key(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.append_key(&mut out);
        out
    }

    /// A byte for the kind, and then the scalar, or the count and the contents.
    fn append_key(&self, out: &mut Vec<u8>) {
        let tagged = |out: &mut Vec<u8>, tag, ty, value: Value| {
            out.push(tag);
            key::append(out, ty, &value, Order::ASC);
        };
        match self {
            Self::Null => out.push(2),
            Self::String(text) => tagged(out, 3, Type::TEXT, (**text).into()),
            Self::Number(number) => tagged(out, 4, Type::NUMERIC, number.clone().into()),
            Self::Bool(truth) => out.extend([5, (*truth).into()]),
            Self::Array(items) => {
                tagged(out, 6, Type::INT8, Value::Int(items.len() as i64));
                items.iter().for_each(|item| item.append_key(out));
            }
            Self::Object(members) => {
                tagged(out, 7, Type::INT8, Value::Int(members.len() as i64));
                for (key, value) in members {
                    out.extend(key.bytes().chain([0]));
                    value.append_key(out);
                }
            }
        }
    }
}
