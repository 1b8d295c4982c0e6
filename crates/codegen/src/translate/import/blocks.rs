//! Blocks, branches and phis.

use tercet_ir::{Error, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::text::{Document, Listing, Statement, Term};
use tercet_mir::{Block, Operand, Properties, Role, ops};

use super::{Extend, Importer, term, unsupported, wrong_operands};

/// A block's place in the control flow. Blocks go by their index in the text.
#[derive(Clone, Default)]
struct Node {
    successors: Vec<usize>,
    /// Only those that can be reached.
    predecessors: Vec<usize>,
    falls_through: bool,
}

fn is_phi(statement: &Statement<'_>) -> bool {
    matches!(statement.opcode, "PHI" | "G_PHI")
}

fn reverse_postorder(nodes: &[Node]) -> Vec<usize> {
    let (mut order, mut seen, mut stack) = (Vec::new(), vec![false; nodes.len()], vec![(0, false)]);
    while let Some((index, is_finished)) = stack.pop() {
        if is_finished {
            order.push(index);
        } else if !std::mem::replace(&mut seen[index], true) {
            stack.push((index, true));
            stack.extend(nodes[index].successors.iter().map(|&next| (next, false)));
        }
    }
    order.reverse();
    order
}

impl<'i> Importer<'i, '_, '_> {
    pub(super) fn function(&mut self, document: &Document<'_>, listings: &[Listing<'i>]) -> Result<()> {
        document.each("jumpTable", |table| {
            self.jump_tables.insert(table.number("id")?, table.numbers("blocks")?);
            Ok(())
        })?;
        for (index, listing) in (0..).zip(listings) {
            if self.blocks.insert(listing.number, Block(index)).is_some() {
                return Err(Error::new("the block is defined twice").at(listing.position));
            }
        }
        let node = |index: usize| self.node(listings, index).map_err(|error| error.at(listings[index].position));
        let mut nodes = (0..listings.len()).map(node).collect::<Result<Vec<_>>>()?;
        let order = reverse_postorder(&nodes);
        for &index in &order {
            nodes[index].successors.clone().into_iter().for_each(|next| nodes[next].predecessors.push(index));
        }
        // Our entry block has no predecessors.
        let first = u32::from(!nodes[0].predecessors.is_empty());
        self.blocks.values_mut().for_each(|block| block.0 += first);
        (0..first as usize + listings.len()).for_each(|_| _ = self.t.f.new_block());
        self.t.f.append_to(Block::ENTRY);
        self.enter(listings)?;
        self.frame(document)?;
        if first > 0 {
            self.t.f.jump(Block(first));
        }
        let writes_registers = |statement: &Statement<'_>| {
            let mut registers = statement.terms.iter().filter_map(Term::register);
            self.properties(statement).contains(Properties::CALL)
                || registers.any(|register| register.is_physical() && register.role.contains(Role::DEF))
        };
        let mut leading_on = order.iter().filter(|&&index| !nodes[index].successors.is_empty());
        self.passes_registers_on = leading_on.any(|&index| listings[index].statements.iter().any(writes_registers));
        let (arrived, mut ends) = (self.held.clone(), vec![Block::NONE; listings.len()]);
        for &index in &order {
            let is_as_on_entry = !self.passes_registers_on || nodes[index].predecessors.is_empty();
            self.held = if is_as_on_entry { arrived.clone() } else { Vec::new() };
            let block = Block(first + index as u32);
            self.block(&listings[index], block, &nodes[index]).map_err(|error| error.at(listings[index].position))?;
            ends[index] = self.t.f.cursor().0;
        }
        for &index in &order {
            let sources: Vec<_> =
                nodes[index].predecessors.iter().map(|&from| (listings[from].number, ends[from])).collect();
            for phi in listings[index].statements.iter().filter(|statement| is_phi(statement)) {
                self.fill_phi(phi, &sources, Block(first + index as u32)).map_err(|error| error.at(phi.position))?;
            }
        }
        Ok(())
    }

    fn properties(&self, statement: &Statement<'_>) -> Properties {
        self.vocabulary.opcode(statement.opcode).map_or(Properties::empty(), |opcode| self.t.f.properties_of(opcode))
    }

    fn block_numbered(&self, number: u32) -> Result<Block> {
        self.blocks.get(&number).copied().ok_or_else(|| Error::new(format!("%bb.{number} is not defined")))
    }

    /// The numbers of the blocks that an instruction may lead to.
    fn targets(&self, statement: &Statement<'_>, listing: &Listing<'_>) -> Vec<u32> {
        let named = |term: &Term<'_>| match term {
            Term::Block(number) => vec![*number],
            Term::JumpTable(id) => self.jump_tables.get(id).cloned().unwrap_or_default(),
            _ => Vec::new(),
        };
        match statement.opcode {
            "G_BRINDIRECT" => listing.successors.iter().flatten().map(|edge| edge.0).collect(),
            _ if !self.properties(statement).contains(Properties::TERMINATOR) => Vec::new(),
            _ => statement.terms.iter().flat_map(named).collect(),
        }
    }

    fn node(&self, listings: &[Listing<'_>], index: usize) -> Result<Node> {
        let listing = &listings[index];
        if listing.attributes.contains("landing-pad") {
            return unsupported("a landing pad in LLVM's machine IR");
        }
        let is_listed = |next: &&Listing<'_>| {
            listing.successors.as_ref().is_none_or(|all| all.iter().any(|edge| edge.0 == next.number))
        };
        let is_open = listing.statements.last().is_none_or(|last| !self.properties(last).contains(Properties::BARRIER));
        let next = listings.get(index + 1).filter(is_listed).filter(|_| is_open).map(|next| next.number);
        let numbers = listing.statements.iter().flat_map(|statement| self.targets(statement, listing)).chain(next);
        let mut successors =
            numbers.map(|number| Ok(self.block_numbered(number)?.index())).collect::<Result<Vec<_>>>()?;
        successors.sort_unstable();
        successors.dedup();
        Ok(Node { successors, predecessors: Vec::new(), falls_through: next.is_some() })
    }

    fn block(&mut self, listing: &Listing<'i>, block: Block, node: &Node) -> Result<()> {
        self.t.f.append_to(block);
        for statement in &listing.statements {
            self.statement(statement, listing).map_err(|error| {
                Error::new(format!("{}: {}", statement.opcode, error.message())).at(statement.position)
            })?;
        }
        let end = self.t.f.cursor().0;
        if node.falls_through {
            self.t.f.jump(Block(block.0 + 1));
        } else if self.t.f.last(end).is_none_or(|last| !self.t.f.is(last, Properties::BARRIER)) {
            let unread = self.unread_registers();
            self.t.f.emit(UNREACHABLE, if node.successors.is_empty() { &unread } else { &[] });
        }
        self.weigh_edges(listing, end);
        Ok(())
    }

    fn weigh_edges(&mut self, listing: &Listing<'_>, end: Block) {
        let edges = listing.successors.iter().flatten();
        let total: u64 = edges.clone().filter_map(|edge| edge.1).map(u64::from).sum();
        if edges.clone().count() < 2 || total == 0 {
            return;
        }
        let weigh = |edge: &(u32, Option<u32>)| Some((*self.blocks.get(&edge.0)?, (u64::from(edge.1?) << 15) / total));
        let weights: rustc_hash::FxHashMap<Block, u64> = edges.filter_map(weigh).collect();
        let f = &mut *self.t.f;
        for branch in f.insts_backward(end).take_while(|&inst| f.is(inst, Properties::TERMINATOR)).collect::<Vec<_>>() {
            for index in 0..f.operands(branch).len() {
                if let Some((&block, &weight)) =
                    f.operand(branch, index).as_block().and_then(|b| weights.get_key_value(&b))
                {
                    f.set_operand(branch, index, Operand::Block { weight: weight as u16, block });
                }
            }
        }
    }

    pub(super) fn branch_target(&self, statement: &Statement<'_>, index: usize) -> Result<Block> {
        let Term::Block(number) = term(statement, index)? else { return wrong_operands() };
        self.block_numbered(number)
    }

    fn statement(&mut self, statement: &Statement<'i>, listing: &Listing<'_>) -> Result<()> {
        match statement.opcode {
            "PHI" | "G_PHI" => {
                let mut inputs = (1..statement.terms.len()).step_by(2);
                let known =
                    inputs.find(|&at| statement.terms[at].register().is_some_and(|r| self.values.contains_key(r.name)));
                let ty = self.likely_type(statement, known.unwrap_or(0))?;
                let parts = self.t.part_types(ty)?.into_iter().map(|part| self.t.f.build(PHI, part, &[])).collect();
                return self.define(statement, 0, ty, parts);
            }
            "G_BR" => self.t.f.jump(self.branch_target(statement, 0)?),
            "G_BRCOND" => {
                let (condition, target) = (self.input(statement, 0, Type::I1)?[0], self.branch_target(statement, 1)?);
                self.t.f.emit(G_BRCOND, ops![condition, target]);
            }
            "G_BRJT" | "G_BRINDIRECT" => {
                let targets = self.targets(statement, listing).into_iter().map(|number| self.block_numbered(number));
                let mut targets = targets.collect::<Result<Vec<_>>>()?;
                let (opcode, mut operands) = if statement.opcode == "G_BRJT" {
                    let index = self.resized(statement, 2, self.t.pointer, Extend::Zero)?[0];
                    self.t.f.jump_tables.push(targets.clone());
                    (G_BRJT, vec![index.into(), Operand::JumpTable(self.t.f.jump_tables.len() as u32 - 1)])
                } else {
                    targets.iter().for_each(|&target| self.t.f.pin(target));
                    (G_BRINDIRECT, vec![self.word(statement, 0)?.into()])
                };
                targets.sort_unstable();
                targets.dedup();
                operands.extend(targets.into_iter().map(Operand::from));
                self.t.f.emit(opcode, &operands);
            }
            _ => return self.operation(statement),
        }
        Ok(())
    }

    /// `sources` has each predecessor's number, and the block that it ends in.
    fn fill_phi(&mut self, phi: &Statement<'_>, sources: &[(u32, Block)], block: Block) -> Result<()> {
        if self.t.f.is_pinned(block) && sources.len() > 1 {
            return unsupported("a phi behind an indirect branch");
        }
        let result = self.value(phi, 0)?;
        let mut columns: Vec<Vec<Operand>> = result.parts.iter().map(|&part| vec![Operand::def(part)]).collect();
        for &(number, end) in sources {
            let place = phi.terms.iter().position(|term| matches!(term, Term::Block(from) if *from == number));
            let place = place.ok_or_else(|| Error::new(format!("the phi has no input from %bb.{number}")))?;
            self.t.f.insert_in(end, self.t.f.first_terminator(end));
            let parts = self.input(phi, place - 1, result.ty)?;
            columns.iter_mut().zip(parts).for_each(|(column, part)| column.extend_from_slice(ops![part, end]));
        }
        for (&part, operands) in result.parts.iter().zip(columns) {
            self.t.f.replace(self.t.f.defining_inst(part), PHI, &operands);
        }
        Ok(())
    }
}
