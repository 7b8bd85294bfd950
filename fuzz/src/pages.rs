//! Pages that are wrong under a right checksum, before `cohort inspect`, `cohort check` and queries.
//!
//! An input is a list of changes to the template's pages, five bytes each: which page, an offset in
//! it, and a value to add to the 16 bits there.

use std::sync::LazyLock;

use cohort_disk::page::{BODY_END, Page, SIZE};
use cohort_storage::inspect;

use crate::folder::{TEMPLATE, try_out};

const CHECKSUM_SIZE: usize = 4;
const PAGE_BITS: u32 = 30;

/// The file and the block of each page in use.
static PAGES: LazyLock<Vec<(u64, u32)>> = LazyLock::new(|| {
    let mut pages = Vec::new();
    for (name, bytes) in &TEMPLATE.image {
        if let Some(Ok(file)) = name.strip_prefix("pages/").map(str::parse) {
            let used =
                (0..).zip(bytes.chunks(SIZE)).filter(|(_, page)| page[20..].iter().any(|&byte| byte != 0));
            pages.extend(used.map(|(block, _)| (file, block)));
        }
    }
    pages
});

/// Each page's header, its first slot, and its first item.
pub fn seeds() -> Vec<Vec<u8>> {
    let offsets = [20, 28, BODY_END as u16 - 8, BODY_END as u16 - 40].map(u16::to_le_bytes);
    (0..PAGES.len() as u8).flat_map(|page| offsets.map(|[low, high]| vec![page, low, high, 1, 0])).collect()
}

pub fn run(input: &[u8]) {
    let mut image = TEMPLATE.image.clone();
    for &[which, low, high, a, b] in input.as_chunks().0 {
        let (file, block) = PAGES[usize::from(which) % PAGES.len()];
        let page: &mut Page =
            &mut image.get_mut(&format!("pages/{file}")).unwrap().as_chunks_mut().0[block as usize];
        let field =
            page[usize::from(u16::from_le_bytes([low, high])) % BODY_END..].first_chunk_mut().unwrap();
        *field = u16::from_le_bytes(*field).wrapping_add(u16::from_le_bytes([a, b])).to_le_bytes();
        let checksum = cohort_disk::checksum(file << PAGE_BITS | u64::from(block), &page[CHECKSUM_SIZE..]);
        page[..CHECKSUM_SIZE].copy_from_slice(&checksum.to_le_bytes());
        inspect::describe_page(file, block, page, &mut Vec::new()).unwrap();
    }
    try_out(image);
}
