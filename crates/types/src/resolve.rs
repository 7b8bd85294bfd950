//! Choosing among overloads, and finding the type that several expressions share.
//!
//! The overloads that the arguments can reach by implicit casts are thinned out, step by step, until one
//! is left:
//!
//! 1. Keep those that match the most arguments exactly.
//! 2. Keep those that take a preferred type in the most places where a cast is needed.
//! 3. Where an argument is unknown, keep those that take a string there, or else the one category that
//!    all take; and within that category, the preferred type.
//! 4. If all known arguments have one type, keep those that work with the unknown ones of that type too.

use cohort_wire::{Error, Result, error};

use crate::function::missing::is_missing;
use crate::{Cast, CastContext, Category, Type};

/// What resolution needs to know of a function or operator. Also implemented for `&T`.
pub trait Signature {
    fn args(&self) -> &[Type];

    fn result(&self) -> Type;

    /// Whether the last argument may be given once or more.
    fn is_variadic(&self) -> bool {
        false
    }
}

impl<T: Signature + ?Sized> Signature for &T {
    fn args(&self) -> &[Type] {
        (**self).args()
    }

    fn result(&self) -> Type {
        (**self).result()
    }

    fn is_variadic(&self) -> bool {
        (**self).is_variadic()
    }
}

#[derive(Clone, Debug)]
pub struct Resolved<F> {
    pub function: F,
    /// The type that each argument must be cast to, implicitly. None is polymorphic or unknown.
    pub args: Vec<Type>,
    pub result: Type,
}

enum Failure {
    NoMatch,
    Ambiguous,
}

