//! The equations of `einsum`: reading one, and choosing the order of its products.

use crate::shape::{self, Listed};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

pub const MOST_OPERANDS: usize = 64;
const LETTERS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// The axes of an ellipsis have the labels just below this.
const LABELS: usize = LETTERS.len() + shape::MOST_AXES;

/// Labels, as bits.
pub type Set = u64;

/// Each axis has a label, which is a place in [`LETTERS`] or after them.
pub struct Equation {
    pub inputs: Vec<Vec<u8>>,
    pub output: Vec<u8>,
    /// By label.
    pub sides: [u32; LABELS],
}

/// The labels of a term, in which `...` stands for `spare(number of letters)` axes.
fn labels(term: &[u8], spare: &dyn Fn(usize) -> usize) -> Result<Vec<u8>> {
    let (mut labels, mut ellipsis, mut rest) = (Vec::new(), None, term);
    while let [first, after @ ..] = rest {
        rest = match (LETTERS.iter().position(|letter| letter == first), rest) {
            (Some(label), _) => {
                labels.push(label as u8);
                after
            }
            (_, [b'.', b'.', b'.', after @ ..]) if ellipsis.replace(labels.len()).is_none() => after,
            _ => bail!(
                InvalidArgument,
                "a term of einsum has only letters and one \"...\", and one \"->\" may follow."
            ),
        };
    }
    if let Some(at) = ellipsis {
        (1..=spare(labels.len())).for_each(|back| labels.insert(at, (LABELS - back) as u8));
    }
    Ok(labels)
}

fn name(label: u8) -> String {
    LETTERS.get(usize::from(label)).map_or("...".into(), |letter| char::from(*letter).into())
}

impl Equation {
    pub fn parse(text: &str, shapes: &[&[u32]]) -> Result<Self> {
        let text: Vec<u8> = text.bytes().filter(|byte| *byte != b' ').collect();
        let arrow = text.windows(2).position(|pair| pair == b"->");
        let terms = || text[..arrow.unwrap_or(text.len())].split(|byte| *byte == b',');
        let (named, given) = (terms().count(), shapes.len());
        if named != given {
            bail!(InvalidArgument, "einsum's equation has {named} operands, but {given} tensors were given.");
        } else if given > MOST_OPERANDS {
            bail!(Limit, "einsum takes at most {MOST_OPERANDS} operands, not {given}.");
        }
        let (mut inputs, mut sides, mut uses) = (Vec::new(), [1; LABELS], [0u32; LABELS]);
        for (at, (term, shape)) in terms().zip(shapes).enumerate() {
            let misfit = |why: &str| {
                error!(InvalidArgument, "einsum's operand {at}, of shape {}, {why}.", Listed(shape))
            };
            let own = labels(term, &|letters| shape.len().saturating_sub(letters))?;
            if own.len() != shape.len() {
                return Err(misfit("needs one letter for each axis"));
            }
            for (&label, &side) in own.iter().zip(*shape) {
                let known = &mut sides[usize::from(label)];
                // Operands broadcast, but the axes of a diagonal do not.
                let is_square = own.iter().zip(*shape).all(|other| *other.0 != label || *other.1 == side);
                if !is_square || (side != 1 && *known != 1 && side != *known) {
                    return Err(misfit(&["gives another size to ", &name(label)].concat()));
                } else if side != 1 {
                    *known = side;
                }
                uses[usize::from(label)] += 1;
            }
            inputs.push(own);
        }
        let spare = uses[LETTERS.len()..].iter().filter(|uses| **uses > 0).count();
        let mut output = labels(arrow.map_or(b"...", |at| &text[at + 2..]), &|_| spare)?;
        if arrow.is_none() {
            (0..LETTERS.len()).filter(|label| uses[*label] == 1).for_each(|label| output.push(label as u8));
        }
        for (label, &uses) in (0..).zip(&uses) {
            let kept = output.iter().filter(|kept| **kept == label).count();
            let fault = match (uses, kept) {
                (_, 2..) => "is twice in the result",
                (0, 1) => "is in the result, but in no operand",
                (1.., 0) if usize::from(label) >= LETTERS.len() => {
                    "stands for axes, and so must be in the result"
                }
                _ => continue,
            };
            bail!(InvalidArgument, "in einsum's equation, {} {fault}.", name(label));
        }
        shape::check_rank(output.len())?;
        Ok(Self { inputs, output, sides })
    }

