//! A recording's memory plan: which temporaries share a buffer, and which commands need not run.
//!
//! The commands are walked from last to first. A temporary takes a slot at its last use, and frees it
//! at its first, which overwrites it.

use crate::runtime::timeline::Access;
use sluice_base::prelude::*;

/// A temporary takes a free slot of at most this many times its size, and leaves larger ones to others.
const MOST_SLACK: u64 = 4;
/// One that lives for more commands than this, as what a gradient needs does, takes one at most half as large again.
const LONG_LIFE: usize = 16;

/// A buffer that the body made.
pub(super) struct Temporary {
    pub size: u64,
    /// Someone still holds it when the body ends.
    pub survives: bool,
    pub dispensable: bool,
}

/// What one command does.
#[derive(Default)]
pub(super) struct Uses {
    pub temporaries: Vec<(usize, Access)>,
    /// It also changes something that is no temporary.
    pub is_seen: bool,
}

pub(super) struct Plan {
    /// The size of each slot. Those that stay in use to the end come first, in their temporaries' order.
    pub sizes: Vec<u64>,
    /// The slot of each temporary, unless no command that runs uses it.
    pub slots: Vec<Option<usize>>,
    /// For each command, whether it can go.
    pub dropped: Vec<bool>,
}

/// Free slots as `(size, slot)`, by rising size.
#[derive(Default)]
struct Free(Vec<(u64, usize)>);

impl Free {
    fn put(&mut self, size: u64, slot: usize) {
        self.0.insert(self.0.partition_point(|free| free.0 <= size), (size, slot));
    }

    /// The largest of at most `size`. Of equal ones the last, so that few have to move.
    fn take_up_to(&mut self, size: u64) -> Option<usize> {
        let at = self.0.partition_point(|free| free.0 <= size).checked_sub(1)?;
        Some(self.0.remove(at).1)
    }

    /// The smallest that holds `size`, if that has at most `most`.
    fn take_fitting(&mut self, size: u64, most: u64) -> Option<usize> {
        let &(fit, _) = self.0.get(self.0.partition_point(|free| free.0 < size))?;
        (fit <= most).then(|| self.take_up_to(fit))?
    }
}

impl Plan {
    pub fn new(temporaries: &[Temporary], commands: &[Uses]) -> Self {
        let mut first_uses = vec![None; temporaries.len()];
        for (at, uses) in commands.iter().enumerate() {
            for &(number, access) in &uses.temporaries {
                first_uses[number].get_or_insert((at, access));
            }
        }
        let (slots, dropped) = (vec![None; temporaries.len()], vec![false; commands.len()]);
        let mut plan = Self { sizes: Vec::new(), slots, dropped };
        for (number, temporary) in temporaries.iter().enumerate() {
            // One that starts with a read or a partial write sees what the replay before left in it.
            let carries_over = first_uses[number].is_some_and(|(_, access)| access != Access::Overwrite);
            if temporary.survives || carries_over {
                plan.slots[number] = Some(plan.add_slot(temporary.size));
            }
        }

        // A survivor's slot does not grow: its holder could see what others left past its end.
        let (survivors, mut fixed, mut growing) = (plan.sizes.len(), Free::default(), Free::default());
        for (at, uses) in commands.iter().enumerate().rev() {
            let mut written =
                uses.temporaries.iter().filter(|(_, access)| *access != Access::Read).peekable();
            let is_unwanted =
                |&(number, _): &(usize, _)| temporaries[number].dispensable && plan.slots[number].is_none();
            if !uses.is_seen && written.peek().is_some() && written.all(is_unwanted) {
                plan.dropped[at] = true;
                continue;
            }
            for &(number, _) in &uses.temporaries {
                if plan.slots[number].is_none() {
                    let size = temporaries[number].size;
                    let lives_long = first_uses[number].is_some_and(|(first, _)| at - first > LONG_LIFE);
                    let most = if lives_long { size + size / 2 } else { size * MOST_SLACK };
                    let free = fixed.take_fitting(size, most).or_else(|| growing.take_fitting(size, most));
                    let slot =
                        free.or_else(|| growing.take_up_to(size)).unwrap_or_else(|| plan.add_slot(size));
                    plan.sizes[slot] = plan.sizes[slot].max(size);
                    plan.slots[number] = Some(slot);
                }
            }
            for &(number, _) in &uses.temporaries {
                let starts_here = first_uses[number].take_if(|first| *first == (at, Access::Overwrite));
                if let Some(slot) = starts_here.and(plan.slots[number]) {
                    if slot < survivors { &mut fixed } else { &mut growing }.put(plan.sizes[slot], slot);
                }
            }
        }
        plan
    }

