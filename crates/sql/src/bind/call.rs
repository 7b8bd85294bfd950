//! Calls: finding the function, and binding those that are plain or return a set.

use std::rc::Rc;

use cohort_syntax::ast;
use cohort_types::function::{self, Function};
use cohort_types::{Cast, CastContext, NO_TYPMOD, Signature, Type, resolve_function};
use cohort_wire::{Error, Result, error};

use super::expr::array_of;
use super::record::shared_shape;
use super::{Binder, Clause, Limit, Origin, ordered_set, window};
use crate::catalog::PG_CATALOG;
use crate::functions::{self, Callee, Routine};
use crate::plan::{Expr, Op};

pub(super) const LATERAL_HINT: &str =
    "You might be able to move the set-returning function into a LATERAL FROM item.";

impl Binder<'_> {
    /// Casts arguments to the types that resolution has chosen for them.
    pub(super) fn arguments(&mut self, args: Vec<Expr>, types: &[Type]) -> Result<Vec<Expr>> {
        args.into_iter().zip(types).map(|(arg, &ty)| self.implicit(arg, ty)).collect()
    }

    pub(super) fn call(&mut self, call: &ast::Call, offset: u32) -> Result<Expr> {
        let expr = self.set_or_value(call, offset)?;
        if matches!(&expr.op, Op::Call(callee) if callee.returns_set()) {
            self.set_call(expr)
        } else {
            Ok(expr)
        }
    }

    /// Binds a call, and leaves one that returns a set as it is.
    pub(super) fn set_or_value(&mut self, call: &ast::Call, offset: u32) -> Result<Expr> {
        let args = self.exprs(&call.args)?;
        self.apply(call, args, offset)
    }

    /// Calls a function of `pg_catalog` on the binder's own behalf.
    pub(super) fn builtin(&mut self, name: &str, args: Vec<Expr>, offset: u32) -> Result<Expr> {
        let (callee, args) = self.resolve_among(name, functions::named(name), args, offset)?;
        let result = callee.result;
        Ok(Expr::new(Op::Call(callee), args, result, offset))
    }

    /// Picks an overload, and casts the arguments for it.
    pub(super) fn resolve_among(
        &mut self,
        name: &str,
        overloads: impl IntoIterator<Item = Routine>,
        args: Vec<Expr>,
        offset: u32,
    ) -> Result<(Rc<Callee>, Vec<Expr>)> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let resolved = resolve_function(name, overloads, &types).map_err(|error| error.at(offset))?;
        let args = self.arguments(args, &resolved.args)?;
        Ok((
            Rc::new(Callee { routine: resolved.function, args: resolved.args, result: resolved.result }),
            args,
        ))
    }

    /// A call whose last argument is an array marked VARIADIC.
    fn spread(&mut self, call: &ast::Call, mut args: Vec<Expr>, offset: u32) -> Result<Expr> {
        let mut array = args.pop().expect("VARIADIC marks an argument");
        if array.ty == Type::UNKNOWN {
            array = self.implicit(array, Type::TEXT_ARRAY)?;
        }
        let refusal = || error!(DATATYPE_MISMATCH, "VARIADIC argument must be an array").at(array.start());
        args.push(Expr::null(array.ty.element().ok_or_else(refusal)?, offset));
        let count = args.len();
        let overloads = functions::named(&call.name.name)
            .filter(|routine| routine.is_variadic() && routine.args().len() == count);
        let (callee, mut args) = self.resolve_among(&call.name.to_string(), overloads, args, offset)?;
        args[count - 1] = self.implicit(array, array_of(callee.args[count - 1], offset)?)?;
        let result = callee.result;
        Ok(Expr::new(Op::Spread(callee), args, result, offset))
    }

    /// The rest of [`Self::set_or_value`], once the arguments are bound.
    pub(super) fn apply(&mut self, call: &ast::Call, mut args: Vec<Expr>, offset: u32) -> Result<Expr> {
        let name = &call.name;
        let is_builtin = self.is_builtin(name)?;
        if is_builtin && (call.within_group || ordered_set::is_known(&name.name)) {
            return self.ordered_set(call, args, offset);
        }
        if name.name == "grouping" && *call == ast::Call::plain(name.clone(), call.args.clone()) && is_builtin
        {
            return self.grouping_call(args, offset);
        }
        if is_builtin && call.variadic && call.over.is_none() && call.filter.is_none() {
            return self.spread(call, args, offset);
        }
        if !call.arg_names.is_empty() {
            args = by_position(call, args, offset)?;
        }
        let mut types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let overloads = window::overloads(&name.name);
        if is_builtin && !overloads.is_empty() {
            let resolved =
                resolve_function(&name.to_string(), overloads, &types).map_err(|error| error.at(offset))?;
            let missing =
                || error!(WRONG_OBJECT_TYPE, "window function {name} requires an OVER clause").at(offset);
            let (over, args) =
                (call.over.as_ref().ok_or_else(missing)?, self.arguments(args, &resolved.args)?);
            self.note_call(call, &resolved.args);
            return self.window_call(call, over, resolved.function.3, args, resolved.result, offset);
        }
        let overloads = functions::named(&name.name).filter(|_| is_builtin);
        let resolved = match resolve_function(&name.to_string(), overloads, &types) {
            Ok(resolved) => resolved,
            Err(_) if is_builtin && functions::is_missing(&name.name) => {
                return Err(Error::unsupported(format_args!("function {}", name.name)).at(offset));
            }
            // A type's name serves as a function that casts to it.
            Err(error) => {
                let ty = Type::from_name(&name.name).filter(|_| is_builtin && args.len() == 1);
                let ty = ty.filter(|&ty| Cast::find(types[0], ty, CastContext::Explicit).is_some());
                let ty = ty.ok_or_else(|| error.at(offset))?;
                return self.explicit(args.remove(0), ty, NO_TYPMOD, offset);
            }
        };
        if !resolved.function.takes_unknown() {
            types = resolved.args;
            args = self.arguments(args, &types)?;
        }
        self.note_call(call, &types);
        let callee = Rc::new(Callee { routine: resolved.function, args: types, result: resolved.result });
        if callee.is_aggregate() {
            let typmod = shared_shape(&args, callee.result);
            return Ok(self.aggregate(call, callee, args, offset)?.with_typmod(typmod));
        }
        check_undecorated(call).map_err(|error| error.at(offset))?;
        let mut typmod = shared_shape(&args, callee.result);
        if let columns @ [_, _, ..] = &callee.columns()[..] {
            typmod = self
                .shape_typmod(columns.iter().map(|&(name, ty)| (name.to_owned(), ty, NO_TYPMOD)).collect());
        }
        Ok(Expr::new(Op::Call(callee), args, resolved.result, offset).with_typmod(typmod))
    }

    /// Whether the name is looked up in the system schema where such a function would be.
    fn is_builtin(&self, name: &ast::QualifiedName) -> Result<bool> {
        if name.database.as_ref().is_some_and(|database| database != self.session.database()) {
            return Err(super::cross_database(name).at(name.offset));
        }
        self.session.catalog.check_schema(name).map_err(|error| error.at(name.offset))?;
        let home =
            if functions::schema(&name.name) == PG_CATALOG { "pg_catalog" } else { "information_schema" };
        Ok(name.schema.as_ref().is_none_or(|schema| schema == home))
    }

    /// Adds a set-returning call to the current query, and returns a reference to its current value.
    fn set_call(&mut self, call: Expr) -> Result<Expr> {
        match self.scope().clause {
            Clause::Targets | Clause::InsertRow | Clause::GroupBy => {}
            Clause::FromFunction => {
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "set-returning functions must appear at top level of FROM"
                )
                .at(call.offset));
            }
            clause => {
                let place = clause.name();
                return Err(error!(
                    FEATURE_NOT_SUPPORTED,
                    "set-returning functions are not allowed in {place}"
                )
                .at(call.offset));
            }
        }
        let mut level = 0;
        call.visit(&mut |node| {
            if let Some(Origin::Set(inner)) = self.slot_info(node).map(|info| info.origin) {
                level = level.max(inner + 1);
            }
        });
        let mut sets = std::mem::take(&mut self.scope().sets);
        sets.resize_with(sets.len().max(level + 1), Vec::new);
        let known = sets[level].iter().find(|(_, known)| !call.is_volatile() && self.same(known, &call));
        let (ty, typmod, offset) = (call.ty, call.typmod, call.offset);
        let slot = match known {
            Some(&(slot, _)) => slot,
            None => sets[level].push_mut((self.new_slot(Origin::Set(level), self.depth()), call)).0,
        };
        Limit::SET_CALLS.check(sets[level].len())?;
        self.scope().sets = sets;
        Ok(Expr::slot(slot, ty, offset).with_typmod(typmod))
    }
}

