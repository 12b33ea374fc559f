//! What a kernel is, and the shape that most of them have.

use bytemuck::Pod;

use super::frame::{Frame, Register};
use crate::lanes::each_lane;

pub struct Context {
    pub frame: Frame,
    pub failed: bool,
}

pub type Kernel = Box<dyn Fn(&mut Context) + Send + Sync>;

/// Evaluates `$body` with `$type` standing for the number type of `$register`.
macro_rules! typed {
    ($register:expr, $type:ident => $body:expr) => {
        if $register.width() == 4 {
            type $type = i32;
            $body
        } else {
            type $type = f64;
            $body
        }
    };
}

pub(super) use typed;

/// The shape of nearly every kernel: three columns in, one out. Operands that `lane` ignores are never loaded.
pub fn map<A: Pod + Send + Sync, B: Pod + Send + Sync, C: Pod + Send + Sync, R: Pod + Send + Sync>(
    [to, a, b, c]: [Register; 4],
    lane: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Kernel {
    let (to, a, b, c) = (to.slot::<R>(), a.slot::<A>(), b.slot::<B>(), c.slot::<C>());
    Box::new(move |Context { frame, .. }| {
        frame.write(
            #[inline(always)]
            |frame| {
                let (out, a, b, c) = (frame.cells_mut(to), frame.cells(a), frame.cells(b), frame.cells(c));
                for block in frame.blocks(to.varies()) {
                    let (a, b, c) = (a.get(block), b.get(block), c.get(block));
                    out.set(
                        block,
                        each_lane(
                            #[inline(always)]
                            |index| lane(a[index], b[index], c[index]),
                        ),
                    );
                }
            },
        );
    })
}

pub fn unary<A: Pod + Send + Sync, R: Pod + Send + Sync>(
    to: Register,
    a: Register,
    lane: impl Fn(A) -> R + Send + Sync + 'static,
) -> Kernel {
    map(
        [to, a, a, a],
        #[inline(always)]
        move |a: A, _: A, _: A| lane(a),
    )
}