    fn add_slot(&mut self, size: u64) -> usize {
        self.sizes.push(size);
        self.sizes.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Access::{Overwrite, Read, Write};

    fn uses(temporaries: &[(usize, Access)]) -> Uses {
        Uses { temporaries: temporaries.into(), is_seen: false }
    }

    /// Each temporary is computed from the one before, and the last survives.
    fn chain(sizes: &[u64]) -> Plan {
        let temporary = |(at, &size)| Temporary { size, survives: at == sizes.len() - 1, dispensable: false };
        let temporaries: Vec<_> = sizes.iter().enumerate().map(temporary).collect();
        let links = (1..sizes.len()).map(|at| uses(&[(at - 1, Read), (at, Overwrite)]));
        Plan::new(&temporaries, &[uses(&[(0, Overwrite)])].into_iter().chain(links).collect::<Vec<_>>())
    }

    #[test]
    fn a_chain_takes_two_slots_and_a_narrowing_one_no_more_than_its_widest_pair() {
        assert_eq!(chain(&[1024; 24]).sizes, [1024, 1024]);
        assert_eq!(chain(&[1024, 512, 256, 128, 64, 4]).sizes, [4, 1024, 512]);
    }

    #[test]
    fn what_a_gradient_keeps_for_long_leaves_a_wide_slot_to_the_next_wide_temporary() {
        // Each layer keeps one narrow temporary, and has a wide one on the way back.
        let temporary =
            |at| Temporary { size: if at < 40 { 256 } else { 1024 }, survives: false, dispensable: false };
        let back = |at: usize| [uses(&[(at, Read)]), uses(&[(40 + at, Overwrite)]), uses(&[(40 + at, Read)])];
        let commands: Vec<_> =
            (0..40).map(|at| uses(&[(at, Overwrite)])).chain((0..40).rev().flat_map(back)).collect();
        let plan = Plan::new(&(0..80).map(temporary).collect::<Vec<_>>(), &commands);
        assert!(plan.sizes.iter().sum::<u64>() <= 40 * 256 + 6 * 1024, "{:?}", plan.sizes);
    }

    #[test]
    fn only_commands_whose_every_result_is_dispensable_and_unwanted_are_dropped() {
        let temporaries = [(false, true), (false, true), (false, false), (true, true), (false, true)]
            .map(|(survives, dispensable)| Temporary { size: 4, survives, dispensable });
        let commands = [
            uses(&[(0, Overwrite)]),
            uses(&[(0, Read), (1, Overwrite)]),
            uses(&[(2, Overwrite)]),
            uses(&[(3, Overwrite)]),
            Uses { is_seen: true, ..uses(&[(4, Overwrite)]) },
            uses(&[]),
        ];
        let plan = Plan::new(&temporaries, &commands);
        assert_eq!(plan.dropped, [true, true, false, false, false, false]);
        assert_eq!(plan.slots[..2], [None, None]);
    }

    /// What two replays show: each command that is seen, and the survivors. A value stands for contents.
    fn observe(temporaries: &[Temporary], commands: &[Uses], plan: &Plan) -> Vec<u64> {
        let (mut memory, mut seen) = (vec![0u64; plan.sizes.len()], Vec::new());
        let slot = |number: usize| plan.slots[number].unwrap();
        for _ in 0..2 {
            for (at, uses) in commands.iter().enumerate().filter(|(at, _)| !plan.dropped[*at]) {
                let slots: Vec<_> = uses.temporaries.iter().map(|(number, _)| slot(*number)).collect();
                assert!((1..slots.len()).all(|at| !slots[..at].contains(&slots[at])), "bindings alias");
                let inputs = uses.temporaries.iter().filter(|(_, access)| *access != Overwrite);
                let mix = |sum: u64, input| fastrand::Rng::with_seed(sum ^ input).u64(..);
                let value = inputs.map(|(number, _)| memory[slot(*number)]).fold(at as u64 + 1, mix);
                for &(number, _) in uses.temporaries.iter().filter(|(_, access)| *access != Read) {
                    assert!(plan.sizes[slot(number)] >= temporaries[number].size);
                    memory[slot(number)] = mix(value, number as u64);
                }
                seen.extend(uses.is_seen.then_some(value));
            }
            for (number, survivor) in temporaries.iter().enumerate().filter(|(_, found)| found.survives) {
                assert_eq!(plan.sizes[slot(number)], survivor.size);
                seen.push(memory[slot(number)]);
            }
        }
        seen
    }

    #[test]
    fn a_random_recording_shows_the_same_as_with_a_buffer_for_each_temporary() {
        let (mut random, mut shared, mut dropped) = (fastrand::Rng::with_seed(1), 0, 0);
        for _ in 0..2000 {
            let temporary = |_| Temporary {
                size: 4 << random.u32(..4),
                survives: random.u32(..6) == 0,
                dispensable: random.bool(),
            };
            let temporaries: Vec<_> = (0..16).map(temporary).collect();
            let command = |at: usize| {
                let mut uses = Uses { is_seen: random.u32(..4) == 0, ..Uses::default() };
                for number in (at / 2).saturating_sub(3)..=at / 2 {
                    let access = [Read, Read, Write, Overwrite][random.usize(..4)];
                    if number * 2 == at && random.u32(..8) > 0 {
                        uses.temporaries.push((number, Overwrite));
                    } else if random.u32(..4) == 0 {
                        uses.temporaries.push((number, access));
                    }
                }
                uses
            };
            let commands: Vec<_> = (0..32).map(command).collect();
            let sizes = temporaries.iter().map(|temporary| temporary.size).collect();
            let plain = Plan { sizes, slots: (0..16).map(Some).collect(), dropped: vec![false; 32] };
            let plan = Plan::new(&temporaries, &commands);
            assert_eq!(observe(&temporaries, &commands, &plan), observe(&temporaries, &commands, &plain));
            shared += plan.slots.iter().flatten().count() - plan.sizes.len();
            dropped += plan.dropped.iter().filter(|dropped| **dropped).count();
        }
        assert!(shared > 2000 && dropped > 2000, "{shared} shared, {dropped} dropped");
    }
}