/// Refuses what only the call of an aggregate or a window function may have.
fn check_undecorated(call: &ast::Call) -> Result<()> {
    let name = &call.name;
    let (what, kind) = if call.over.is_some() {
        ("OVER".into(), "a window function nor an aggregate function")
    } else {
        let decorations = [
            (call.distinct, "DISTINCT"),
            (!call.order_by.is_empty(), "ORDER BY"),
            (call.filter.is_some(), "FILTER"),
        ];
        match decorations.iter().find(|(is_used, _)| *is_used) {
            _ if call.star => (format!("{name}(*)"), "an aggregate function"),
            Some(&(_, what)) => (what.into(), "an aggregate function"),
            None => return Ok(()),
        }
    };
    Err(error!(WRONG_OBJECT_TYPE, "{what} specified, but {name} is not {kind}"))
}

/// Puts the arguments that are given by name in their places, and defaults in those that stay empty.
fn by_position(call: &ast::Call, mut args: Vec<Expr>, offset: u32) -> Result<Vec<Expr>> {
    let named = args.split_off(args.len() - call.arg_names.len());
    let arrange = |function: &Function| {
        let rest = function.parameters.get(args.len()..)?;
        let given = |parameter: &str| call.arg_names.iter().position(|name| name.name == parameter);
        let value = |(at, parameter): (usize, &&str)| {
            given(parameter).map(|at| named[at].clone()).or_else(|| {
                let default = function.defaults[(at + function.defaults.len()).checked_sub(rest.len())?];
                Some(Expr::new(Op::Untyped(default.into(), None), Vec::new(), Type::UNKNOWN, offset))
            })
        };
        let uses_all = rest.iter().filter_map(|parameter| given(parameter)).count() == named.len();
        rest.iter().enumerate().map(value).collect::<Option<Vec<_>>>().filter(|_| uses_all)
    };
    if let Some(rest) = function::named(&call.name.name).iter().find_map(arrange) {
        args.extend(rest);
        return Ok(args);
    }
    let named = call.arg_names.iter().zip(&named).map(|(name, arg)| format!("{} => {}", name.name, arg.ty));
    let list: Vec<_> = args.iter().map(|arg| arg.ty.to_string()).chain(named).collect();
    Err(error!(UNDEFINED_FUNCTION, "function {}({}) does not exist", call.name, list.join(", "))
        .with_hint("No function matches the given name and argument types. You might need to add explicit type casts.")
        .at(offset))
}