    /// The two of `terms` with the smallest product, and the labels that the others or the result still need.
    pub fn next_pair(&self, terms: &[Set]) -> ([usize; 2], Set) {
        let (mut best, mut least) = (([0, 1], 0), f64::INFINITY);
        for b in 1..terms.len() {
            for a in 0..b {
                let others = (0..terms.len()).filter(|at| ![a, b].contains(at));
                let needed = others.fold(set_of(&self.output), |needed, at| needed | terms[at]);
                let kept = (0..LABELS).filter(|label| (terms[a] | terms[b]) & needed & 1 << label != 0);
                let size = kept.map(|label| f64::from(self.sides[label])).product::<f64>().min(f64::MAX);
                if size < least {
                    (best, least) = (([a, b], needed), size);
                }
            }
        }
        best
    }
}

pub fn set_of(labels: &[u8]) -> Set {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(text: &str, shapes: &[&[u32]]) -> Result<Vec<u32>> {
        let Equation { output, sides, .. } = Equation::parse(text, shapes)?;
        Ok(output.iter().map(|label| sides[usize::from(*label)]).collect())
    }

    #[test]
    fn an_implicit_result_has_the_ellipsis_and_then_the_single_letters_in_order() {
        assert_eq!(output("b...a, ...Zc c", &[&[2, 7, 1, 3], &[5, 4, 6, 6]]), Ok(vec![7, 5, 4, 3, 2]));
        assert_eq!(output("", &[&[]]), Ok(vec![]));
    }

    #[test]
    fn a_refusal_names_the_fault() {
        for (text, words) in [
            ("ij", "1 operands, but 2"),
            ("ij,j", "operand 1, of shape [3, 4], needs one letter"),
            ("ij,ik", "another size to i"),
            ("ii,jk", "another size to i"),
            ("ij,jk->ii", "i is twice"),
            ("ij,jk->x", "x is in the result"),
            ("...j,jk->k", "... stands for axes"),
            ("i1,jk", "only letters"),
            ("......,jk", "only letters"),
            ("ij,jk->i->k", "only letters"),
        ] {
            assert!(output(text, &[&[2, 3], &[3, 4]]).unwrap_err().message().contains(words), "{text}");
        }
    }

    #[test]
    fn a_chain_starts_with_its_smallest_product() {
        let equation = Equation::parse("ij,jk,k", &[&[90, 90], &[90, 90], &[90]]).unwrap();
        let terms: Vec<Set> = equation.inputs.iter().map(|labels| set_of(labels)).collect();
        assert_eq!(equation.next_pair(&terms), ([1, 2], terms[0]));
    }

    #[test]
    fn a_mangled_equation_is_refused_or_fits_its_operands() {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(14), 0);
        let shapes: [&[u32]; 2] = [&[2, 1, 3, 3], &[5, 3, 4]];
        for _ in 0..20_000 {
            let mut text: Vec<char> = "...ii, ...ij->j...".chars().collect();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(0..text.len());
                let new = random.choice(['.', ',', '-', '>', ' ', 'i', 'j', 'Z', '7', 'é', '\0']);
                text.splice(at..at + random.usize(0..2), new.filter(|_| random.bool()));
            }
            let Ok(equation) = Equation::parse(&String::from_iter(text), &shapes) else { continue };
            for (labels, shape) in equation.inputs.iter().zip(shapes) {
                assert_eq!(labels.len(), shape.len());
                let fits =
                    |(label, side): (&u8, &u32)| [1, equation.sides[usize::from(*label)]].contains(side);
                assert!(labels.iter().zip(shape).all(fits));
            }
            let (kept, known) = (set_of(&equation.output), set_of(&equation.inputs.concat()));
            assert!(kept & !known == 0 && kept.count_ones() as usize == equation.output.len());
            accepted += 1;
        }
        assert!((1000..19_000).contains(&accepted));
    }
}
