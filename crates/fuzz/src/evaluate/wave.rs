//! The intrinsics at which the threads of a block meet. All of them must be there, in whole waves.

use super::value::{Lane, POISON, State, Value, scalar};
use super::{Result, invalid};

pub fn is_barrier(name: &str) -> bool {
    matches!(name, "amdgcn.s.barrier" | "nvvm.barrier.cta.sync.aligned.all")
}

/// What one lane gets, given the arguments of each lane of its wave.
pub fn exchange(name: &str, wave: &[Vec<Value>], lane: usize) -> Result<Value> {
    let number = |index: usize| wave[lane][index][0].number().map(|number| number as usize);
    let of = |lane: usize, index: usize| wave[lane % wave.len()][index].clone();
    let ballot = |index: usize| {
        let votes = wave.iter().rev().try_fold(0u64, |all, own| Some(all << 1 | own[index][0].exact()?.as_u64()));
        scalar(votes.map_or(POISON, Lane::new))
    };
    Ok(match name {
        "amdgcn.readfirstlane" => of(0, 0),
        "amdgcn.readlane" if wave.iter().all(|other| other[1] == wave[0][1]) => of(number(1)?, 0),
        "amdgcn.ds.bpermute" => of(number(0)? / 4, 1),
        "amdgcn.ballot" => ballot(0),
        "amdgcn.update.dpp" => {
            let is_enabled = number(3)? >> (lane / 16) & number(4)? >> (lane / 4 % 4) & 1 == 1;
            match dpp_source(number(2)?, lane)? {
                Some(source) if is_enabled => of(source, 1),
                None if is_enabled && number(5)? == 1 => scalar(Lane::new(0u8)),
                _ => of(lane, 0),
            }
        }
        "amdgcn.mfma.f32.16x16x4f32" => product(wave, lane, 16),
        "amdgcn.mfma.f32.32x32x2f32" => product(wave, lane, 32),
        "nvvm.shfl.sync.idx" => of(number(2)?, 1),
        "nvvm.shfl.sync.bfly" => of(lane ^ number(2)?, 1),
        "nvvm.vote.ballot.sync" => ballot(1),
        _ => return invalid(format!("{name} is not modelled")),
    })
}

/// The lane that a DPP control reads, unless it lies outside the row.
fn dpp_source(control: usize, lane: usize) -> Result<Option<usize>> {
    let (place, by) = (lane % 16, control % 16);
    let source = match control {
        ..=0xff => Some(place & !3 | control >> (place % 4 * 2) & 3),
        0x101..=0x10f => Some(place + by).filter(|&source| source < 16),
        0x111..=0x11f => place.checked_sub(by),
        0x121..=0x12f => Some((place + 16 - by) % 16),
        0x140 => Some(place ^ 15),
        0x141 => Some(place ^ 7),
        _ => return invalid("this DPP control is not modelled"),
    };
    Ok(source.map(|source| lane - place + source))
}

/// A lane's part of a square product. The sum is rounded once, as in the simulator.
fn product(wave: &[Vec<Value>], lane: usize, side: usize) -> Value {
    let real = |lane: Lane| {
        let value = f32::from_bits(lane.bits.as_u32());
        (lane.state == State::Exact || value.is_nan()).then_some(f64::from(value))
    };
    let element = |(register, &addend): (usize, &Lane)| {
        let row = register / 4 * (256 / side) + lane / side * 4 + register % 4;
        let term = |k: usize| Some(real(wave[k * side + row][0][0])? * real(wave[k * side + lane % side][1][0])?);
        let sum = real(addend).and_then(|addend| (0..64 / side).try_fold(addend, |sum, k| Some(sum + term(k)?)));
        sum.map_or(POISON, |sum| match sum.is_nan() {
            true => Lane { state: State::Loose, ..Lane::new(f32::NAN.to_bits()) },
            false => Lane::new((sum as f32).to_bits()),
        })
    };
    wave[lane][2].iter().enumerate().map(element).collect()
}
