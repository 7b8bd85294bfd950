//! Arrays: a shape, and the elements in row-major order.
//!
//! `'[0:1][1:3]={{a,b,c},{d,e,f}}'` has the dimensions (lower 0, length 2) and (lower 1, length 3),
//! and the values a to f. An empty array has no dimensions.

use cohort_wire::{Error, Result, error};

use crate::value::{check_size, make_room};
use crate::{MAX_VALUE_BYTES, Value};

const MAX_DIMENSIONS: usize = 6;
pub(crate) const MAX_ELEMENTS: usize = MAX_VALUE_BYTES / size_of::<Value>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub lower: i32,
    pub length: i32,
}

impl Dimension {
    pub(crate) fn from_one(length: usize) -> Self {
        Self { lower: 1, length: length as i32 }
    }

    pub fn upper(self) -> i64 {
        i64::from(self.lower) + i64::from(self.length) - 1
    }

    fn position(self, subscript: i64) -> Option<usize> {
        (i64::from(self.lower)..=self.upper())
            .contains(&subscript)
            .then(|| (subscript - i64::from(self.lower)) as usize)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    dimensions: Vec<Dimension>,
    values: Vec<Value>,
}

impl Array {
    /// An array of one dimension, numbered from 1.
    pub fn new(values: Vec<Value>) -> Self {
        let dimensions = if values.is_empty() { Vec::new() } else { vec![Dimension::from_one(values.len())] };
        Self { dimensions, values }
    }

    /// An int2vector or oidvector, numbered from 0.
    pub fn vector(values: Vec<Value>) -> Self {
        let mut vector = Self::new(values);
        vector.dimensions.iter_mut().for_each(|dimension| dimension.lower = 0);
        vector
    }

    pub fn with_dimensions(dimensions: Vec<Dimension>, values: Vec<Value>) -> Result<Self> {
        if element_count(&dimensions)? != values.len() {
            return Err(error!(ARRAY_SUBSCRIPT_ERROR, "array dimensions do not match array contents"));
        }
        check_size(values.iter().map(Value::heap_size).sum())?;
        Ok(if values.is_empty() { Self::default() } else { Self { dimensions, values } })
    }

    /// `ARRAY[a, b, ...]` of arrays: one more dimension, around rows of the same shape.
    pub fn from_rows(rows: &[Value]) -> Result<Self> {
        let shape = |row| Value::as_array(row).map_or(&[][..], Self::dimensions);
        let inner = rows.first().map_or(&[][..], shape);
        if rows.iter().any(|row| shape(row) != inner) {
            return Err(error!(
                ARRAY_SUBSCRIPT_ERROR,
                "multidimensional arrays must have array expressions with matching dimensions"
            ));
        }
        if inner.is_empty() {
            return Ok(Self::default());
        }
        let dimensions = [&[Dimension::from_one(rows.len())], inner].concat();
        element_count(&dimensions)?;
        Self::with_dimensions(dimensions, rows.iter().flat_map(Value::elements).cloned().collect())
    }

    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// `array[i][j]...`, which is NULL outside the bounds.
    pub fn get(&self, subscripts: &[i64]) -> Value {
        self.position(subscripts).and_then(|at| self.values.get(at)).cloned().unwrap_or_default()
    }

    fn position(&self, subscripts: &[i64]) -> Option<usize> {
        if subscripts.len() != self.dimensions.len() {
            return None;
        }
        let mut pairs = self.dimensions.iter().zip(subscripts);
        pairs.try_fold(0, |at, (dimension, &i)| Some(at * dimension.length as usize + dimension.position(i)?))
    }

    /// `array[from:to]...`. A bound that is missing, or past the array's own, is the array's own.
    pub fn slice(&self, bounds: &[(Option<i64>, Option<i64>)]) -> Self {
        let mut dimensions = Vec::new();
        let mut positions = vec![0];
        for (index, dimension) in self.dimensions.iter().enumerate() {
            let (from, to) = bounds.get(index).copied().unwrap_or_default();
            let from = from.unwrap_or(i64::MIN).max(dimension.lower.into());
            let to = to.unwrap_or(i64::MAX).min(dimension.upper());
            let (Some(first), Some(last)) = (dimension.position(from), dimension.position(to)) else {
                return Self::default();
            };
            let stride = dimension.length as usize;
            positions =
                positions.iter().flat_map(|at| (first..=last).map(move |i| at * stride + i)).collect();
            dimensions.push(Dimension::from_one((last + 1).saturating_sub(first)));
        }
        if positions.is_empty() || self.values.is_empty() || bounds.len() > dimensions.len() {
            return Self::default();
        }
        Self { dimensions, values: positions.into_iter().map(|at| self.values[at].clone()).collect() }
    }

