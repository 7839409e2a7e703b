//! Memory for the text of skills, which is kept until the run ends.
//!
//! With thousands of skills, faulting in one small page after another costs more than reading the files.

use std::cell::Cell;
use std::io::{self, Read};

const FIRST_SLAB: usize = 256 << 10;
const LATER_SLABS: usize = 16 << 20;

thread_local! {
    static FREE: Cell<Option<&'static mut [u8]>> = const { Cell::new(None) };
}

/// Reads a file that had `size` bytes when it was opened.
pub(super) fn read(mut file: impl Read, size: usize) -> io::Result<&'static [u8]> {
    let free = match FREE.take() {
        Some(free) if free.len() >= size => free,
        None if size <= FIRST_SLAB => vec![0; FIRST_SLAB].leak(),
        _ => large_slab(LATER_SLABS.max(size))?,
    };
    let (bytes, rest) = free.split_at_mut(size);
    FREE.set(Some(rest));
    file.read_exact(bytes).map(|()| &*bytes)
}

#[cfg(target_os = "linux")]
fn large_slab(size: usize) -> io::Result<&'static mut [u8]> {
    let slab = memmap2::MmapMut::map_anon(size)?;
    slab.advise(memmap2::Advice::HugePage).ok();
    Ok(&mut Box::leak(Box::new(slab))[..])
}

#[cfg(not(target_os = "linux"))]
fn large_slab(size: usize) -> io::Result<&'static mut [u8]> {
    Ok(vec![0; size].leak())
}
