//! Phases of teams and warps. Uniform code has `team`, the `Private` named `own`, and the scratch
//! memory `tile`; a warp's has `warp` and its part of `own`.

use crate::scope::{Generator, Kind};
use crate::types::Type;

pub const OWN: Type = Type::Integer("i64");
pub const TILE: Type = Type::Integer("u32");
/// That of `harness/launch.rs`.
const TILE_LEN: usize = 5;
const USIZE: Type = Type::Integer("usize");

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Team,
    Warp,
    Lane,
}

impl Generator {
    /// The name of the team or warp whose uniform code this is.
    fn group(&self) -> Option<&'static str> {
        match self.scope.group? {
            Group::Team => Some("team"),
            Group::Warp => Some("warp"),
            Group::Lane => None,
        }
    }

    /// The position of the variable `name`, if it can be used so.
    fn usable(&self, name: &str, to_write: bool) -> Option<usize> {
        let found = self.visible().into_iter().find(|(_, variable)| variable.name == name)?;
        (found.1.is_mutable || !to_write).then_some(found.0)
    }

    /// The body of a phase, which changes none of the variables around it.
    fn within(&mut self, group: Option<Group>, write: impl FnOnce(&mut Self) -> String) -> String {
        self.frozen(|this| {
            this.enter_closure(None);
            this.scope.group = group;
            this.fuel += 2;
            write(this)
        })
    }

    /// A `Private` of integers that differ from lane to lane.
    fn map(&mut self, group: &str, ty: &Type) -> String {
        let value = self.within(Some(Group::Lane), |this| this.expression(ty));
        format!("{group}.map(|lane| {value} ^ own[lane] as {ty})")
    }

    pub fn team_expression(&mut self, ty: &Type) -> Option<String> {
        let Type::Integer(_) = ty else { return None };
        if self.one_in(3) {
            self.usable("tile", false)?;
            return Some(format!("(tile{} as {ty})", self.frozen(|this| this.index(TILE_LEN))));
        }
        let Some(group) = self.group() else {
            return Some(self.fill_any(
                &["(lane.rank() as $N)", "(lane.team_rank() as $N)"],
                ty,
                ty,
            ));
        };
        self.usable("own", false)?;
        let combine = self.pick(&["|a, b| a + b", "|a, b| a.max(b)", "|_, b| b"]);
        Some(match (self.rng.u8(..5), group) {
            (0, _) => {
                let value = self.within(None, |this| this.expression(ty));
                format!("{group}.single(|| {value})")
            }
            (1, _) => {
                let len = self.pick(&["0", "3", "100"]);
                let item = self.within(None, |this| this.closure(&[&USIZE], ty));
                format!("{group}.reduce(0..{len}, Sum, {item})")
            }
            (2, "warp") => format!("(warp.ballot(&warp.map(|lane| own[lane] & 1 == 0)) as {ty})"),
            (3, "warp") => {
                format!("warp.broadcast(&{}, {} as usize)", self.map(group, ty), self.any_integer())
            }
            _ => format!("{group}.reduce_lanes(&{}, {combine})", self.map(group, ty)),
        })
    }

    pub fn phase(&mut self) -> Option<String> {
        let (group, own) = (self.group()?, self.usable("own", true)?);
        if group == "team" && self.rng.bool() {
            return self.scoped(|this| this.team_phase(own));
        }
        let ty = self.integer_type();
        let values = self.map(group, &ty);
        let exchange = match (self.rng.u8(..6), group) {
            (0, _) => format!("{group}.scan_lanes(&{values}, 1, |a, b| a + b).0"),
            (1, "warp") => format!("warp.shuffle(&{values}, &{})", self.map(group, &USIZE)),
            (2..5, "warp") => {
                let shuffle = self.pick(&["shuffle_up", "shuffle_down", "shuffle_xor"]);
                let distance = self.fill_any(&["$Z", "($I as u8 % 70) as usize", "9"], &ty, &ty);
                format!("warp.{shuffle}(&{values}, {distance})")
            }
            _ => values,
        };
        let body = self.within(Some(Group::Lane), |this| {
            this.lend(own);
            this.declare_as("got", &ty, Kind::Private, false);
            this.declare_as("mine", &OWN, Kind::Reference, true);
            this.statements()
        });
        Some(format!(
            "{{ let got = {exchange}; {group}.update(&mut *own, |lane, mine| {{ \
             *mine = *mine * 3 + got[lane] as i64; {body} }}); }}"
        ))
    }

    /// What only a team does: phases of warps, and writes to scratch memory.
    fn team_phase(&mut self, own: usize) -> Option<String> {
        if self.rng.u8(..5) < 3 {
            let width = self.pick(&[1, 2, 4, 4, 8, 8, 8, 16, 16, 32, 64]);
            let body = self.within(Some(Group::Warp), |this| {
                this.scope.variables[own].is_mutable = true;
                this.phase().unwrap_or_default() + &this.statement()
            });
            return Some(format!(
                "team.update_warps({width}, &mut *own, |warp, own| {{ {body} }});"
            ));
        }
        let tile = self.usable("tile", true)?;
        self.lend(tile);
        let index = |this: &mut Self| this.index(TILE_LEN);
        Some(match self.rng.u8(..3) {
            0 => format!("tile{} ^= {};", index(self), self.expression(&TILE)),
            1 => format!(
                "{{ let cells = tile.atomic(); team.for_each_lane(|lane| {{ {} }}); }}",
                self.within(Some(Group::Lane), |this| {
                    this.fill(
                        &format!("cells.fetch_add($I as usize % {TILE_LEN}, $U);"),
                        &TILE,
                        &TILE,
                    )
                })
            ),
            _ => format!(
                "team.for_each_mut(&mut *tile, |at, item| {{ *item += at as u32; {} }});",
                self.within(None, |this| {
                    this.declare_as("item", &TILE, Kind::Reference, true);
                    this.statements()
                })
            ),
        })
    }
}