    /// `SET array[i][j]... = value`. An array of one dimension grows as needed, with NULLs in the gap.
    pub fn set(&mut self, subscripts: &[i64], value: Value) -> Result<()> {
        let out_of_range = || error!(ARRAY_SUBSCRIPT_ERROR, "array subscript out of range");
        let span = |lower: i64, upper: i64| {
            let lower32 = i32::try_from(lower).map_err(|_| out_of_range())?;
            let length = i32::try_from(upper - lower + 1).map_err(|_| too_large())?;
            Ok(Dimension { lower: lower32, length })
        };
        if self.values.is_empty() {
            let dimensions = subscripts.iter().map(|&i| span(i, i)).collect::<Result<_>>()?;
            *self = Self::with_dimensions(dimensions, vec![value])?;
            return Ok(());
        }
        if subscripts.len() != self.dimensions.len() {
            return Err(error!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts"));
        }
        if let (&[old], &[i]) = (&self.dimensions[..], subscripts) {
            span(i, i)?;
            let new = span(i.min(old.lower.into()), i.max(old.upper()))?;
            let count = element_count(&[new])?;
            self.values.resize(count, Value::Null);
            self.values.rotate_right((old.lower - new.lower) as usize);
            self.dimensions[0] = new;
        }
        let at = self.position(subscripts).ok_or_else(out_of_range)?;
        self.values[at] = value;
        Ok(())
    }

    /// `SET array[from:to]... = source`. A bound that is missing is the array's own.
    pub(crate) fn set_slice(
        &mut self,
        bounds: &[(Option<i64>, Option<i64>)],
        source: &[Value],
    ) -> Result<()> {
        let refuse = |problem| error!(ARRAY_SUBSCRIPT_ERROR, "{problem}");
        if !self.values.is_empty() && bounds.len() > self.dimensions.len() {
            return Err(refuse("wrong number of array subscripts"));
        }
        let mut shape = Vec::new();
        for index in 0..bounds.len().max(self.dimensions.len()) {
            let ((from, to), own) =
                (bounds.get(index).copied().unwrap_or_default(), self.dimensions.get(index));
            let (Some(from), Some(to)) =
                (from.or(own.map(|it| it.lower.into())), to.or(own.map(|it| it.upper())))
            else {
                return Err(refuse("array slice subscript must provide both boundaries"));
            };
            if from > to && own.is_some() {
                return Err(refuse("upper bound cannot be less than lower bound"));
            }
            shape.push(Dimension {
                lower: from as i32,
                length: (to - from + 1).try_into().map_err(|_| too_large())?,
            });
        }
        let source = source.get(..element_count(&shape)?).ok_or_else(|| refuse("source array too small"))?;
        if self.values.is_empty() {
            *self = Self::with_dimensions(shape, source.to_vec())?;
            return Ok(());
        }
        // The first corner comes first and the last next, so that the array grows at most twice.
        let mut at: Vec<i64> = shape.iter().map(|dimension| dimension.lower.into()).collect();
        self.set(&at, Value::Null)?;
        self.set(&shape.iter().map(|dimension| dimension.upper()).collect::<Vec<_>>(), Value::Null)?;
        for value in source {
            self.set(&at, value.clone())?;
            for (subscript, dimension) in at.iter_mut().zip(&shape).rev() {
                if *subscript < dimension.upper() {
                    *subscript += 1;
                    break;
                }
                *subscript = dimension.lower.into();
            }
        }
        check_size(self.values.iter().map(Value::heap_size).sum())
    }

    /// An array of the same shape, with each element converted.
    pub fn try_map(&self, convert: impl FnMut(&Value) -> Result<Value>) -> Result<Self> {
        let mut bytes = 0;
        let counted = self.values.iter().map(convert).map(|value| {
            bytes += value.as_ref().map_or(0, Value::heap_size);
            make_room(bytes + size_of_val(&self.values[..])).and(value)
        });
        Ok(Self { dimensions: self.dimensions.clone(), values: counted.collect::<Result<_>>()? })
    }
}

/// How many elements fill this shape, if it is within the limits.
pub(crate) fn element_count(dimensions: &[Dimension]) -> Result<usize> {
    check_dimension_count(dimensions.len())?;
    dimensions.iter().try_fold(usize::from(!dimensions.is_empty()), |count, dimension| {
        if dimension.upper() >= i64::from(i32::MAX) {
            return Err(error!(
                PROGRAM_LIMIT_EXCEEDED,
                "array lower bound is too large: {}", dimension.lower
            ));
        }
        let count = usize::try_from(dimension.length).ok().map(|length| count * length);
        count.filter(|&count| count <= MAX_ELEMENTS).ok_or_else(too_large)
    })
}

pub(crate) fn check_dimension_count(count: usize) -> Result<()> {
    if count > MAX_DIMENSIONS {
        return Err(error!(
            PROGRAM_LIMIT_EXCEEDED,
            "number of array dimensions exceeds the maximum allowed ({MAX_DIMENSIONS})"
        ));
    }
    Ok(())
}

pub(crate) fn too_large() -> Error {
    error!(PROGRAM_LIMIT_EXCEEDED, "array size exceeds the maximum allowed ({MAX_ELEMENTS})")
}
