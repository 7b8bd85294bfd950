//! Random sentences of a grammar.
//!
//! A line of a grammar is a symbol, a colon, and alternatives separated by ` ¦ `. A symbol may have many lines.
//!
//! ```text
//! int: 0 ¦ 7 ¦ {int} * {int} ¦ {int} + {int} ¦ abs(<int>)
//! ```
//!
//! `<int>` stands for a sentence of `int`. So does `{int}`, but only sometimes in parentheses: `{int} * {int}`
//! may give `(0 + 7) * 7` or `0 + 7 * 7`, which leaves the grouping to the server's parser.

use std::collections::HashMap;

use fastrand::Rng;

pub struct Grammar<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Grammar<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut rules = HashMap::<_, Vec<_>>::new();
        for (symbol, choices) in
            source.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "))
        {
            rules.entry(symbol).or_default().extend(choices.split(" ¦ "));
        }
        Self(rules)
    }

    /// Below `depth` levels, alternatives without holes are taken wherever there are any.
    pub fn sentence(&self, symbol: &str, depth: u32, rng: &mut Rng) -> String {
        let (leaves, branches): (Vec<&str>, _) =
            self.0[symbol].iter().partition(|rule| self.first_hole(rule).is_none());
        let stops = branches.is_empty() || !leaves.is_empty() && (depth == 0 || rng.u8(..4) == 0);
        let choices = if stops { leaves } else { branches };
        let (mut rest, mut text) = (choices[rng.usize(..choices.len())], String::new());
        while let Some((before, inner, after)) = self.first_hole(rest) {
            let part = self.sentence(inner, depth.saturating_sub(1), rng);
            let is_grouped = rest[before.len()..].starts_with('{') && rng.u8(..4) != 0;
            text.extend(if is_grouped { [before, "(", &part, ")"] } else { [before, "", &part, ""] });
            rest = after;
        }
        text + rest
    }

    /// What precedes the first hole, its symbol, and what follows it.
    fn first_hole(&self, rule: &'a str) -> Option<(&'a str, &'a str, &'a str)> {
        rule.match_indices(['<', '{']).find_map(|(at, _)| {
            let (symbol, after) = rule[at + 1..].split_once(['>', '}'])?;
            self.0.contains_key(symbol).then_some((&rule[..at], symbol, after))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn holes_are_filled_with_and_without_parentheses() {
        let (grammar, mut rng) = (Grammar::new("sum: {n} < <n> ¦ '{x}'\nn: 1"), Rng::with_seed(1));
        let texts: BTreeSet<_> = (0..100).map(|_| grammar.sentence("sum", 1, &mut rng)).collect();
        assert_eq!(Vec::from_iter(texts), ["'{x}'", "(1) < 1", "1 < 1"]);
    }

    #[test]
    fn a_seed_decides_the_sentence() {
        let grammar = Grammar::new(crate::EXPRESSIONS);
        let [first, second] = [7, 7].map(|seed| grammar.sentence("any", 4, &mut Rng::with_seed(seed)));
        assert_eq!(first, second);
    }
}
