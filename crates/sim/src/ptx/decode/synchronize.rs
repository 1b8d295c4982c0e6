//! Barriers, and the instructions in which a warp's lanes exchange values.

use super::{Decoded, Decoder};
use crate::ptx::code::{Barrier, Collective, Exchange, Operation, Reduction, SINK, Shuffle, Vote};
use crate::ptx::types::{B32, PREDICATE};

const SHUFFLES: &[(&str, Shuffle)] =
    &[("up", Shuffle::Up), ("down", Shuffle::Down), ("bfly", Shuffle::Butterfly), ("idx", Shuffle::Index)];
const VOTES: &[(&str, Vote)] =
    &[("all", Vote::All), ("any", Vote::Any), ("uni", Vote::Uniform), ("ballot", Vote::Ballot)];
const BARRIER_VOTES: &[(&str, Vote)] = &[("and", Vote::All), ("or", Vote::Any), ("popc", Vote::Count)];
const REDUCTIONS: &[(&str, Reduction)] = &[
    ("add", Reduction::Add),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("and", Reduction::And),
    ("or", Reduction::Or),
    ("xor", Reduction::Xor),
];

impl Decoder<'_, '_> {
    pub(super) fn barrier(&mut self) -> Decoded {
        if self.modifiers.take("warp") {
            return self.collective();
        }
        if self.modifiers.take("cluster") {
            return Err("cluster barriers are not supported".into());
        }
        self.modifiers.take("cta");
        let aligned = self.modifiers.take("aligned") || self.opcode == "bar";
        let (waits, votes) =
            self.modifiers.require(&[("sync", (true, false)), ("arrive", (false, false)), ("red", (true, true))])?;
        let mut outcome = None;
        if votes {
            let (vote, ty) = (self.modifiers.require(BARRIER_VOTES)?, self.modifiers.ty()?);
            outcome = Some((vote, self.destination(ty)?));
        }
        let number = self.source(B32)?;
        let threads = if self.operands.len() > usize::from(votes) || !waits { Some(self.source(B32)?) } else { None };
        let vote =
            outcome.map(|(vote, result)| self.predicate().map(|predicate| (vote, predicate, result))).transpose()?;
        Ok(Operation::Barrier(Barrier { number, threads, waits, aligned, vote }))
    }

    pub(super) fn collective(&mut self) -> Decoded {
        if self.opcode == "activemask" {
            return self.modifiers.word_type().and_then(|ty| self.destination(ty)).map(Operation::ActiveMask);
        }
        let (mut sources, mut negated, mut results) = ([self.linker.constant(0); 3], false, [SINK; 2]);
        let exchange = match self.opcode {
            "shfl" => {
                let ty = self.modifiers.word_type()?;
                (results, sources) = (self.destination_and_predicate(ty)?, self.sources([ty; 3])?);
                Exchange::Shuffle(self.modifiers.require(SHUFFLES)?)
            }
            "vote" => {
                let vote = self.modifiers.require(VOTES)?;
                let ty = self.modifiers.type_where(|ty| ty == if vote == Vote::Ballot { B32 } else { PREDICATE })?;
                results[0] = self.destination(ty)?;
                let predicate = self.predicate()?;
                (sources[0], negated) = (predicate.source, predicate.negated);
                Exchange::Vote(vote)
            }
            "match" => {
                let ty = self.modifiers.integer_type()?;
                (results, sources[0]) = (self.destination_and_predicate(B32)?, self.source(ty)?);
                self.modifiers.require(&[("any", Exchange::MatchAny), ("all", Exchange::MatchAll)])?
            }
            "redux" => {
                let ty = self.modifiers.word_type()?;
                (results[0], sources[0]) = (self.destination(ty)?, self.source(ty)?);
                Exchange::Reduce(self.modifiers.require(REDUCTIONS)?, ty)
            }
            "elect" => {
                results = self.destination_and_predicate(B32)?;
                Exchange::Elect
            }
            _ => Exchange::Nothing,
        };
        let members = if self.modifiers.take("sync") { Some(self.source(B32)?) } else { None };
        Ok(Operation::Collective(Box::new(Collective { exchange, members, sources, negated, results })))
    }
}