/// Picks among the overloads of `name`, or fails with 42883, 42725 or (if only PostgreSQL has it) 0A000.
pub fn resolve_function<F: Signature>(
    name: &str,
    overloads: impl IntoIterator<Item = F>,
    args: &[Type],
) -> Result<Resolved<F>> {
    let mut overloads = overloads.into_iter().peekable();
    let has_overloads = overloads.peek().is_some();
    let function = choose(overloads, args, args).map_err(|failure| {
        let call = format!("{name}({})", args.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
        match failure {
            Failure::NoMatch if is_missing(name, has_overloads, args) => {
                Error::unsupported(format_args!("function {name}"))
            }
            Failure::NoMatch => error!(UNDEFINED_FUNCTION, "function {call} does not exist").with_hint(
                "No function matches the given name and argument types. \
                 You might need to add explicit type casts.",
            ),
            Failure::Ambiguous => error!(AMBIGUOUS_FUNCTION, "function {call} is not unique").with_hint(
                "Could not choose a best candidate function. \
                 You might need to add explicit type casts.",
            ),
        }
    })?;
    instantiate(function, args)
}

/// Likewise for a prefix operator (one argument) or an infix one (two).
pub fn resolve_operator<F: Signature>(
    symbol: &str,
    overloads: impl IntoIterator<Item = F>,
    args: &[Type],
) -> Result<Resolved<F>> {
    // An unknown operand is first taken to have the other's type.
    let exact = match *args {
        [Type::UNKNOWN, known] | [known, Type::UNKNOWN] => &[known, known],
        _ => args,
    };
    let operator = choose(overloads, args, exact).map_err(|failure| {
        let (call, hint) = match args {
            [left, right] => {
                (format!("{left} {symbol} {right}"), "types. You might need to add explicit type casts")
            }
            _ => (
                format!("{symbol} {}", args.first().unwrap_or(&Type::UNKNOWN)),
                "type. You might need to add an explicit type cast",
            ),
        };
        match failure {
            Failure::NoMatch if is_missing(symbol, true, args) => {
                Error::unsupported(format_args!("operator {symbol}"))
            }
            Failure::NoMatch => error!(UNDEFINED_FUNCTION, "operator does not exist: {call}")
                .with_hint(format!("No operator matches the given name and argument {hint}.")),
            Failure::Ambiguous => error!(AMBIGUOUS_FUNCTION, "operator is not unique: {call}").with_hint(
                "Could not choose a best candidate operator. You might need to add explicit type casts.",
            ),
        }
    })?;
    instantiate(operator, args)
}

/// The type that the branches of a `construct`, such as `"CASE"` or `"UNION"`, are all cast to.
pub fn common_type(construct: &str, types: &[Type]) -> Result<Type> {
    let common = select_common(types.iter().copied())
        .map_err(|(a, b)| error!(DATATYPE_MISMATCH, "{construct} types {a} and {b} cannot be matched"))?;
    match types.iter().find(|&&ty| !is_implicit(ty, common)) {
        Some(ty) => Err(error!(CANNOT_COERCE, "{construct} could not convert type {ty} to {common}")),
        None => Ok(common),
    }
}

/// Fails with two types of different categories.
fn select_common(types: impl Iterator<Item = Type>) -> Result<Type, (Type, Type)> {
    let mut known = types.filter(|&ty| ty != Type::UNKNOWN);
    let first = known.next().unwrap_or(Type::TEXT);
    known.try_fold(first, |best, next| {
        if best.category() != next.category() {
            return Err((best, next));
        }
        let widens = !best.is_preferred() && is_implicit(best, next) && !is_implicit(next, best);
        Ok(if widens { next } else { best })
    })
}

pub(crate) fn is_implicit(from: Type, to: Type) -> bool {
    Cast::find(from, to, CastContext::Implicit).is_some()
}

fn parameter(function: &impl Signature, position: usize) -> Type {
    function.args()[position.min(function.args().len() - 1)]
}

/// Each argument's type beside its parameter's.
fn pairs(function: &impl Signature, args: &[Type]) -> impl Iterator<Item = (Type, Type)> + Clone {
    args.iter().enumerate().map(move |(position, &arg)| (arg, parameter(function, position)))
}

fn choose<F: Signature>(
    overloads: impl IntoIterator<Item = F>,
    args: &[Type],
    exact: &[Type],
) -> Result<F, Failure> {
    let mut left = Vec::new();
    for function in overloads {
        let count = function.args().len();
        if function.args() == exact {
            return Ok(function);
        }
        if count == args.len() || function.is_variadic() && (1..args.len()).contains(&count) {
            left.push(function);
        }
    }
    left.retain(|function| Bindings::of(function, args).is_some());
    keep_best(&mut left, |function| pairs(function, args).filter(|(arg, wanted)| arg == wanted).count());
    let suits = |&(arg, wanted): &(Type, Type)| {
        arg == wanted || wanted.is_preferred() && wanted.category() == arg.category()
    };
    keep_best(&mut left, |function| pairs(function, args).filter(suits).count());
    if left.len() > 1 {
        guess_categories(&mut left, args);
    }
    let mut known = args.iter().filter(|&&arg| arg != Type::UNKNOWN);
    if left.len() > 1
        && let Some(&only) = known.next()
        && known.all(|&arg| arg == only)
    {
        keep_best(&mut left, |function| Bindings::of(function, &vec![only; args.len()]).is_some());
    }
    match left.pop() {
        Some(function) if left.is_empty() => Ok(function),
        Some(_) => Err(Failure::Ambiguous),
        None => Err(Failure::NoMatch),
    }
}

fn keep_best<F, S: Ord>(overloads: &mut Vec<F>, score: impl Fn(&F) -> S) {
    let best = overloads.iter().map(&score).max();
    overloads.retain(|function| Some(score(function)) == best);
}

/// Step 3 of the module's list. It decides for all unknown arguments or for none.
fn guess_categories<F: Signature>(overloads: &mut Vec<F>, args: &[Type]) {
    let guess = |position: usize| {
        let wanted = || overloads.iter().map(move |function| parameter(function, position));
        let first = wanted().next()?.category();
        let category = if wanted().any(Type::is_string) {
            Category::String
        } else {
            wanted().all(|ty| ty.category() == first).then_some(first)?
        };
        Some((position, category, wanted().any(|ty| ty.category() == category && ty.is_preferred())))
    };
    let unknown = (0..args.len()).filter(|&position| args[position] == Type::UNKNOWN);
    if let Some(guesses) = unknown.map(guess).collect::<Option<Vec<_>>>() {
        keep_best(overloads, |function| {
            guesses.iter().all(|&(position, category, preferred)| {
                let wanted = parameter(function, position);
                wanted.category() == category && wanted.is_preferred() == preferred
            })
        });
    }
}

/// What the polymorphic types of a signature stand for in one call.
struct Bindings {
    /// For anyelement, anynonarray, anyenum and the elements of anyarray: all arguments must agree exactly.
    element: Option<Type>,
    /// For anycompatible and the elements of anycompatiblearray: the arguments' common type.
    compatible: Type,
}

impl Bindings {
    /// `None` if the arguments do not fit the signature.
    fn of(function: &impl Signature, args: &[Type]) -> Option<Self> {
        let (mut element, mut compatible) = (None, Vec::new());
        for (arg, wanted) in pairs(function, args).filter(|&(arg, _)| arg != Type::UNKNOWN) {
            let mut agrees = |ty| *element.get_or_insert(ty) == ty;
            let fits = match wanted {
                Type::ANY => true,
                Type::ANYELEMENT => agrees(arg),
                Type::ANYNONARRAY => !arg.is_array() && agrees(arg),
                Type::ANYENUM => arg.is_enum() && agrees(arg),
                Type::ANYARRAY => agrees(arg.element()?),
                Type::ANYCOMPATIBLE | Type::ANYCOMPATIBLEARRAY => {
                    compatible.push(if wanted == Type::ANYCOMPATIBLE { arg } else { arg.element()? });
                    true
                }
                _ => is_implicit(arg, wanted),
            };
            fits.then_some(())?;
        }
        if element.is_none() && function.args().contains(&Type::ANYENUM) {
            return None;
        }
        let common = select_common(compatible.iter().copied()).ok()?;
        compatible.iter().all(|&ty| is_implicit(ty, common)).then_some(Self { element, compatible: common })
    }

    fn substitute(&self, ty: Type) -> Result<Type> {
        let element = || self.element.ok_or_else(undetermined);
        let array = |element: Type| {
            let array = element.array().filter(|_| !element.is_array());
            array.ok_or_else(|| error!(UNDEFINED_OBJECT, "could not find array type for data type {element}"))
        };
        match ty {
            Type::ANYELEMENT | Type::ANYNONARRAY | Type::ANYENUM => element(),
            Type::ANYARRAY => array(element()?),
            Type::ANYCOMPATIBLE => Ok(self.compatible),
            Type::ANYCOMPATIBLEARRAY => array(self.compatible),
            _ => Ok(ty),
        }
    }
}

fn undetermined() -> Error {
    error!(DATATYPE_MISMATCH, "could not determine polymorphic type because input has type unknown")
}

fn instantiate<F: Signature>(function: F, args: &[Type]) -> Result<Resolved<F>> {
    let bindings = Bindings::of(&function, args).ok_or_else(undetermined)?;
    let concrete = |pair| match pair {
        (Type::UNKNOWN, Type::ANY) => Ok(Type::TEXT),
        (arg, Type::ANY) => Ok(arg),
        (_, wanted) => bindings.substitute(wanted),
    };
    let args = pairs(&function, args).map(concrete).collect::<Result<_>>()?;
    Ok(Resolved { result: bindings.substitute(function.result())?, function, args })
}
