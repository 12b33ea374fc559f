//! One number for each career of a batch.

use super::Vectors;

#[derive(Clone, Copy, Debug)]
pub enum Column<'m> {
    Same(f64),
    Whole(&'m [i32]),
    Real(&'m [f64]),
}

impl Column<'_> {
    #[inline(always)]
    pub fn at(self, lane: usize) -> f64 {
        match self {
            Column::Same(value) => value + 0.0,
            Column::Whole(values) => values[lane].into(),
            Column::Real(values) => values[lane] + 0.0,
        }
    }

    /// Fills `out` with `combine` of this column's and `other`'s value in each of `count` careers.
    pub fn zip_into(
        self,
        other: Column,
        count: usize,
        out: &mut Vec<f64>,
        vectors: Vectors,
        combine: impl Fn(f64, f64) -> f64,
    ) {
        out.resize(count, 0.0);
        vectors.run(
            #[inline(always)]
            || {
                self.update(out, |_, own| own);
                other.update(out, combine);
            },
        );
    }

    #[inline(always)]
    fn update(self, out: &mut [f64], combine: impl Fn(f64, f64) -> f64) {
        match self {
            Column::Same(value) => out.iter_mut().for_each(|out| *out = combine(*out, value)),
            Column::Whole(values) => {
                out.iter_mut().zip(values).for_each(|(out, value)| *out = combine(*out, f64::from(*value)))
            }
            Column::Real(values) => out.iter_mut().zip(values).for_each(|(out, value)| *out = combine(*out, *value)),
        }
    }
}
