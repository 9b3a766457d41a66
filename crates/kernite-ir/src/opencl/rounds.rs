//! The form of a kernel whose barriers might not be reached by the whole group, because of its
//! branches or of a fault.
//!
//! Each item runs to its next barrier, notes which one that is in `next`, and jumps to the single
//! place where the group votes. No barrier is then ever skipped. To resume, it enters each loop
//! around that barrier at its head: OpenCL need not allow a jump into the middle of one, and
//! NVIDIA's compiler gets it wrong.

use super::helpers;
use super::writer::Writer;
use crate::MessageId;

#[derive(Default)]
pub(super) struct Rounds {
    /// The barriers so far, which are numbered from 1.
    barriers: Vec<MessageId>,
    /// The jumps to those of them that lie in the innermost open loop.
    resumptions: Vec<String>,
    loops: usize,
}

impl Writer<'_> {
    /// Writes the whole body in rounds.
    pub fn in_rounds(&mut self) {
        self.helper(helpers::local_index());
        self.helper(helpers::report_fault());
        self.line("if (local_index() == 0) stop = faulted_earlier(fault, pass);");
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.braced("while (!stop)", |this| {
            this.resumable(|this| this.statements(&this.program.body, &Default::default()));
            // `next` is 0 once an item is done, and -1 after a fault.
            this.body += "        next = 0;
    vote:
        if (local_index() == 0) leader = next;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (next != leader) claim_fault(fault, pass, barrier_messages[max(0, max(next, leader))]);
        if (next != leader || (next <= 0 && local_index() == 0)) atomic_or(&stop, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
";
        });
        let barriers = self.rounds.iter().flat_map(|rounds| &rounds.barriers);
        let messages: String = barriers.map(|message| format!(", {}u", message.index())).collect();
        self.declarations.push(format!("const uint barrier_messages[] = {{0u{messages}}};"));
        self.declarations.extend(["local int leader, stop;".into(), "int next = 0;".into()]);
        if self.usage.collectives {
            self.declarations.push("uint i = local_index(), n = local_count(), step = 0;".into());
        }
    }

    /// The text of one more barrier.
    pub fn wait(&mut self, message: MessageId) -> String {
        let Some(rounds) = &mut self.rounds else { return helpers::BARRIER.into() };
        rounds.barriers.push(message);
        let n = rounds.barriers.len();
        rounds.resumptions.push(format!("if (next == {n}) goto resume{n};"));
        format!("next = {n}; goto vote; resume{n}: next = 0;")
    }

    /// Writes an endless loop around `body`.
    pub fn endlessly(&mut self, body: impl FnOnce(&mut Self)) {
        let head = self.body.len() + 4 * self.indent;
        let first = self.rounds.as_ref().map_or(0, |rounds| rounds.barriers.len()) + 1;
        self.braced("for (;;)", |this| this.resumable(body));
        if let Some(rounds) = &mut self.rounds
            && rounds.barriers.len() >= first
        {
            rounds.loops += 1;
            let (last, label) = (rounds.barriers.len(), format!("loop{}", rounds.loops));
            rounds
                .resumptions
                .push(format!("if (next >= {first} && next <= {last}) goto {label};"));
            self.body.insert_str(head, &format!("{label}: "));
        }
    }

    /// Writes `body` behind the jumps to its barriers.
    fn resumable(&mut self, body: impl FnOnce(&mut Self)) {
        let Some(rounds) = &mut self.rounds else { return body(self) };
        let (outer, start) = (std::mem::take(&mut rounds.resumptions), self.body.len());
        body(self);
        let text = self.body.split_off(start);
        let rounds = self.rounds.as_mut().expect("a kernel stays in rounds");
        std::mem::replace(&mut rounds.resumptions, outer).iter().for_each(|jump| self.line(jump));
        self.body += &text;
    }
}
